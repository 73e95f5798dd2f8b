// A job's result as a file of points. Which are kept depends on the greatest in the whole image, so
// they all wait in scratch until that is known.
#include <mutex>

#include "core/error.h"
#include "io/point_file.h"
#include "src/destination.h"
#include "src/job_record.h"

namespace halotile {
namespace {

constexpr int64_t kSide = 512;

// A block's record is a count, and then so many of these in row order.
struct Peak {
  std::uint16_t x;
  std::uint16_t y;
  float value;
};
using Count = std::int64_t;

int64_t most_peaks(Size size, const PointRule& rule) {
  return ceil_div(size.width, rule.spacing) * ceil_div(size.height, rule.spacing);
}

class PointDestination final : public RecordingDestination {
 public:
  PointDestination(PointTarget target, Size image, const Rect& region, const PointRule& rule)
      : RecordingDestination(needs_of(target, image, region, rule), record_bytes(image, rule)),
        target_(std::move(target)),
        region_(region),
        rule_(rule) {}

  void describe(Summary& summary) const override {
    summary.format = target_.driver;
    summary.size = region_.size();
    summary.points = written_;
  }

  BlockSink& begin(const std::string& record, const Control& control) override {
    file_.emplace(target_, kJobRecordItem, record);
    greatest_ = 0;
    return start_recording(control);
  }

  void commit(const Control& control) override {
    const Grid& blocks = layout().grid;
    const double least = rule_.threshold * response_of(greatest_);
    std::vector<Peak> peaks;
    int64_t pixels_done = 0;
    blocks.for_each(region_, [&](int64_t index, const Rect& block) {
      throw_if_stopped(control.stop);
      Count count = 0;
      records().get(offset_of(index), count);
      peaks.resize(count);
      if (count > 0) {
        records().read(offset_of(index) + sizeof count, std::as_writable_bytes(std::span(peaks)));
      }
      for (const auto [x, y, value] : peaks) {
        const bool kept = response_of(value) > least || value == greatest_;
        if (!kept || !region_.contains(block.x + x, block.y + y)) continue;
        file_->add(block.x + x, block.y + y, response_of(value));
        ++written_;
      }
      control.report(
          {"writing points", pixels_done += block.clipped(region_).area(), region_.area()});
    });
    file_->commit();
    file_.reset();
  }

 private:
  static size_t record_bytes(Size image, const PointRule& rule) {
    return sizeof(Count) + most_peaks(image.clipped({kSide, kSide}), rule) * sizeof(Peak);
  }

  static Needs needs_of(const PointTarget& target, Size image, const Rect& region,
                        const PointRule& rule) {
    const Grid blocks{Rect::of(image), image.clipped({kSide, kSide})};
    const Encoding encoding = Encoding::working(1, false);
    return {.blocks = {blocks, encoding, encoding.bytes(blocks.cell), record_bytes(image, rule)},
            .commit_memory = kPointFileMemory + record_bytes(image, rule),
            .most_disk = 128_KiB + most_peaks(region.size(), rule) * kBytesPerPoint,
            .notes = target.notes};
  }

  double response_of(double value) const { return rule_.squared ? value * value : value; }

  void encode(Block& block) override {
    const Plane<float> values = block.pixels.values().plane<float>(0);
    const Size size = values.rect.size();
    thread_local std::vector<Peak> peaks;
    peaks.clear();
    float greatest = 0;
    for (int64_t y = 0; y < size.height; ++y) {
      const float* row = values.data + y * values.stride;
      for (int64_t x = 0; x < size.width; ++x) {
        if (!(row[x] > 0)) continue;
        peaks.push_back({static_cast<std::uint16_t>(x), static_cast<std::uint16_t>(y), row[x]});
        greatest = std::max(greatest, row[x]);
      }
    }
    if (peaks.empty()) return;
    ensure(std::ssize(peaks) <= most_peaks(size, rule_), "points keep their distance");
    const std::uint64_t offset = offset_of(layout().grid.index_of(values.rect));
    records().put(offset, Count{std::ssize(peaks)});
    records().write(offset + sizeof(Count), std::as_bytes(std::span(peaks)));
    const std::scoped_lock lock(mutex_);
    greatest_ = std::max(greatest_, greatest);
  }

  PointTarget target_;
  Rect region_;
  PointRule rule_;
  std::optional<PointFile> file_;
  std::mutex mutex_;
  float greatest_ = 0;
  int64_t written_ = 0;
};

}  // namespace

std::unique_ptr<Destination> point_destination(const std::string& path, const Options& options,
                                               const Input& input, const PointRule& rule) {
  const Rect region = region_of(options, input.size, input.path);
  return std::make_unique<PointDestination>(choose_point_target(path, options.output, input),
                                            input.size, region, rule);
}

}  // namespace halotile
