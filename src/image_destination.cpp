// A job's result as an image file.
#include "io/output.h"
#include "src/destination.h"
#include "src/job_record.h"
#include "tiling/checkpoints.h"

namespace halotile {
namespace {

// The part of the result to make, and its description.
Result describe_result(const Input& input, const std::vector<Chain>& chains,
                       const Options& options) {
  const ImageShape& shape = chains.back().output();
  Result result{region_of(options, shape.size, input.path), shape.bands, shape.type, shape.derived,
                input.description};
  for (const Chain& chain : chains) {
    for (const Link& link : chain.links) {
      const Footprint& footprint = link.footprint;
      if (footprint.input_pixels == footprint.output_pixels) continue;
      result.description.scale_pixels(static_cast<double>(footprint.input_pixels) /
                                      static_cast<double>(footprint.output_pixels));
    }
  }
  if (options.window) result.description.crop(result.region);
  return result;
}

class ImageDestination final : public Destination {
 public:
  explicit ImageDestination(Target target)
      : target_(std::move(target)),
        needs_{.blocks = target_.blocks,
               .commit_memory = target_.copy_bytes,
               .commit_gdal_cache = target_.copy_cache_bytes,
               .commit_computes = target_.copy_options.has_value(),
               .with_less_memory = ", or write a plain .tif",
               .least_disk = target_.least_disk,
               .most_disk = target_.most_disk,
               .notes = target_.notes} {}

  const Needs& needs() const override { return needs_; }

  void describe(Summary& summary) const override {
    summary.format = target_.driver;
    summary.size = target_.blocks.grid.area.size();
    summary.bands = target_.blocks.encoding.planes();
    summary.type = target_.blocks.encoding.type;
  }

  BlockSink& begin(const std::string& record, const Control& control) override {
    Target target = target_;
    target.description.set_item(kJobRecordItem, record);
    Checkpoints& checkpoints = *control.checkpoints;
    Receipts& kept = checkpoints.kept(checkpoints.last_pass());
    return output_.emplace(std::move(target), checkpoints.folder(), kept).sink();
  }

  void finish(const Control& control) override {
    const int64_t pixels = target_.blocks.grid.area.area();
    output_->finish(control.stop, [&](double share) {
      control.report(
          {"converting", static_cast<int64_t>(share * static_cast<double>(pixels)), pixels});
    });
    output_.reset();
  }

 private:
  Target target_;
  Needs needs_;
  std::optional<Output> output_;
};

}  // namespace

std::unique_ptr<Destination> image_destination(const std::string& path, const Options& options,
                                               const Input& input,
                                               const std::vector<Chain>& chains) {
  return std::make_unique<ImageDestination>(
      choose_target(path, options.output, input, describe_result(input, chains, options)));
}

std::unique_ptr<Destination> sheet_destination(const std::string& path, const Options& options,
                                               const Input& sheet, const Rect& place,
                                               const ImageShape& result) {
  return std::make_unique<ImageDestination>(
      choose_target(path, options.output, sheet,
                    {place, result.bands, result.type, result.derived, sheet.description}));
}

}  // namespace halotile
