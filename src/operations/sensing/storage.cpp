#include "src/operations/sensing/storage.h"

#include "core/error.h"
#include "io/write/output_format.h"
#include "src/operations/sensing/measurements.h"

namespace halotile {
namespace {

void check_for_measurements(const std::string& path, const Options& options) {
  if (options.window || options.output.depth ||
      !is_float(options.output.type.value_or(PixelType::float32))) {
    throw UsageError(
        "{}: measurements are floats, of the whole image; leave out --window, --depth and --type",
        path);
  }
  const std::string codec =
      option_or(parse_creation_options(options.output.creation_options), "COMPRESS", "NONE");
  if (codec != "NONE" && codec != "DEFLATE" && codec != "ZSTD") {
    throw UsageError("--co COMPRESS={}: for measurements, give NONE, DEFLATE or ZSTD", codec);
  }
}

// Each block of the file holds all the measurements for 16 x 16 sensing blocks of the image.
Target measurement_target(const std::string& path, const Options& options, const Input& input,
                          const Result& result) {
  OutputOptions output = options.output;
  if (choose_driver(path, output.format) != kTiffDriver) {
    throw UsageError("{}: measurements go into a GeoTIFF; give a name that ends in .tif", path);
  }
  output.creation_options.insert(output.creation_options.begin(),
                                 {"BLOCKXSIZE=16", "BLOCKYSIZE=16", "INTERLEAVE=PIXEL"});
  return choose_target(path, output, input, result);
}

class MeasurementStorage final : public ResultStorage {
  Target choose(const std::string& path, const Options& options,
                const BoundRecipe& bound) const override {
    check_for_measurements(path, options);
    Result result = describe_result(bound, options);
    if (const std::optional<Input> image = sensed_image(bound.input, bound.chains)) {
      result.description.set_item(kSensingItem,
                                  with_sensed_image(header_in(bound.result()), *image));
    }
    return measurement_target(path, options, bound.input, result);
  }
};

class RecoveredStorage final : public ResultStorage {
  Target choose(const std::string& path, const Options& options,
                const BoundRecipe& bound) const override {
    const std::optional<Input> image = sensed_image(bound.input, bound.chains);
    if (!image)
      return choose_target(path, options.output, bound.input, describe_result(bound, options));
    const ImageShape& shape = bound.result();
    Result result{region_of(options, shape.size, bound.input.path), shape.bands, shape.type, false,
                  image->description};
    result.description.set_item(kSensingItem, "");
    if (options.window) result.description.crop(result.region);
    return choose_target(path, options.output, *image, result);
  }
};

}  // namespace

const ResultStorage& measurement_storage() {
  static const MeasurementStorage storage;
  return storage;
}

const ResultStorage& recovered_storage() {
  static const RecoveredStorage storage;
  return storage;
}

}  // namespace halotile
