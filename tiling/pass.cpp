#include "tiling/pass.h"

#include <tbb/parallel_pipeline.h>

#include "core/error.h"
#include "core/stopwatch.h"
#include "kernels/convert/digits.h"
#include "tiling/devices/dispatcher.h"
#include "tiling/feather.h"
#include "tiling/source.h"
#include "tiling/stitcher.h"

namespace halotile {
namespace {

class Pass {
 public:
  Pass(const Layers& input, const Chain& chain, BlockSink& sink, const Plan& plan,
       const Control& control)
      : walk_(plan.walk),
        control_(control),
        sink_(sink),
        program_(
            make_program(chain, input.encoding, sink.layout().encoding, walk_.tile, walk_.feather)),
        booking_(*control.dispatcher, plan, control.operation),
        cpu_lanes_([&plan] { return make_cpu_lane(plan.needs); }),
        source_(input, program_.chain().reads(walk_.computed_area()), plan.inputs, plan.threads,
                control),
        stitcher_(sink),
        feather_(walk_, sink, program_.output()),
        walker_(walk_),
        flights_(plan.tiles_in_flight) {
    for (Walker ahead(walk_); const std::optional<Tile> tile = ahead.next();) {
      if (is_owed(*tile)) pixels_owed_ += tile->core.clipped(tile->kept).area();
    }
    if (!walk_.anchored) return;
    for (Flight& flight : flights_) flight.waiting = HostBuffer(plan.needs.output_bytes);
  }

  PassReport run() {
    using tbb::filter_mode;
    auto tiles = tbb::make_filter<void, Flight*>(filter_mode::serial_in_order,
                                                 [this](tbb::flow_control& flow) {
                                                   Flight* flight = take_off();
                                                   if (flight == nullptr) flow.stop();
                                                   return flight;
                                                 }) &
                 filter_for(filter_mode::parallel, &Pass::compute);
    if (walk_.anchored) tiles = tiles & filter_for(filter_mode::serial_in_order, &Pass::blend);
    tbb::parallel_pipeline(
        flights_.size(),
        tiles & filter_for(filter_mode::parallel, &Pass::encode) &
            filter_for(filter_mode::serial_in_order, &Pass::write) &
            tbb::make_filter<Flight*, void>(filter_mode::parallel, [](Flight*) {}));
    report_.reads_per_chunk = source_.reads_per_chunk();
    report_.most_blocks = stitcher_.most_blocks();
    report_.timeline = timeline_.spans();
    return report_;
  }

 private:
  // The state of one tile in the pipeline. Tiles finish in the order in which they started, so
  // these objects can be reused as a ring.
  struct Flight {
    Tile tile;
    Rect reads;
    Source::Held held;
    Census census;
    int device = kCpu;
    HostBuffer waiting;  // Holds the tile's seams until its turn to be feathered.
    Feather::Sums sums;
    Blocks blocks;
    PhaseSeconds seconds;
  };

  // Runs `work`. On failure, also wakes the threads that are waiting for this tile's chunks.
  template <typename Work>
  void guarded(const Work& work) {
    try {
      throw_if_stopped(control_.stop);
      work();
    } catch (...) {
      source_.abort(std::current_exception());
      throw;
    }
  }

  tbb::filter<Flight*, Flight*> filter_for(tbb::filter_mode mode, void (Pass::*work)(Flight&)) {
    return tbb::make_filter<Flight*, Flight*>(mode, [this, work](Flight* flight) {
      guarded([&] { (this->*work)(*flight); });
      return flight;
    });
  }

  bool is_owed(const Tile& tile) const {
    bool owed = false;
    sink_.layout().grid.for_each(
        tile.kept, [&](int64_t block, const Rect& /*cell*/) { owed = owed || !sink_.has(block); });
    return owed;
  }

  Flight* take_off() {
    std::optional<Tile> tile;
    while ((tile = walker_.next()) && !is_owed(*tile)) ++report_.resumed_tiles;
    if (!tile) {
      if (control_.on_draining) control_.on_draining();
      return nullptr;
    }
    Flight& flight = flights_[started_++ % flights_.size()];
    flight.tile = *tile;
    flight.reads = program_.chain().reads(tile->computed);
    const int64_t rows_ahead = walk_.tile.height * (tile->kept.right() - walk_.region.x) /
                               walk_.region.width * program_.chain().input.size.height /
                               walk_.image.height;
    const Stopwatch watch;
    guarded([&] { source_.reserve(flight.reads, rows_ahead, flight.held); });
    flight.seconds = {.read = watch.seconds()};
    return &flight;
  }

  void compute(Flight& flight) {
    Stopwatch watch;
    source_.load(flight.held);
    flight.seconds.read += watch.lap();

    const Rect& computed = flight.tile.computed;
    const Work work{program_.chain().cost() * 1e-9 * static_cast<double>(computed.area()),
                    static_cast<double>(program_.input().bytes(flight.reads.size()) +
                                        program_.output().bytes(computed.size()))};
    const auto [device, gpu_lane] = booking_.acquire(work);
    const auto cpu_lane = gpu_lane ? Pool<Lane>::Loan() : cpu_lanes_.borrow();
    Lane* lane = gpu_lane ? gpu_lane.get() : cpu_lane.get();
    flight.device = device;
    const StoredTile from{&program_.input(), lane->input(), flight.reads};
    const StoredTile to{&program_.output(), lane->output(), computed};
    source_.gather(flight.held, from);
    flight.census = take_census(from);
    if (program_.chain().reads_stored()) flight.census.rounded = false;
    if (flight.census.rounded && control_.keeps_digits) check_digits(from);
    if (flight.census.empty) {
      fill_invalid(to);
    } else {
      run_on(*lane, flight, from, to, work);
    }
    flight.seconds.compute += watch.lap();

    if (walk_.anchored) {
      feather_.add_middle(flight.tile, to, seams_of(flight), flight.sums);
    } else {
      stitcher_.place(to, flight.blocks);
    }
    flight.seconds.stitch += watch.lap();
  }

  void run_on(Lane& lane, const Flight& flight, const StoredTile& from, const StoredTile& to,
              const Work& work) try {
    const Stopwatch watch;
    const GpuSpan span = lane.run(program_, from, flight.census, to);
    Timing timing{.compute = watch.seconds()};
    if (flight.device != kCpu) {
      timeline_.add(span);
      timing = {span.computed - span.uploaded,
                span.uploaded - span.begin + span.end - span.computed,
                timing.compute - (span.end - span.begin)};
    }
    booking_.record(flight.device, work, timing);
  } catch (const GpuMemoryError&) {
    throw;
  } catch (const GpuError&) {
    booking_.record_failure(flight.device);
    throw;
  }

  StoredTile seams_of(const Flight& flight) const {
    return {&program_.output(), flight.waiting.data(), flight.tile.computed};
  }

  void blend(Flight& flight) {
    const Stopwatch watch;
    feather_.add_seams(flight.tile, seams_of(flight), flight.sums);
    flight.seconds.stitch += watch.seconds();
  }

  void encode(Flight& flight) {
    const Stopwatch watch;
    for (const auto& sum : flight.sums) {
      pack_sum(*sum, flight.blocks.emplace_back(stitcher_.new_block(sum->pixels.rect))->pixels);
    }
    flight.sums.clear();
    for (const auto& block : flight.blocks) sink_.encode(*block);
    flight.seconds.encode += watch.seconds();
  }

  void write(Flight& flight) {
    const Stopwatch watch;
    for (const auto& block : flight.blocks) sink_.write(*block);
    flight.blocks.clear();
    flight.seconds.write += watch.seconds();

    ++report_.tiles;
    report_.gpu_tiles += flight.device != kCpu ? 1 : 0;
    report_.empty_tiles += flight.census.empty ? 1 : 0;
    report_.rounded = report_.rounded || flight.census.rounded;
    report_.seconds.add(flight.seconds);
    pixels_done_ += flight.tile.core.clipped(flight.tile.kept).area();
    control_.report({"processing", pixels_done_, pixels_owed_});
  }

  const Walk& walk_;
  const Control& control_;
  BlockSink& sink_;
  TileProgram program_;
  Timeline timeline_;
  Dispatcher::Booking booking_;
  Pool<Lane> cpu_lanes_;
  Source source_;
  Stitcher stitcher_;
  Feather feather_;
  Walker walker_;
  std::vector<Flight> flights_;
  size_t started_ = 0;
  int64_t pixels_owed_ = 0;
  int64_t pixels_done_ = 0;
  PassReport report_;
};

}  // namespace

void PhaseSeconds::add(const PhaseSeconds& other) {
  read += other.read;
  compute += other.compute;
  stitch += other.stitch;
  encode += other.encode;
  write += other.write;
}

TileProgram make_program(const Chain& chain, const Encoding& input, const Encoding& output,
                         Size tile, int64_t feather) {
  // Exact tiles come back from the device in the output's encoding. Other tiles stay in float32,
  // because they have yet to be blended.
  return {chain.with_feather(feather), input,
          chain.exact() ? output : Encoding::working(output.bands(), output.alpha.has_value()),
          tile.grown(feather)};
}

PassReport run_pass(const Layers& input, const Chain& chain, BlockSink& sink, const Plan& plan,
                    const Control& control) {
  return Pass(input, chain, sink, plan, control).run();
}

}  // namespace halotile
