// The destination that writes a job's result to an image file.
#include "core/error.h"
#include "io/write/output.h"
#include "src/destination/destination.h"
#include "src/destination/recoding_sink.h"
#include "src/job/record.h"
#include "tiling/checkpoints.h"

namespace halotile {
namespace {

class ImageDestination final : public Destination {
 public:
  explicit ImageDestination(Target target)
      : target_(std::move(target)),
        needs_{.blocks = RecodingSink::layout_for(target_),
               .commit_memory = target_.copy_bytes,
               .commit_gdal_cache = target_.copy_cache_bytes,
               .commit_computes = target_.copy_options || target_.cog,
               .gpu_saving = target_.gpu_saving(),
               .with_less_memory = ", or write a plain .tif",
               .least_disk = target_.least_disk,
               .most_disk = target_.most_disk,
               .notes = target_.notes,
               .holds_values = true} {}

  const Needs& needs() const override { return needs_; }

  void describe(Summary& summary) const override {
    summary.format = target_.driver;
    summary.size = target_.blocks.grid.area.size();
    summary.bands = target_.blocks.encoding.planes();
    summary.type = target_.unscaled_type.value_or(target_.blocks.encoding.type);
    summary.checked_range = checked_range_;
  }

  BlockSink& begin(const std::string& record, const Control& control) override {
    Target target = target_;
    target.description.set_item(kJobRecordItem, record);
    Checkpoints& checkpoints = *control.checkpoints;
    Receipts& kept = checkpoints.kept(checkpoints.last_pass());
    BlockSink& sink =
        output_.emplace(std::move(target), checkpoints.folder(), kept, control.ring_bytes).sink();
    return target_.recoding ? recoding_.emplace(target_, sink) : sink;
  }

  void finish(const Control& control) override {
    const int64_t pixels = target_.blocks.grid.area.area();
    const auto report = [&](double share) {
      control.report(
          {"converting", static_cast<int64_t>(share * static_cast<double>(pixels)), pixels});
    };
    output_->finish(control.stop, report, control.spare_commit_bytes, control.codec_gpu);
    checked_range_ = output_->checked_range();
    output_.reset();
  }

 private:
  Target target_;
  Needs needs_;
  std::optional<Output> output_;
  std::optional<RecodingSink> recoding_;
  CheckedRange checked_range_;
};

}  // namespace

Target image_target(const std::string& path, const Options& options, const BoundRecipe& bound) {
  if (const ResultStorage* storage = bound.result().storage)
    return storage->choose(path, options, bound);
  return choose_target(path, options.output, bound.input, describe_result(bound, options));
}

std::unique_ptr<Destination> image_destination(Target target) {
  return std::make_unique<ImageDestination>(std::move(target));
}

std::unique_ptr<Destination> sheet_destination(const std::string& path, const Options& options,
                                               const Input& sheet, const Rect& place,
                                               const ImageShape& result) {
  Result own = result_of(result, place, sheet.description);
  own.part = Rect::of(sheet.size);
  return std::make_unique<ImageDestination>(choose_target(path, options.output, sheet, own));
}

}  // namespace halotile
