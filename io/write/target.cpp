#include "io/write/target.h"

#include <algorithm>
#include <cmath>

#include "core/bytes.h"
#include "core/error.h"
#include "io/disk/file.h"
#include "io/disk/work_folder.h"
#include "io/gdal/gdal.h"
#include "io/read/alpha_scale.h"
#include "io/tiff/tiff_writer.h"
#include "io/write/output_format.h"
#include "io/write/tag_losses.h"
#include "io/write/trial_copy.h"

namespace halotile {
namespace {

namespace fs = std::filesystem;

// Returns the nodata value that all the output's bands share, or nothing if the input has none.
std::optional<PixelValue> choose_nodata(const Encoding& from, PixelType type, Target& target) {
  const auto tagged =
      std::ranges::find_if(from.nodata, [](auto value) { return value.has_value(); });
  if (tagged == from.nodata.end()) return std::nullopt;
  const PixelValue value = tagged->value_or(0);
  if (std::ranges::any_of(from.nodata, [&](auto other) {
        return other != value && !(other && std::isnan(*other) && std::isnan(value));
      })) {
    add_warning(target.notes, "nodata-merged",
                "the input's bands differ in nodata, and the output's all have {}",
                static_cast<double>(value));
  }
  if (const auto stored = as_stored(type, value)) return stored;
  const PixelValue nearest = nearest_value(type, value);
  add_warning(target.notes, "nodata-changed",
              "{} cannot hold the nodata value {}, so the output's is {}", name_of(type),
              static_cast<double>(value), static_cast<double>(nearest));
  return nearest;
}

// Chooses the output's encoding, so that it can mark every pixel that may be invalid.
Encoding choose_encoding(const Input& input, const Result& result, PixelType type, bool lossy,
                         Target& target) {
  const Encoding& from = input.layers.encoding;
  Encoding encoding{.type = type, .origins = result.origins};
  std::optional<PixelValue> nodata;
  if (from.untagged && !result.derived) {
    // The fill stays as it is. Valid pixels avoid its value, unless the input's have it too.
    const PixelValue fill = nearest_value(type, from.fill(0));
    if (from.has_nodata() && !lossy) {
      nodata = fill;
    } else {
      encoding.solid_fill = fill;
    }
    encoding.nodata.assign(result.bands, nodata);
    encoding.untagged = true;
    return encoding;
  }
  if (result.derived) {
    if (is_float(type)) nodata = kInvalid;
  } else {
    if (!lossy) nodata = choose_nodata(from, type, target);
    if (input.alpha_chosen) encoding.alpha = from.alpha;
    // Only a TIFF can record premultiplied alpha. Alpha must directly follow the colour bands, and
    // the type must be the input's.
    encoding.premultiplied = from.premultiplied && target.format().holds.premultiplied_alpha &&
                             type == from.type &&
                             encoding.alpha == (target.description.is_rgb() ? 3 : 1);
    // To keep opaque pixels opaque, alpha is rescaled for an output type of up to 16 bits, unless
    // the input's alpha runs from 0 to 1.
    const bool spans = size_of(type) <= 2 && from.opaque != 1;
    encoding.opaque =
        spans && type != from.type ? static_cast<float>(nearest_value(type, 0x1p70L)) : from.opaque;
  }
  encoding.nodata.assign(result.bands, nodata);

  // A mask is needed unless something else marks the invalid pixels. Alpha can replace the input's
  // mask, and nodata can mark any invalid pixel. In a float type, NaN can replace nodata.
  const bool hidden = !encoding.alpha && (from.alpha || from.masks > 0);
  const bool may_have_nan = is_float(from.type) || (result.has_any_value && is_float(result.type));
  const bool unmarked =
      !nodata && (hidden || (!is_float(type) && (from.has_nodata() || may_have_nan)));
  const bool is_ambiguous = result.has_any_value && nodata && !is_float(type);
  encoding.masks = unmarked || is_ambiguous || (input.own_mask && !result.derived) ? 1 : 0;
  return encoding;
}

// Returns the output's bit depth if that is less than its type's, and otherwise 0. The input's
// reduced depth is kept within one format, if that can record it.
int choose_bits(const Input& input, const Result& result, PixelType type, Target& target,
                CreationOptions& options) {
  const int bits = input.layers.encoding.bits;
  if (bits > 0 && !result.derived && type == input.layers.encoding.type &&
      !options.contains("NBITS")) {
    const bool same_format = target.driver == input.driver;
    if (same_format && target.format().holds.few_bits && !result.has_any_value) {
      options["NBITS"] = std::to_string(bits);
    } else {
      add_warning(target.notes, "bits-unscaled",
                  "the input's {}-bit values are written unscaled, as {}", bits, name_of(type));
    }
  }
  const auto asked = std::strtol(option_or(options, "NBITS", "0").c_str(), nullptr, 10);
  const bool fewer = asked > 0 && asked < static_cast<long>(8 * size_of(type));
  return fewer && !is_float(type) ? static_cast<int>(asked) : 0;
}

// Plans an uncompressed staging TIFF for GDAL to copy from, and returns what the copy would lose.
CopyLosses plan_staging(Target& target, const Rect& region, const Encoding& encoding,
                        CreationOptions options) {
  // Most drivers read whole rows, and then GDAL's cache must hold a row of staging blocks. Blocks
  // with few rows keep that small.
  const bool reads_tiles =
      target.format().writing.copies_by_tiles || option_or(options, "TILED", "") == "YES";
  const int64_t rows = reads_tiles ? 512 : 32;
  // Strips mean fewer blocks to write and read, but a pass cannot write them in panels.
  const bool tiled = reads_tiles || region.width > 4096;
  const CreationOptions staging = with_tiff_defaults(
      {{"COMPRESS", "NONE"}, {"TILED", tiled ? "YES" : "NO"}, {"BLOCKYSIZE", std::to_string(rows)}},
      region.size(), encoding, target.description);
  target.tiff = TiffOptions::from(staging, region.size()).value_or(TiffOptions{});
  target.blocks = TiffWriter::layout_for(region, encoding, target.tiff);
  // The staging file is read straight back, so it should stay in the page cache.
  target.blocks.ring_bytes = 0;

  options = with_copy_defaults(std::move(options), target);
  const CopyLosses losses = check_format_holds(target, options);
  const Size cached{reads_tiles ? 8 * rows : round_up(region.width, 512), 2 * rows};
  target.copy_cache_bytes = 16_MiB + encoding.bytes(cached);
  target.copy_bytes = target.copy_cache_bytes + driver_memory(target, options) +
                      2 * target.blocks.fixed_bytes + target.blocks.buffer_bytes;
  target.copy_options = std::move(options);
  return losses;
}

// Returns the encoding with the other way of marking invalid pixels: nodata in place of a mask or
// alpha, or a mask in place of nodata.
Encoding with_other_marks(Encoding encoding, bool is_map) {
  if (encoding.has_nodata() && encoding.masks == 0) {
    encoding.nodata.assign(encoding.bands(), std::nullopt);
    encoding.masks = 1;
    return encoding;
  }
  encoding.masks = 0;
  if (encoding.has_nodata()) return encoding;
  // Choose the value that real pixels are least likely to have. An edge map has only 0 and 255.
  const PixelValue lowest = nearest_value(encoding.type, -0x1p70L);
  PixelValue spare = lowest < 0 || size_of(encoding.type) == 1 || encoding.bits > 0
                         ? lowest
                         : nearest_value(encoding.type, 0x1p70L);
  if (is_map) spare = 127;
  encoding.nodata.assign(encoding.bands(), is_float(encoding.type) ? kInvalid : spare);
  return encoding;
}

// Plans the staging file in a form whose validity and scale the output format preserves. Throws a
// UsageError if there is no such form.
void plan_lossless_staging(Target& target, const Rect& region, Encoding encoding,
                           const CreationOptions& options, bool has_holes, bool lossy) {
  CopyLosses losses{.validity = true};
  try {
    losses = plan_staging(target, region, encoding, options);
  } catch (const UsageError&) {
    if (encoding.masks == 0 || lossy) throw;  // Some drivers fail on a mask.
  }
  if (losses.validity && !lossy) {
    const Encoding other = with_other_marks(encoding, target.is_map);
    losses = plan_staging(target, region, other, options);
    if (!losses.validity && other.nodata[0] && !encoding.nodata[0] && !is_float(other.type)) {
      add_warning(
          target.notes, "mask-as-nodata",
          "{} has no mask, so invalid pixels are the nodata value {}, and valid ones avoid it",
          target.driver, *other.nodata[0]);
    }
    encoding = other;
  }
  if (losses.validity && has_holes) {
    refuse_format(target, "cannot mark the input's invalid pixels", "write a .tif");
  }
  if (losses.scale) {
    target.unscaled_type = exceeds_float32(encoding.type) ? PixelType::float64 : PixelType::float32;
    try {
      losses = plan_staging(target, region, encoding, options);
    } catch (const UsageError&) {
      losses.scale = true;
    }
    if (losses.scale || (losses.validity && has_holes)) {
      refuse_format(target, "cannot hold the input's scale and offset", "write a .tif");
    }
    add_warning(target.notes, "scale-applied",
                "{} has no scale and offset, so it gets the values that they give, as {}",
                target.driver, name_of(*target.unscaled_type));
  }
  if (losses.validity) {
    add_warning(target.notes, "nan-unmarked",
                "{} cannot mark invalid pixels, so a NaN becomes a number", target.driver);
  }
  if (losses.place) {
    add_warning(target.notes, "georeferencing-lost",
                "{} does not keep all of the georeferencing; a .tif does", target.driver);
  }
}

// Plans a staging file with each band apart, from which halotile writes an array.
void plan_array_staging(Target& target, const Input& input, const Result& result, Encoding encoding,
                        const CreationOptions& options) {
  if (encoding.masks > 0) {
    const bool had_nodata = encoding.has_nodata();
    encoding = with_other_marks(encoding, target.is_map);
    if (!had_nodata && !is_float(encoding.type)) {
      add_warning(
          target.notes, "mask-as-nodata",
          "{} has no mask, so invalid pixels are the nodata value {}, and valid ones avoid it",
          target.driver, *encoding.nodata[0]);
    }
  }
  const Size size = result.region.size();
  target.tiff = TiffOptions::from(with_tiff_defaults({{"COMPRESS", "NONE"}, {"INTERLEAVE", "BAND"}},
                                                     size, encoding, target.description),
                                  size)
                    .value();
  target.blocks = TiffWriter::layout_for(result.region, encoding, target.tiff);
  target.blocks.ring_bytes = 0;
  target.copy_options = options;
  target.array = plan_array(input, result, target);
  target.copy_options = with_copy_defaults(options, target);
  // A row of blocks of one band, for an array that is written row by row.
  target.copy_cache_bytes =
      16_MiB + 2 * size_of(encoding.type) * size.width * target.tiff.block.height;
  target.copy_bytes =
      target.copy_cache_bytes + target.array->memory + 2 * target.blocks.fixed_bytes;
}

// An output keeps a class map's table only if it keeps its values.
void fit_classes(Target& target, const Input& input, const Result& result, bool lossy,
                 CreationOptions& options) {
  if (!input.is_class_map || result.derived) return;
  if ((lossy || target.recoding) && target.description.has_classes())
    refuse_format(target, "would change the values of a class map this way", "write a plain .tif");
  if (!target.description.has_classes() || target.format().holds.arrays) {
    add_warning(
        target.notes, "classes-lost",
        "{} is a class map, and its names and table are left out; median to a .tif keeps them",
        input.path);
  } else if (target.format().writing.builds_overviews) {
    options.emplace("RESAMPLING", "MODE");
  }
}

// Only a TIFF can record that zero is white. For any other format, unsigned values are inverted.
void invert_for_format(Target& target, Encoding& encoding, const Encoding& from) {
  Description& description = target.description;
  if (!description.zero_is_white || target.format().holds.zero_is_white) return;
  description.zero_is_white = false;
  if (nearest_value(from.type, -1) < 0 || nearest_value(encoding.type, -1) < 0 ||
      size_of(from.type) > 2) {
    add_warning(target.notes, "zero-is-white-lost",
                "the input has zero for white, which {} cannot say; a .tif can", target.driver);
    return;
  }
  const float white = full_scale(from.type, from.bits);
  encoding.white = white;
  for (BandDescription& band : description.bands) {
    if (!band.scale && !band.offset) continue;
    band.offset = band.offset.value_or(0) + band.scale.value_or(1) * white;
    band.scale = -band.scale.value_or(1);
  }
  for (std::optional<PixelValue>& nodata : encoding.nodata) {
    if (nodata) nodata = nearest_value(encoding.type, white - *nodata);
  }
  add_warning(target.notes, "values-inverted",
              "the input has zero for white, which {} cannot say, so its values are inverted",
              target.driver);
}

// Adds the memory for building a COG's overviews. Each thread halves its block and, in a resumed
// job, also reads blocks back through GDAL.
void make_room_for_overviews(Target& target) {
  BlockLayout& blocks = target.blocks;
  const size_t block = blocks.encoding.bytes(blocks.grid.cell);
  blocks.thread_bytes += 4 * block + blocks.fixed_bytes;
  blocks.fixed_bytes = 4 * blocks.fixed_bytes + 4_MiB;
  target.copy_cache_bytes = 4_MiB + 2 * block;
  target.copy_bytes =
      target.copy_cache_bytes + blocks.fixed_bytes + blocks.thread_bytes + blocks.buffer_bytes;
}

// Adds a warning for each thing that the output's type or format will not keep.
void note_losses(Target& target, const Encoding& from, const Encoding& to, bool derived) {
  const auto note = [&](const char* code, bool applies, const std::string& text) {
    if (applies) add_warning(target.notes, code, "{}", text);
  };
  const auto highest = [](const Encoding& encoding) {
    return encoding.bits > 0 ? std::ldexp(1.0L, encoding.bits) - 1
                             : nearest_value(encoding.type, 0x1p200L);
  };
  note("values-saturate", !derived && size_of(to.type) <= 2 && highest(to) < highest(from),
       fmt::format("values are not rescaled, so any above {} will saturate",
                   static_cast<double>(highest(to))));
  note("alpha-unscaled", to.alpha && from.opaque == 1 && size_of(to.type) <= 2,
       fmt::format("alpha is not rescaled from {}, and opaque may come out faint",
                   name_of(from.type)));
  note("premultiplied-lost", from.premultiplied && !to.premultiplied && !derived,
       "the input's colours are premultiplied by alpha, and the output's are not");
  note(
      "nodata-as-mask",
      from.has_nodata() && !to.has_nodata() && !to.untagged && to.bands() > 1 && !is_float(to.type),
      "the output marks nodata with a mask, which hides a pixel in all bands if one is nodata");

  const Description& description = target.description;
  note("gcps-dropped", description.geotransform && !description.control_points.empty(),
       "the input has a geotransform and GCPs, and only the first is kept");
}

void estimate_disk(Target& target, std::uint64_t least) {
  const BlockLayout& blocks = target.blocks;
  const Encoding& encoding = blocks.encoding;
  const std::uint64_t raw = blocks.grid.area.area() * encoding.planes() * size_of(encoding.type);
  constexpr std::uint64_t kBestRatio = 1100;  // DEFLATE's ratio on constant data.
  const bool exact = target.tiff.codec == Codec::none && !target.tiff.sparse;
  target.least_disk = exact ? raw : (target.tiff.codec == Codec::deflate ? raw / kBestRatio : 0);
  target.most_disk =
      blocks.grid.count() * blocks.buffer_bytes * (target.copy_options || target.cog ? 3 : 1);
  if (target.tiff.sparse) target.least_disk = 0;
  target.least_disk = std::max(target.least_disk, least);
}

// The output is assumed to take at least 1/50 of a compressed input's size, since filtering does
// not make hard-to-compress data vanish.
std::uint64_t least_disk_for(const Input& input, const Result& result,
                             const OutputOptions& options) {
  std::error_code error;
  const auto packed = fs::file_size(input.source, error);
  const Encoding& from = input.layers.encoding;
  const bool is_as_deep =
      !options.depth && result.bands * size_of(options.type.value_or(result.type)) >=
                            from.bands() * size_of(from.type);
  const bool applies = !error && result.region.size() == input.size &&
                       format_of(input.driver).reading.is_tiff &&
                       packed < from.bytes(input.size) * 19 / 20 && is_as_deep;
  return applies ? packed / 50 : 0;
}

}  // namespace

Encoding encoding_for(const Input& input, const Result& result, PixelType type) {
  Target unused;
  return choose_encoding(input, result, type, false, unused);
}

Target choose_target(const std::string& path, const OutputOptions& options, Input input,
                     Result result) {
  const GdalScope gdal;
  Target target{.path = path,
                .description = std::move(result.description),
                .is_map = result.derived && !is_float(result.type)};
  check_output_path(target.path, input.files, options.overwrite);
  target.driver = choose_driver(target.path, options.format);
  CreationOptions creation = parse_creation_options(options.creation_options);
  check_creation_options(target.driver, creation);

  if (target.driver == input.driver)
    creation.insert(input.own_options.begin(), input.own_options.end());
  if (options.quality && target.format().writing.takes_quality)
    creation.emplace("QUALITY", std::to_string(*options.quality));

  const std::uint64_t least_disk = least_disk_for(input, result, options);
  target.recoding = plan_recoding(options, input, result, target);
  if (target.description.space != ColourSpace::plain)
    creation.erase("PHOTOMETRIC");  // It is set last.
  const PixelType type = options.type.value_or(result.type);
  target.blocks.encoding.type = type;
  const bool lossy = is_lossy(target.driver, with_copy_defaults(creation, target));
  Encoding encoding = choose_encoding(input, result, type, lossy, target);
  encoding.bits = choose_bits(input, result, type, target, creation);
  if (options.is_page && encoding.masks > 0) {
    if (lossy)
      refuse_format(target, "cannot mark the invalid pixels of pages this way",
                    "choose a lossless codec");
    encoding = with_other_marks(encoding, target.is_map);
    add_warning(
        target.notes, "mask-as-nodata",
        "pages have no mask, so invalid pixels are the nodata value {}, and valid ones avoid it",
        *encoding.nodata[0]);
  }
  Description& description = target.description;
  const Encoding& from = input.layers.encoding;
  if (result.derived) {
    std::vector<int> planes(result.bands);
    for (int band = 0; band < result.bands; ++band) planes[band] = from.plane_of(band);
    description.derive(planes, result.response);
  }
  invert_for_format(target, encoding, from);
  description.bands.resize(encoding.planes());  // This drops an unchosen alpha, which is last.
  if (lossy && result.derived) {
    add_warning(target.notes, "lossy-compression",
                "the output's compression changes values; a .png or .tif keeps them");
  }
  note_losses(target, from, encoding, result.derived);
  fit_tags_to_format(target, creation, encoding);
  fit_classes(target, input, result, lossy, creation);

  std::optional<TiffOptions> direct;
  const Format::Writing& writing = target.format().writing;
  if (const auto as_tiff = writing.as_tiff != nullptr ? writing.as_tiff(creation) : std::nullopt) {
    creation = *as_tiff;
    target.cog = writing.builds_overviews;
    // On a sparse map of edges a predictor only adds symbols, and ISA-L is 14% behind libdeflate.
    if (target.is_map && !creation.contains("COMPRESS")) {
      creation.insert({{"PREDICTOR", "1"}, {"ZLEVEL", "1"}});
    }
    creation = with_tiff_defaults(creation, result.region.size(), encoding, description);
    direct = TiffOptions::from(creation, result.region.size());
  }
  if (direct) {
    target.tiff = *direct;
    target.tiff.framed = target.cog;
    target.blocks = TiffWriter::layout_for(result.region, encoding, target.tiff);
    if (target.cog) make_room_for_overviews(target);
  } else if (writing.only_as_array || (target.format().holds.arrays && input.array)) {
    plan_array_staging(target, input, result, encoding, creation);
  } else {
    const bool has_holes =
        (from.has_nodata() || from.alpha || from.masks > 0) && !encoding.untagged;
    plan_lossless_staging(target, result.region, encoding, creation, has_holes, lossy);
  }
  estimate_disk(target, least_disk);
  return target;
}

}  // namespace halotile
