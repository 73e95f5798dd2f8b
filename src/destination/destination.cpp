#include "src/destination/destination.h"

#include "core/error.h"
#include "tiling/checkpoints.h"

namespace halotile {

Rect region_of(const Options& options, Size size, const std::string& input) {
  const Rect window = options.window.value_or(Rect::of(size));
  if (window.empty() || !Rect::of(size).contains(window)) {
    throw UsageError("--window {},{},{},{}: give X,Y,W,H within the {} x {} pixels of {}", window.x,
                     window.y, window.width, window.height, size.width, size.height, input);
  }
  return window;
}

Result result_of(const ImageShape& shape, const Rect& region, const Description& description) {
  return {region,        shape.bands,    shape.type, shape.derived,      description,
          shape.origins, shape.response, {},         shape.has_any_value};
}

Result describe_result(const BoundRecipe& bound, const Options& options) {
  const Input& input = bound.input;
  const ImageShape& shape = bound.result();
  Result result = result_of(shape, region_of(options, shape.size, input.path), input.description);
  for (const Chain& chain : bound.chains) {
    for (const Link& link : chain.links) {
      const Footprint& footprint = link.footprint;
      if (footprint.input_pixels == footprint.output_pixels) continue;
      result.description.scale_pixels(static_cast<double>(footprint.input_pixels) /
                                      static_cast<double>(footprint.output_pixels));
    }
  }
  for (const auto& [key, value] : bound.chains.front().input.items)
    result.description.set_item(key, "");
  for (const auto& [key, value] : shape.items) result.description.set_item(key, value);
  if (options.window) result.description.crop(result.region);
  if (shape.size == input.size) result.part = result.region;
  return result;
}

std::unique_ptr<Destination> file_destination(const std::string& path, const Options& options,
                                              const BoundRecipe& bound) {
  if (const std::optional<PointRule> rule = bound.recipe.points())
    return point_destination(path, options, bound, *rule);
  if (bound.recipe.makes_lines) return line_destination(path, options, bound);
  return image_destination(image_target(path, options, bound));
}

RecordingDestination::RecordingDestination(Needs needs, size_t record_bytes)
    : needs_(std::move(needs)), record_bytes_(record_bytes) {
  const std::uint64_t bytes = offset_of(needs_.blocks.grid.count());
  if (bytes > 4_MiB) {
    needs_.scratch_disk = bytes;
  } else {
    needs_.blocks.fixed_bytes += bytes;
    needs_.commit_memory += bytes;
  }
}

BlockSink& RecordingDestination::start_recording(const Control& control) {
  const std::uint64_t bytes = offset_of(needs_.blocks.grid.count());
  Spill spill{needs_.scratch_disk > 0 ? control.scratch : ""};
  if (Checkpoints* checkpoints = control.checkpoints) {
    spill = {.file = checkpoints->store(checkpoints->last_pass(), bytes, control.scratch)};
  }
  records_.emplace(bytes, spill);
  if (Checkpoints* checkpoints = control.checkpoints) {
    checkpoints->drop_damaged(checkpoints->last_pass(), *this);
  }
  return *this;
}

}  // namespace halotile
