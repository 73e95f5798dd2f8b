// The destinations that turn a job's result into points. Which peaks become points depends on the
// strongest peak in the whole image, so all peaks are held in scratch space until that is known.
#include <cstring>

#include "core/error.h"
#include "io/write/vector_file.h"
#include "src/destination/destination.h"
#include "src/job/record.h"
#include "tiling/checkpoints.h"

namespace halotile {
namespace {

constexpr int64_t kSide = 512;

// A block's record is a Tally, followed by the block's peaks in row order.
struct Tally {
  std::uint32_t count = 0;
  float greatest = 0;
};
struct Peak {
  std::uint16_t x;
  std::uint16_t y;
  float value;
};

int64_t most_peaks(Size size, const PointRule& rule) {
  return ceil_div(size.width, rule.spacing) * ceil_div(size.height, rule.spacing);
}

size_t record_bytes(const Rect& area, const PointRule& rule) {
  return sizeof(Tally) + most_peaks(area.size().clipped({kSide, kSide}), rule) * sizeof(Peak);
}

class PeakRecorder : public RecordingDestination {
 protected:
  PeakRecorder(const Rect& area, const PointRule& rule, Needs needs)
      : RecordingDestination(with_blocks(std::move(needs), area, rule), record_bytes(area, rule)),
        rule_(rule) {}

  Tally tally_of(int64_t block) {
    Tally tally;
    records().get(offset_of(block), tally);
    return tally;
  }

  std::vector<Peak> peaks_of(int64_t block) {
    std::vector<Peak> peaks(tally_of(block).count);
    if (peaks.empty()) return peaks;
    records().read(offset_of(block) + sizeof(Tally), std::as_writable_bytes(std::span(peaks)));
    return peaks;
  }

  void add_peaks_to(PeakTally& tally) {
    for (int64_t block = 0; block < layout().grid.count(); ++block) {
      for (const Peak& peak : peaks_of(block)) tally.add(peak.value);
    }
  }

  float find_greatest() {
    PeakTally tally;
    add_peaks_to(tally);
    return tally.greatest();
  }

  // Calls `take` for each peak in `region` that passes the threshold, block by block.
  void for_each_point(const Rect& region, float greatest, const Control& control,
                      const std::function<void(const Point&)>& take) {
    const double least = rule_.threshold * response_of(greatest);
    int64_t pixels_done = 0;
    layout().grid.for_each(region, [&](int64_t index, const Rect& block) {
      throw_if_stopped(control.stop);
      for (const auto [x, y, value] : peaks_of(index)) {
        const bool kept = response_of(value) > least || value >= greatest;
        if (kept && region.contains(block.x + x, block.y + y)) {
          take({block.y + y, block.x + x, response_of(value)});
        }
      }
      control.report(
          {"writing points", pixels_done += block.clipped(region).area(), region.area()});
    });
  }

 private:
  double response_of(double value) const { return rule_.squared ? value * value : value; }

  static Needs with_blocks(Needs needs, const Rect& area, const PointRule& rule) {
    const Grid blocks{area, area.size().clipped({kSide, kSide})};
    const Encoding encoding = Encoding::working(1, false);
    needs.blocks = {blocks, encoding, encoding.bytes(blocks.cell), 2 * record_bytes(area, rule)};
    needs.commit_memory += record_bytes(area, rule);
    return needs;
  }

  void encode(Block& block) override {
    const Plane<float> values = block.pixels.values().plane<float>(0);
    const Size size = values.rect.size();
    std::vector<Peak> peaks;
    Tally tally;
    for (int64_t y = 0; y < size.height; ++y) {
      const float* row = values.data + y * values.stride;
      for (int64_t x = 0; x < size.width; ++x) {
        // Nearly all pixels are zero, and memcmp skips runs of them with vector instructions.
        static constexpr std::array<std::byte, 32 * sizeof(float)> kZeros{};
        while (x % 32 == 0 && x + 32 < size.width &&
               std::memcmp(static_cast<const void*>(row + x), kZeros.data(), sizeof kZeros) == 0)
          x += 32;
        if (!(row[x] > 0)) continue;
        peaks.push_back({static_cast<std::uint16_t>(x), static_cast<std::uint16_t>(y), row[x]});
        tally = {tally.count + 1, std::max(tally.greatest, row[x])};
      }
    }
    ensure(tally.count <= most_peaks(size, rule_), "points keep their distance");
    const std::uint64_t offset = offset_of(layout().grid.index_of(values.rect));
    records().put(offset, tally);
    if (!peaks.empty()) records().write(offset + sizeof tally, std::as_bytes(std::span(peaks)));
  }

  PointRule rule_;
};

class TallyDestination final : public PeakRecorder {
 public:
  TallyDestination(const Rect& area, const PointRule& rule, PeakTally& result)
      : PeakRecorder(area, rule, {}), result_(result) {}

  void describe(Summary& summary) const override { summary.size = layout().grid.area.size(); }
  BlockSink& begin(const std::string& /*record*/, const Control& control) override {
    return start_recording(control);
  }
  void finish(const Control& /*control*/) override { add_peaks_to(result_); }

 private:
  PeakTally& result_;
};

class PointListDestination final : public PeakRecorder {
 public:
  PointListDestination(Size image, const Rect& region, const PointRule& rule, float least_greatest,
                       std::vector<Point>& result)
      : PeakRecorder(Rect::of(image), rule, {}),
        region_(region),
        least_greatest_(least_greatest),
        result_(result) {}

  void describe(Summary& summary) const override {
    summary.size = region_.size();
    summary.vectors = {"point", std::ssize(result_)};
  }
  BlockSink& begin(const std::string& /*record*/, const Control& control) override {
    return start_recording(control);
  }
  void finish(const Control& control) override {
    for_each_point(region_, std::max(least_greatest_, find_greatest()), control,
                   [&](const Point& point) { result_.push_back(point); });
  }

 private:
  Rect region_;
  float least_greatest_;
  std::vector<Point>& result_;
};

class PointDestination final : public PeakRecorder {
 public:
  // Columns and rows count from the corner of `area`, and only the points in `region` are written.
  PointDestination(VectorTarget target, const Rect& area, const Rect& region, const PointRule& rule,
                   std::optional<float> greatest)
      : PeakRecorder(area, rule,
                     {.commit_memory = kVectorFileMemory,
                      .commit_computes = true,
                      .most_disk = 128_KiB + most_peaks(region.size(), rule) * kBytesPerPoint,
                      .notes = target.notes}),
        target_(std::move(target)),
        region_(region),
        greatest_(greatest) {}

  void describe(Summary& summary) const override {
    summary.format = target_.driver;
    summary.size = region_.size();
    summary.vectors = {"point", written_};
  }

  BlockSink& begin(const std::string& record, const Control& control) override {
    record_ = record;
    return start_recording(control);
  }

  void finish(const Control& control) override {
    VectorFile file(target_, control.checkpoints->folder(), kJobRecordItem, record_);
    const Rect& area = layout().grid.area;
    for_each_point(region_, greatest_ ? *greatest_ : find_greatest(), control,
                   [&](const Point& point) {
                     file.add_point(point.column - area.x, point.row - area.y, point.response);
                     ++written_;
                   });
    file.finish();
  }

 private:
  VectorTarget target_;
  Rect region_;
  std::optional<float> greatest_;
  std::string record_;
  int64_t written_ = 0;
};

}  // namespace

std::unique_ptr<Destination> point_destination(const std::string& path, const Options& options,
                                               const BoundRecipe& bound, const PointRule& rule) {
  const Input& input = bound.input;
  const Size size = bound.result().size;
  Input placed = input;
  placed.description = describe_result(bound, {}).description;
  return std::make_unique<PointDestination>(
      choose_vector_target(Geometry::points, path, options.output, placed, rule.noun + "s"),
      Rect::of(size), region_of(options, size, input.path), rule, std::nullopt);
}

std::unique_ptr<Destination> sheet_point_destination(const std::string& path,
                                                     const Options& options, const Input& sheet,
                                                     const Rect& place, const PointRule& rule,
                                                     float greatest) {
  return std::make_unique<PointDestination>(
      choose_vector_target(Geometry::points, path, options.output, sheet, rule.noun + "s"), place,
      place, rule, greatest);
}

std::unique_ptr<Destination> point_list_destination(Size image, const Rect& region,
                                                    const PointRule& rule, float least_greatest,
                                                    std::vector<Point>& result) {
  return std::make_unique<PointListDestination>(image, region, rule, least_greatest, result);
}

std::unique_ptr<Destination> tally_destination(const Rect& area, const PointRule& rule,
                                               PeakTally& result) {
  return std::make_unique<TallyDestination>(area, rule, result);
}

}  // namespace halotile
