#include "tiling/scan.h"

#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include <deque>

#include "core/error.h"
#include "tiling/engine.h"
#include "tiling/source.h"

namespace halotile {
namespace {

struct Flight {
  Rect core;
  std::vector<Source::Held> held;
};

// One thread's buffers.
struct Bench {
  HostBuffer stored;
  HostBuffer work;
  std::vector<Planes<const float>> images;
};

Planes<const float> unpack_from(Source& source, Source::Held& held, const Rect& rect,
                                std::byte* stored, float* floats) {
  const StoredTile tile{&source.encoding(), stored, rect};
  source.load(held);
  source.gather(held, tile);
  const auto bands = Planes<float>::padded(floats, rect, source.encoding().bands());
  unpack(tile, bands, bands[bands.count], Queue{});
  return bands.view();
}

}  // namespace

Scan::Scan(std::vector<Layers> images, Size size, const Rect& region, int64_t halo,
           size_t scratch_bytes, const Budget& budget)
    : images_(std::move(images)), halo_(halo), scratch_bytes_(scratch_bytes) {
  PassShape shape{.output = {.grid = {region, {1, 1}}}, .image = size, .halo = halo};
  for (const Layers& image : images_) {
    std::ranges::copy(layouts_of(image), std::back_inserter(shape.inputs));
  }
  shape.needs = [&](Size tile, int64_t /*feather*/) {
    TileNeeds needs{.input = tile.grown(halo).clipped(size), .cpu_work_bytes = scratch_bytes};
    for (const Layers& image : images_) {
      needs.input_bytes = std::max(needs.input_bytes, image.encoding.bytes(needs.input));
      needs.cpu_work_bytes +=
          Planes<float>::padded_elements(needs.input, image.encoding.planes()) * sizeof(float);
    }
    return needs;
  };
  plan_ = plan_pass(shape, budget);
}

void Scan::run(std::string_view phase, const Control& control,
               const std::function<void(const ScanTile&)>& measure,
               const std::function<void(size_t slot)>& collect) const {
  const Rect& region = plan_.walk.region;
  std::deque<Source> sources;
  std::vector<Flight> flights(slots(), {{}, std::vector<Source::Held>(images_.size())});
  std::vector<Bench> benches(threads());
  Walker walker(plan_.walk);
  size_t started = 0;
  int64_t pixels_done = 0;

  const auto reserve = [&](tbb::flow_control& flow) -> size_t {
    throw_if_stopped(control.stop);
    const std::optional<Tile> tile = walker.next();
    if (!tile) {
      flow.stop();
      return 0;
    }
    const size_t slot = started++ % slots();
    flights[slot].core = tile->core;
    for (size_t i = 0; i < sources.size(); ++i) {
      sources[i].reserve(tile->core.grown(halo_).clipped(region), 0, flights[slot].held[i]);
    }
    return slot;
  };
  const auto visit = [&](size_t slot) {
    const int thread = tbb::this_task_arena::current_thread_index();
    Bench& bench = benches.at(thread);
    try {
      if (bench.work.size() == 0) {
        bench = {HostBuffer(plan_.needs.input_bytes), HostBuffer(plan_.needs.cpu_work_bytes), {}};
      }
      Flight& flight = flights[slot];
      const Rect rect = flight.core.grown(halo_).clipped(region);
      auto* floats = reinterpret_cast<float*>(bench.work.data());
      bench.images.clear();
      for (size_t i = 0; i < sources.size(); ++i) {
        bench.images.push_back(
            unpack_from(sources[i], flight.held[i], rect, bench.stored.data(), floats));
        floats += Planes<float>::padded_elements(rect.size(), sources[i].encoding().planes());
      }
      measure({flight.core,
               bench.images,
               {reinterpret_cast<std::byte*>(floats), scratch_bytes_},
               thread,
               slot});
    } catch (...) {
      for (Source& source : sources) source.abort(std::current_exception());
      throw;
    }
    return slot;
  };
  const auto finish = [&](size_t slot) {
    if (collect) collect(slot);
    control.report({phase, pixels_done += flights[slot].core.area(), region.area()});
  };

  with_threads(threads(), [&] {
    std::span plans(plan_.inputs);
    for (const Layers& image : images_) {
      sources.emplace_back(image, region, plans.first(image.readers.size()), threads(), control);
      plans = plans.subspan(image.readers.size());
    }
    using tbb::filter_mode;
    tbb::parallel_pipeline(
        slots(), tbb::make_filter<void, size_t>(filter_mode::serial_in_order, reserve) &
                     tbb::make_filter<size_t, size_t>(filter_mode::parallel, visit) &
                     tbb::make_filter<size_t, void>(filter_mode::serial_in_order, finish));
  });
}

}  // namespace halotile
