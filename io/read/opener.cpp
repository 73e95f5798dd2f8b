// Opens an input: finds its decoder, page, bands, type and marks of validity.
#include "io/read/input.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <set>

#include "core/error.h"
#include "io/arrays/variables.h"
#include "io/arrays/zarr_name.h"
#include "io/disk/file.h"
#include "io/disk/names.h"
#include "io/formats/format.h"
#include "io/gdal/gdal_reader.h"
#include "io/gdal/remote.h"
#include "io/gdal/vrt_sources.h"
#include "io/metadata/stack_layout.h"
#include "io/products/cloud_masks.h"
#include "io/products/product_names.h"
#include "io/read/alpha_scale.h"
#include "io/read/flipped_reader.h"
#include "io/read/intensity_reader.h"
#include "io/read/location.h"
#include "io/read/mask_file.h"
#include "io/read/page_choice.h"
#include "io/read/palette_reader.h"
#include "io/tiff/tiff_file.h"

namespace halotile {
namespace {

// Returns the names of a container's images, quoted for pasting into a shell.
std::vector<std::string> subdatasets_of(GDALDatasetH dataset) {
  std::vector<std::string> names;
  for (const std::string& line : to_strings(GDALGetMetadata(dataset, "SUBDATASETS"))) {
    const size_t equals = line.find('=');
    if (line.substr(0, equals).ends_with("_NAME")) {
      names.push_back(shell_quoted(line.substr(equals + 1)));
    }
  }
  return names;
}

// Opens a single image that halotile can process, or throws a JobError that says why it cannot.
Dataset open_image(const std::string& source, const std::string& path) {
  Dataset dataset = open_dataset(source);
  const int bands = GDALGetRasterCount(dataset.get());
  if (bands == 0) {
    const std::vector<std::string> parts = subdatasets_of(dataset.get());
    if (parts.empty()) throw JobError("{}: it holds no image", path);
    throw JobError(
        "{}: it holds {} images; give one of them as the input, or its last part as --variable:\n  "
        "{}",
        path, parts.size(), fmt::join(parts, "\n  "));
  }
  const Size size = size_of_dataset(dataset.get());
  if (std::max(size.width, size.height) > kMaxSide || size.area() > kMaxPixels ||
      bands > kMaxBands || size.area() > kMaxPixels / bands) {
    throw JobError(
        "{}: {} x {} pixels in {} bands is past the limits of {} pixels a side, {} bands, and {} "
        "pixels in all bands together",
        path, size.width, size.height, bands, kMaxSide, kMaxBands, kMaxPixels);
  }
  return dataset;
}

// Returns a type that can hold the values of all `bands`. Their types can differ only in a VRT.
PixelType common_type(const std::string& path, GDALDatasetH dataset,
                      const std::vector<int>& bands) {
  std::optional<PixelType> common;
  GDALDataType widest = GDALGetRasterDataType(GDALGetRasterBand(dataset, bands[0]));
  bool mixed = false;
  for (const int number : bands) {
    GDALRasterBandH band = GDALGetRasterBand(dataset, number);
    const std::optional<PixelType> type = type_of(band);
    if (!type) {
      throw JobError(
          "{}: band {} has complex pixels, which have no one meaning as an image; for their "
          "amplitude, give {} as the input",
          path, number, shell_quoted("DERIVED_SUBDATASET:AMPLITUDE:" + path));
    }
    mixed = mixed || (common && common != type);
    common = type;
    widest = GDALDataTypeUnion(widest, GDALGetRasterDataType(band));
  }
  if (common && !mixed) return *common;
  for (size_t i = 0; i < kPixelTypeNames.size(); ++i) {
    if (gdal_type(static_cast<PixelType>(i)) == widest) return static_cast<PixelType>(i);
  }
  return PixelType::float64;
}

// Opens an input step by step.
class Opener {
 public:
  Opener(const std::string& name, InputOptions options)
      : options_(std::move(options)), input_(located(name)), url_(input_.download ? name : "") {}

  Input open() && {
    if (const Format* format = camera_format_of(input_.source)) {
      open_camera_file(*format);
    } else {
      open_with_gdal();
      add_pixels();
      add_page_mask();
    }
    if (!options_.mask.empty()) add_mask_file();
    input_.all_valid = options_.all_valid;
    if (input_.may_have_fill() && nearest_value(encoding().type, -1) == 0 &&
        has_zero_for_fill(input_.path))
      input_.take_fill({});
    retry_remote_reads();
    if (const std::string failure = take_bucket_failure(); !failure.empty())
      throw JobError("{}", failure);
    return std::move(input_);
  }

 private:
  void open_camera_file(const Format& format) {
    const CameraImage image = format.reading.open(input_.source, input_.path);
    choose_page(input_, options_, nullptr);
    input_.driver = format.driver;
    input_.size = image.size;
    input_.description = image.description;
    input_.files = {url_.empty() ? input_.source : url_};
    const std::vector<int> chosen = choose_bands();
    encoding().type = image.type;
    encoding().opaque = full_scale(image.type, 0);
    encoding().premultiplied = image.premultiplied && encoding().alpha;
    if (options_.nodata)
      std::ranges::fill(encoding().nodata, stored_nodata(options_.nodata, image.type));
    input_.layers.readers.push_back(make_camera_reader(image, chosen));
  }

  void open_with_gdal() {
    const bool knows_page = options_.page_directory != 0 && options_.page != 1;
    input_.source = choose_variable(input_.source, input_.path, options_.variable);
    const std::optional<ZarrName> zarr = ZarrName::parse(input_.source);
    if (!knows_page) dataset_ = open_image(input_.source, input_.path);
    if (!url_.empty() || zarr) {
      input_.files = {zarr ? zarr->store : url_};
    } else if (dataset_) {
      add_files_of(dataset_.get());
    }
    constexpr const char* kText = "TIFFTAG_IMAGEDESCRIPTION";
    const std::string first_text = dataset_ ? item_of(dataset_.get(), kText) : "";
    PageChoice choice = choose_page(input_, options_, dataset_.get());
    if (!choice.name.empty()) {
      input_.source = choice.name;
      dataset_ = open_image(input_.source, input_.path);
    }
    page_mask_ = choice.mask;
    input_.pages = std::move(choice.pages);
    if (!input_.pages.empty())
      add_warning(input_.notes, "first-page-only",
                  "{} has {} pages, and page 1 was taken; --page chooses another", input_.path,
                  input_.pages.size());
    input_.driver = input_.own_driver = zarr ? kZarrDriver : driver_of(dataset_.get());
    if (const auto describe = format_of(input_.driver).reading.describe_layout)
      describe(dataset_.get(), input_);
    input_.size = size_of_dataset(dataset_.get());
    input_.description = read_description(dataset_.get());
    input_.array = array_behind(input_.source, dataset_.get(), input_.description);
    if (input_.array) {
      input_.array->bands = options_.bands;
      input_.array->download = input_.download;
      if (options_.all_valid) input_.array->missing = {};
    }
    input_.is_class_map = input_.description.has_classes();
    for (BandDescription& own : input_.description.bands) {
      if (!options_.keeps_classes) own.classes.reset();
    }
    // A stack's calibration is in its first page.
    if (is_layout_text(first_text) && input_.description.item(kText).empty())
      input_.description.set_item(kText, first_text);
    disarm_layout_text(input_.description);
    input_.description.layout = choice.layout;
    for (const VrtSource& source : vrt_sources(dataset_.get())) {
      input_.layers.sources.push_back(source.to.empty() ? Rect::of(input_.size) : source.to);
    }
    std::ranges::sort(input_.layers.sources, {},
                      [](const Rect& rect) { return std::pair(rect.y, rect.x); });
    const auto repeats = std::ranges::unique(input_.layers.sources);
    input_.layers.sources.erase(repeats.begin(), repeats.end());
    for (int number = 1; options_.keeps_own_nodata && number <= band_count(); ++number) {
      input_.kept_own_nodata = input_.kept_own_nodata || nodata_of(band(number));
    }
    if (input_.kept_own_nodata) options_.nodata.reset();
  }

  void add_pixels() {
    describe_colour_space();
    // GDAL shows min-is-white as a palette of 256 greys, which would crush deeper pixels.
    input_.description.zero_is_white =
        is_min_white() && (type_of(band(1)) != PixelType::uint8 || !is_one_band());
    if (const std::optional<int> number = palette_band()) {
      add_palette(*number);
    } else if (options_.takes_intensity && !type_of(band(1))) {
      add_intensities();
    } else {
      add_values();
    }
  }

  void describe_colour_space() {
    Description& description = input_.description;
    if (const std::string converted = converted_space_of(dataset_.get()); !converted.empty()) {
      add_warning(input_.notes, "converted-to-rgb", "{} is {}, and was converted to RGB",
                  input_.path, converted);
      return description.forget_colour();
    }
    const auto space_of = format_of(input_.driver).reading.colour_space;
    const ColourSpace space = space_of != nullptr ? space_of(dataset_.get()) : ColourSpace::plain;
    const std::optional<PixelType> type = type_of(band(1));
    if (space == ColourSpace::plain) return;
    const bool has_white = type == PixelType::uint8 || type == PixelType::uint16 ||
                           (type == PixelType::float32 && space == ColourSpace::cmyk);
    if (space == ColourSpace::other_inks || band_count() < colours_in(space) || !has_white) {
      add_warning(input_.notes, "profile-dropped",
                  "{} has inks or Lab values of an unusual kind, which are taken as plain bands",
                  input_.path);
      return description.forget_colour();
    }
    description.space = space;
    for (int plane = 0; plane < colours_in(space); ++plane)
      description.bands[plane].colour = plane == 0 ? GCI_GrayIndex : GCI_Undefined;
  }

  int band_count() const { return GDALGetRasterCount(dataset_.get()); }
  // Returns whether the image has a single band, not counting alpha.
  bool is_one_band() const {
    return band_count() == 1 ||
           (band_count() == 2 && GDALGetRasterColorInterpretation(band(2)) == GCI_AlphaBand);
  }

  void add_files_of(GDALDatasetH dataset) {
    const DatasetFiles found = all_files_of(dataset);
    for (const std::string& file : found.all) {
      input_.files.push_back(file);
      // A VRT's sources in a bucket are asked for later, if the job's window reaches them.
      const bool is_at_hand = !is_remote(file) || (is_in_bucket(file) && found.remote.empty());
      if (is_at_hand && file != input_.source) input_.versions.push_back(FileVersion::of(file));
    }
    std::ranges::copy(found.remote, std::back_inserter(input_.unasked));
  }

  void retry_remote_reads() {
    std::set<std::string> remote;
    for (const auto& [name, place] : input_.unasked) remote.insert(name);
    if (is_remote(input_.source)) remote.insert(input_.source);
    if (remote.empty()) return;
    for (auto& reader : input_.layers.readers) {
      reader = make_retrying_reader(reader, {remote.begin(), remote.end()});
    }
  }

  // Returns the number of the palette band to expand into colours, if there is one. Palette indices
  // cannot be filtered directly.
  std::optional<int> palette_band() {
    if (input_.description.zero_is_white || input_.description.has_classes()) return std::nullopt;
    if (is_one_band()) return palette_of(band(1), {}) ? std::optional(1) : std::nullopt;
    const std::vector<int> chosen = options_.bands;
    for (int number = 1; number <= band_count(); ++number) {
      const bool is_chosen = chosen.empty() || std::ranges::count(chosen, number) > 0;
      if (!is_chosen || !has_true_palette(band(number))) continue;
      if (chosen.size() != 1) {
        throw UsageError(
            "{}: band {} holds a palette's indices, beside other bands; give --bands {} for its "
            "colours, or leave it out",
            input_.path, number, number);
      }
      options_.bands.clear();
      return number;
    }
    return std::nullopt;
  }

  GDALRasterBandH band(int number) const { return GDALGetRasterBand(dataset_.get(), number); }
  bool is_min_white() const {
    return item_of(dataset_.get(), "MINISWHITE", "IMAGE_STRUCTURE") == "YES";
  }
  Encoding& encoding() { return input_.layers.encoding; }

  std::optional<PixelValue> nodata_for(int number) const {
    if (options_.all_valid) return std::nullopt;
    if (options_.nodata) return options_.nodata;
    return input_.array ? input_.array->nodata : nodata_of(band(number));
  }

  // Reduces the description to the chosen bands, and returns the numbers of the bands to read.
  // Alpha is read even if it was not chosen.
  std::vector<int> choose_bands() {
    std::vector<BandDescription>& all = input_.description.bands;
    const auto count = static_cast<int>(all.size());
    std::vector<int> chosen = options_.bands;
    if (chosen.empty()) {
      chosen.resize(count);
      std::iota(chosen.begin(), chosen.end(), 1);
    }
    for (const int number : chosen) {
      if (number < 1 || number > count) {
        throw UsageError("--bands: {} has no band {}; it has {}", input_.path, number, count);
      }
    }

    int alpha = 0;
    for (int number = 1; number <= count; ++number) {
      if (all[number - 1].colour == GCI_AlphaBand) alpha = number;
    }
    // If only alpha is chosen, it is treated as an ordinary band.
    if (options_.all_valid || std::ranges::count(chosen, alpha) == std::ssize(chosen)) alpha = 0;
    const bool was_rgb = input_.description.is_rgb();
    if (alpha != 0) {
      const auto place = std::ranges::find(chosen, alpha);
      encoding().alpha = static_cast<int>(place - chosen.begin());
      input_.alpha_chosen = place != chosen.end();
      if (!input_.alpha_chosen) chosen.push_back(alpha);
    }

    std::vector<BandDescription> picked;
    for (const int number : chosen) {
      picked.push_back(all[number - 1]);
      const bool is_alpha = encoding().alpha == std::ssize(picked) - 1;
      int& colour = picked.back().colour;
      if ((colour == GCI_AlphaBand && !is_alpha) || colour == GCI_PaletteIndex) {
        colour = GCI_Undefined;
      }
    }
    all = std::move(picked);
    if (!options_.bands.empty()) input_.description.metadata.erase("ENVI");  // It lists all bands.
    const ColourSpace space = input_.description.space;
    constexpr std::array kInOrder = {1, 2, 3, 4};
    const auto colours =
        std::span(kInOrder).first(space == ColourSpace::plain ? 0 : colours_in(space));
    if (was_rgb != input_.description.is_rgb() ||
        std::ranges::mismatch(colours, chosen).in1 != colours.end())
      input_.description.forget_colour();
    encoding().nodata.resize(chosen.size() - (alpha != 0 ? 1 : 0));
    return chosen;
  }

  void add_palette(int index_band) {
    Palette palette = palette_of(band(index_band), nodata_for(index_band)).value();
    GdalPlanes planes{PixelType::uint16, {index_band}};
    if (is_one_band() && band_count() == 2) {
      planes.bands.push_back(2);
      palette.add_alpha_band(opaque_of(band(2), options_.opaque));
    }
    input_.description.bands.clear();
    for (const Palette::Channel& channel : palette.channels) {
      input_.description.bands.push_back({.colour = channel.colour});
    }
    // A palette of greys has the profile of colours.
    if (palette.channels.size() < 3 && kind_of_profile(input_.description.profile()) == "RGB ")
      input_.description.set_profile("");
    Palette chosen{.opaque = palette.opaque};
    for (const int number : choose_bands()) chosen.channels.push_back(palette.channels[number - 1]);
    encoding().type = PixelType::uint8;
    encoding().opaque = 255;
    input_.layers.readers.push_back(
        make_palette_reader(make_gdal_reader(input_.source, dataset_.get(), planes), chosen));
    input_.to_verify.emplace_back(input_.source, false);
    const char* trait = is_min_white() ? "zero for white" : "a palette";
    if (item_of(band(1), "NBITS", "IMAGE_STRUCTURE") == "1") trait = "1 bit a pixel";
    add_warning(input_.notes, "palette-expanded", "{} has {}, and became ordinary 8-bit {}",
                input_.path, trait, palette.channels.size() < 3 ? "grey" : "colour");
    add_own_masks({index_band});
  }

  void add_intensities() {
    const std::vector<int> chosen = choose_bands();
    encoding().type = PixelType::float32;
    for (int i = 0; i < encoding().bands(); ++i) {
      std::optional<PixelValue> nodata = nodata_for(chosen[encoding().plane_of(i)]);
      if (nodata && !options_.nodata) *nodata *= *nodata;
      encoding().nodata[i] = stored_nodata(nodata, PixelType::float32);
    }
    for (BandDescription& own : input_.description.bands) {
      if (own.scale) *own.scale *= *own.scale;
    }
    input_.array.reset();
    input_.layers.readers.push_back(make_intensity_reader(input_.source, dataset_.get(), chosen));
    input_.to_verify.emplace_back(input_.source, false);
    add_warning(input_.notes, "complex-as-intensity",
                "{} has complex pixels; the output holds their intensity, and no phase",
                input_.path);
    add_own_masks(chosen);
  }

  void add_values() {
    // The file has a colour key, as some PNGs do: one whole colour means transparent, rather than
    // one nodata value in each band.
    const bool keyed = GDALGetMaskFlags(band(1)) == (GMF_PER_DATASET | GMF_NODATA) &&
                       !options_.all_valid && !options_.nodata;
    const ColourSpace space = input_.description.space;
    const std::vector<int> chosen = choose_bands();
    const PixelType type = encoding().type = common_type(input_.path, dataset_.get(), chosen);
    describe_depth(chosen);

    std::vector<int> colours;
    for (int i = 0; i < encoding().bands(); ++i) {
      colours.push_back(chosen[encoding().plane_of(i)]);
      if (keyed) continue;
      encoding().nodata[i] =
          stored_nodata(nodata_for(colours.back()), type_of(band(colours.back())).value_or(type));
    }

    GdalPlanes planes{type, chosen};
    if (keyed && !encoding().alpha && (type == PixelType::uint8 || type == PixelType::uint16)) {
      planes.masks = {1};
      encoding().alpha = encoding().bands();
      input_.alpha_chosen = true;
      input_.description.bands.push_back({.colour = GCI_AlphaBand});
      add_warning(input_.notes, "colour-key-as-alpha",
                  "{} has one transparent colour, which became alpha", input_.path);
    }
    add_reader(input_.source, dataset_.get(), planes);
    if (const auto& nodata = encoding().nodata[0];
        nodata && input_.array && input_.array->missing.any()) {
      input_.layers.readers[0] =
          make_missing_reader(input_.layers.readers[0], input_.array->missing, *nodata);
    }
    if (space == ColourSpace::lab) {
      std::vector<unsigned> signs(chosen.size());
      for (size_t i = 0; i < chosen.size(); ++i)
        signs[i] = chosen[i] == 2 || chosen[i] == 3 ? 1U << (8 * size_of(type) - 1) : 0;
      input_.layers.readers[0] = make_flipped_reader(input_.layers.readers[0], std::move(signs));
    }
    if (planes.masks.empty()) add_own_masks(colours);
  }

  // halotile's own TIFF reader checks each block's checksum, so verify() need not.
  void add_reader(const std::string& source, GDALDatasetH dataset, const GdalPlanes& planes) {
    const Format::Reading& format = format_of(driver_of(dataset)).reading;
    std::shared_ptr<ChunkReader> reader;
    if (format.make_reader != nullptr && planes.masks.empty())
      reader = format.make_reader(dataset, planes.bands);
    input_.to_verify.emplace_back(source, reader != nullptr && format.is_tiff);
    input_.layers.readers.push_back(reader ? reader : make_gdal_reader(source, dataset, planes));
  }

  void describe_depth(const std::vector<int>& chosen) {
    Encoding& stored = encoding();
    const auto full = static_cast<int>(8 * size_of(stored.type));
    const bool is_unsigned = nearest_value(stored.type, -1) == 0;
    const std::string bits = item_of(band(chosen[0]), "NBITS", "IMAGE_STRUCTURE");
    const auto used = static_cast<int>(std::strtol(bits.c_str(), nullptr, 10));
    if (is_unsigned && used > 0 && used < full) stored.bits = used;
    const auto tiff = stored.alpha ? TiffFile::behind(band(1)) : nullptr;
    stored.premultiplied =
        tiff && tiff->layout().premultiplied && (full <= 16 || is_float(stored.type));
    stored.opaque = stored.alpha && !stored.premultiplied
                        ? opaque_of(band(chosen[*stored.alpha]), options_.opaque)
                        : full_scale(stored.type, stored.bits);
  }

  // Returns the band's nodata value, converted to the band's own type. A nodata tag that no pixel
  // could equal is ignored.
  std::optional<PixelValue> stored_nodata(const std::optional<PixelValue>& value,
                                          PixelType type) const {
    if (!value) return std::nullopt;
    const std::optional<PixelValue> stored = as_stored(type, *value);
    if (!stored && options_.nodata) {
      throw UsageError("--nodata {}: the pixels of {} are {}, and none can have that value",
                       static_cast<double>(*value), input_.path, name_of(type));
    }
    return stored;
  }

  // Adds a reader for the file's masks, unless they only restate its nodata or alpha.
  void add_own_masks(const std::vector<int>& colours) {
    if (options_.all_valid) return;
    const auto flags = [&](int number) { return GDALGetMaskFlags(band(number)); };
    const bool shared = flags(colours[0]) == GMF_PER_DATASET ||
                        (flags(colours[0]) == (GMF_PER_DATASET | GMF_NODATA) && !options_.nodata);
    if (!shared && std::ranges::none_of(colours, [&](int number) { return flags(number) == 0; })) {
      return;
    }
    const std::vector<int> masks = shared ? std::vector{colours[0]} : colours;
    input_.layers.readers.push_back(
        make_gdal_reader(input_.source, dataset_.get(), {PixelType::uint8, {}, masks}));
    encoding().masks = static_cast<int>(masks.size());
    input_.own_mask = true;
  }

  // GDAL finds the mask of a first page only.
  void add_page_mask() {
    if (page_mask_.empty() || options_.all_valid || input_.own_mask) return;
    const Dataset mask = open_dataset(page_mask_);
    if (size_of_dataset(mask.get()) != input_.size) return;
    add_reader(page_mask_, mask.get(), {PixelType::uint8, {1}});
    encoding().masks = 1;
    input_.own_mask = true;
  }

  void add_mask_file() {
    const bool asks_for_clouds = options_.mask == "clouds" && !is_there(options_.mask);
    MaskRule rule =
        asks_for_clouds ? cloud_mask_for(input_.versions[0].stamp.path) : MaskRule{options_.mask};
    if (!options_.mask_bits.empty() || !options_.mask_classes.empty()) {
      rule.bits = options_.mask_bits;
      rule.classes = options_.mask_classes;
    }
    const std::string path = shown_name(rule.file);
    const std::string source =
        is_bare_url(rule.file) ? file_on_server(rule.file) : readable_name(rule.file);
    if (camera_format_of(source) != nullptr)
      throw UsageError("--mask {}: give a TIFF or PNG, not a camera's file", path);
    const Dataset mask = open_image(source, path);
    if (format_of(driver_of(mask.get())).reading.is_tiff && subdatasets_of(mask.get()).size() > 1)
      add_warning(input_.notes, "first-page-only",
                  "--mask {} has several pages, and page 1 was taken", path);
    if (is_remote(source) && !is_in_bucket(source)) input_.unasked.emplace_back(source, Rect{});
    if (GDALGetRasterCount(mask.get()) > 1 && !asks_for_clouds)
      add_warning(input_.notes, "mask-first-band",
                  "--mask {} has several bands, and band 1 was taken", path);
    const PixelType type = common_type(path, mask.get(), {1});
    if (std::shared_ptr<ChunkReader> reader = make_mask_reader(rule, source, mask.get(), input_)) {
      input_.layers.readers.push_back(std::move(reader));
      input_.to_verify.emplace_back(source, false);
    } else {
      add_reader(source, mask.get(), {type, {1}});
    }
    encoding().masks = std::max(encoding().masks, 1);
    add_files_of(mask.get());
  }

  InputOptions options_;
  Input input_;
  std::string url_;  // Set if the file has been downloaded.
  Dataset dataset_;
  std::string page_mask_;
};

}  // namespace

Input open_input(const std::string& name, const InputOptions& options) {
  const GdalScope gdal;
  take_bucket_failure();
  return Opener(name, options).open();
}

}  // namespace halotile
