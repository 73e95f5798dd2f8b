#include "io/write/recoding.h"

#include <cmath>

#include "core/error.h"
#include "io/gdal/gdal.h"
#include "io/read/alpha_scale.h"
#include "io/write/target.h"

namespace halotile {
namespace {

bool is_photo_type(PixelType type) { return type == PixelType::uint8 || type == PixelType::uint16; }

// A camera's file has no depth of its own choosing, so it takes one that the format holds.
std::optional<int> depth_for(const OutputOptions& options, const Input& input, const Result& result,
                             const Target& target) {
  const auto& picture = target.format().holds.only_picture;
  if (!options.depth && !options.type && format_of(input.driver).reading.open != nullptr &&
      picture && !picture->has_16_bits && result.type == PixelType::uint16) {
    return 8;
  }
  if (options.depth && !target.can_rescale) {
    throw UsageError(
        "--depth {}: the result is {}, in which no value is white; give --type instead",
        *options.depth, name_of(result.type));
  }
  return options.depth;
}

// Returns whether the colours must become sRGB, and settles the description's colour space.
bool settle_space(const OutputOptions& options, const Input& input, const Result& result,
                  Target& target) {
  Description& description = target.description;
  if (result.derived) return false;
  const ColourSpace space = description.space;
  if (space == ColourSpace::plain) return false;
  const Format::Holds& holds = target.format().holds;
  const Encoding& stored = input.layers.encoding;
  const bool has_holes = stored.has_nodata() || stored.alpha || stored.masks > 0;
  const bool is_held =
      holds.colour_space != nullptr &&
      holds.colour_space(space, has_holes, parse_creation_options(options.creation_options));
  if (options.type.value_or(result.type) != result.type ||
      (!is_held && result.bands > colours_in(space))) {
    add_warning(target.notes, "profile-dropped", "the output has the {} channels as plain bands",
                name_of(space));
    description.forget_colour();
    return false;
  }
  return !is_held;
}

// Makes the bands red, green and blue, followed by any alpha.
void become_rgb(Encoding& encoding, Result& result, Description& description) {
  description.bands.clear();
  describe_bands(false, encoding.alpha.has_value(), description);
  description.forget_colour();
  description.set_profile(srgb_profile(false));
  description.exif.set_srgb();
  result.bands = 3;
  if (encoding.has_nodata()) encoding.masks = 1;
  encoding.nodata.assign(3, std::nullopt);
  if (encoding.alpha) encoding.alpha = 3;
}

}  // namespace

std::optional<Recoding> plan_recoding(const OutputOptions& options, Input& input, Result& result,
                                      Target& target) {
  Description& description = target.description;
  target.can_rescale = is_photo_type(result.type) || (is_float(result.type) && !result.derived);
  const bool converts = settle_space(options, input, result, target);
  const std::optional<int> depth = depth_for(options, input, result, target);
  const ColourSpace space = description.space;
  const bool is_lab =
      !result.derived && (space == ColourSpace::lab || space == ColourSpace::icc_lab);
  if (!converts && !depth && (!is_lab || space == ColourSpace::icc_lab)) return std::nullopt;

  Encoding& encoding = input.layers.encoding;
  Recoding recoding{Encoding::working(result.bands, input.alpha_chosen && !result.derived)};
  recoding.from.origins = std::exchange(result.origins, {});
  const float before = full_scale(result.type, result.derived ? 0 : encoding.bits);
  if (depth) result.type = *depth == 8 ? PixelType::uint8 : PixelType::uint16;
  const float after = full_scale(result.type, 0);
  if (converts) {
    recoding.to_srgb = std::make_shared<ToSrgb>(space, description.profile(), result.bands, before);
    const auto holds = target.format().holds.colour_space;
    add_warning(target.notes, "converted-to-rgb",
                "{} cannot hold {}{}, so the colours were converted to sRGB{}", target.driver,
                name_of(space),
                holds != nullptr && holds(space, false, {})
                    ? " with invalid pixels or these --co options"
                    : "",
                recoding.to_srgb->has_profile() ? "" : ", roughly, since the input has no profile");
    if (encoding.has_nodata())
      add_warning(target.notes, "nodata-as-mask",
                  "a colour needs all its channels, so a pixel is hidden if one is nodata");
    become_rgb(encoding, result, description);
  }
  recoding.gains.assign(result.bands, converts ? after : after / before);
  if (is_lab && !converts) {
    recoding.gains[1] = recoding.gains[2] = (after + 1) / (before + 1);
    const auto sign = static_cast<unsigned>(after + 1) / 2;
    if (space == ColourSpace::lab) recoding.flipped = {0, sign, sign};
  }

  for (int band = 0; band < result.bands && !result.derived && !converts; ++band) {
    std::optional<PixelValue>& nodata = encoding.nodata[band];
    if (nodata && std::isfinite(*nodata)) nodata = std::round(*nodata * recoding.gains[band]);
    BandDescription& own = description.bands[encoding.plane_of(band)];
    if (own.scale || own.offset) own.scale = own.scale.value_or(1) / recoding.gains[band];
  }
  if (encoding.solid_fill)
    encoding.solid_fill = std::round(*encoding.solid_fill * recoding.gains[0]);
  encoding.premultiplied = encoding.premultiplied && !converts;
  // A NaN needs a mask, which a photo's viewers would not read.
  if (is_float(encoding.type) && !encoding.has_nodata() && target.format().holds.only_picture) {
    add_warning(target.notes, "nan-unmarked", "in {} with --depth, a NaN becomes black",
                target.driver);
  } else if (is_float(encoding.type) && !encoding.has_nodata()) {
    encoding.masks = 1;
  }
  encoding.type = result.type;
  encoding.bits = 0;
  encoding.opaque = after;
  return recoding;
}

}  // namespace halotile
