#include "src/operations/sensing/measurements.h"

#include <cstdlib>

#include "core/error.h"
#include "kernels/sensing/sensing.h"
#include "src/report/json.h"

namespace halotile {
namespace {

constexpr std::array kSpaceNames = {"", "cmyk", "lab", "icc_lab"};

constexpr int kSensingVersion = 1;

template <typename T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

template <typename T>
std::optional<T> unless_null(const Json& value) {
  return value.is_null() ? std::nullopt : std::optional(value.get<T>());
}

[[noreturn]] void throw_damaged(const std::string& name) {
  throw JobError("{}: its header of measurements, {}, is damaged", name, kSensingItem);
}

// Restores the sensed image's description and encoding from the header's "original" field. The rest
// of the description is stored as the measurement file's own.
void restore(const Json& original, Input& image) {
  Description& description = image.description;
  description.geotransform = unless_null<std::array<double, 6>>(original.at("geotransform"));
  for (const auto& [domain, lines] : original.at("metadata").items())
    lines.get_to(description.metadata[domain]);
  description.zero_is_white = original.at("zero_is_white");
  const auto* space = std::ranges::find(kSpaceNames, original.value("space", ""));
  if (space != kSpaceNames.end())
    description.space = static_cast<ColourSpace>(space - kSpaceNames.begin());
  description.bands.clear();
  Encoding& encoding = image.layers.encoding;
  for (const Json& band : original.at("bands")) {
    description.bands.push_back({band.at("colour"), band.at("name"), band.at("unit"),
                                 unless_null<double>(band.at("scale")),
                                 unless_null<double>(band.at("offset")), band.at("metadata")});
    const auto nodata = unless_null<std::string>(band.at("nodata"));
    encoding.nodata.push_back(nodata ? std::optional(std::strtold(nodata->c_str(), nullptr))
                                     : std::nullopt);
  }
  encoding.bits = original.at("bits");
  image.own_mask = original.at("masked");
  encoding.masks = image.own_mask ? 1 : 0;
}

}  // namespace

std::string header_in(const ImageShape& shape) {
  return shape.items.contains(kSensingItem) ? shape.items.at(kSensingItem) : "";
}

int SensingHeader::hole_count() const { return image.may_have_holes ? hole_planes(block) : 0; }

ImageShape SensingHeader::shape() const {
  ImageShape shape = image.derive(image.bands * (count + hole_count()));
  shape.extent.reset();
  shape.size = {ceil_div(image.size.width, block), ceil_div(image.size.height, block)};
  shape.items[kSensingItem] = as_line({{"version", kSensingVersion},
                                       {"block", block},
                                       {"measurements", count},
                                       {"seed", or_null(seed)},
                                       {"signature", signature},
                                       {"width", image.size.width},
                                       {"height", image.size.height},
                                       {"bands", image.bands},
                                       {"type", name_of(image.type)},
                                       {"holes", image.may_have_holes},
                                       {"largest", image.largest},
                                       {"rgb", image.rgb},
                                       {"photo", image.photo}});
  return shape;
}

SensingHeader SensingHeader::of(const ImageShape& measurements) try {
  const std::string& name = measurements.name;
  const Json json = Json::parse(header_in(measurements));
  if (json.at("version").get<int>() > kSensingVersion) {
    throw JobError("{}: its measurements have version {}, which needs a newer halotile", name,
                   json.at("version").dump());
  }
  const auto within = [&](const char* key, int64_t least, int64_t most) {
    const int64_t value = json.at(key);
    if (value < least || value > most) throw_damaged(name);
    return static_cast<int>(value);
  };
  const std::optional<PixelType> type = pixel_type_named(json.at("type").get<std::string>());
  if (!type) throw_damaged(name);
  const int block = within("block", Instrument::kSmallestBlock, Instrument::kLargestBlock);
  const SensingHeader header{block,
                             within("measurements", 1, block * block),
                             unless_null<std::uint64_t>(json.at("seed")),
                             json.at("signature"),
                             {.size = {within("width", 1, kMaxSide), within("height", 1, kMaxSide)},
                              .bands = within("bands", 1, kMaxBands),
                              .type = *type,
                              .largest = json.at("largest"),
                              .rgb = json.at("rgb"),
                              .photo = json.at("photo"),
                              .may_have_holes = json.at("holes"),
                              .name = name}};
  const ImageShape expected = header.shape();
  if (expected.size != measurements.size || expected.bands != measurements.bands) {
    throw JobError(
        "{}: its header is of {} x {} blocks in {} bands, and it has {} x {} in {}; recover "
        "all of the file that `sense` made, or a --window of its image",
        name, expected.size.width, expected.size.height, expected.bands, measurements.size.width,
        measurements.size.height, measurements.bands);
  }
  return header;
} catch (const Json::exception&) {
  throw_damaged(measurements.name);
}

std::string with_sensed_image(const std::string& header, const Input& image) {
  const Description& description = image.description;
  const Encoding& encoding = image.layers.encoding;
  Json bands = Json::array();
  for (int i = 0; i < encoding.bands(); ++i) {
    const BandDescription& band = description.bands.at(encoding.plane_of(i));
    const std::optional<PixelValue>& nodata = encoding.nodata[i];
    bands.push_back({{"colour", band.colour},
                     {"name", band.name},
                     {"unit", band.unit},
                     {"scale", or_null(band.scale)},
                     {"offset", or_null(band.offset)},
                     {"nodata", nodata ? Json(fmt::format("{:.21g}", *nodata)) : Json()},
                     {"metadata", band.metadata}});
  }
  Json metadata = Json::object();
  for (const char* domain : {"COLOR_PROFILE", "ENVI", "RPC"}) {
    if (description.metadata.contains(domain)) metadata[domain] = description.metadata.at(domain);
  }
  Json json = Json::parse(header);
  json["original"] = {{"geotransform", or_null(description.geotransform)},
                      {"bands", bands},
                      {"bits", encoding.bits},
                      {"masked", encoding.alpha || encoding.masks > 0},
                      {"zero_is_white", description.zero_is_white},
                      {"metadata", metadata}};
  if (description.space != ColourSpace::plain)
    json["original"]["space"] = kSpaceNames.at(static_cast<size_t>(description.space));
  return as_line(json);
}

std::optional<Input> sensed_image(const Input& input, const std::vector<Chain>& chains) try {
  std::string header = header_in(chains.front().input);
  Input image{.path = input.path,
              .driver = input.driver,
              .description = input.description,
              .files = input.files};
  if (!header.empty())
    image.description.scale_pixels(1.0 / Json::parse(header).at("block").get<int>());
  for (const Chain& chain : chains) {
    for (const Link& link : chain.links) {
      if (header_in(link.output).empty() || !header_in(link.input).empty() || link.input.decoded)
        continue;
      header = link.input.derived ? "" : with_sensed_image(header_in(link.output), input);
    }
  }
  const Json json = header.empty() ? Json::object() : Json::parse(header);
  if (!json.contains("original")) return std::nullopt;
  image.size = {json.at("width"), json.at("height")};
  image.layers.encoding.type =
      pixel_type_named(json.at("type").get<std::string>()).value_or(PixelType::float32);
  restore(json.at("original"), image);
  if (json.at("bands") != image.layers.encoding.bands()) throw_damaged(input.path);
  return image;
} catch (const Json::exception&) {
  throw_damaged(input.path);
}

}  // namespace halotile
