#include "io/camera/raw.h"

#include <dlfcn.h>
#include <libraw/libraw.h>
#include <tiff.h>

#include <algorithm>
#include <cmath>

#include "core/bytes.h"
#include "core/error.h"
#include "io/formats/format.h"
#include "io/gdal/gdal.h"
#include "io/metadata/photo_description.h"
#include "io/metadata/xmp.h"

namespace halotile {
namespace {

// Collects the EXIF tags that LibRaw comes across, wherever the maker has put them. LibRaw marks a
// tag's directory in the bits above its number.
void collect_tag(void* directories, int marked, int type, int count, unsigned order, void* stream,
                 INT64 /*base*/) {
  auto& all = *static_cast<Exif::Directories*>(directories);
  // The 3 is Panasonic's first directory.
  const std::map<int, TiffDirectory*> places = {{0, &all.camera},
                                                {3, &all.image},
                                                {4, &all.interoperability},
                                                {5, &all.gps},
                                                {16, &all.image}};
  const auto place = places.find(marked >> 16);
  if (place == places.end()) return;
  const size_t size = static_cast<unsigned>(count) * bytes_of_tiff_type(type);
  if (size == 0 || size > Exif::kMostValueBytes) return;
  std::string bytes(size, '\0');
  auto& file = *static_cast<LibRaw_abstract_datastream*>(stream);
  const INT64 position = file.tell();
  const bool is_whole = file.read(bytes.data(), 1, size) == static_cast<int>(size);
  file.seek(position, SEEK_SET);
  // IPTC is bytes, whichever type its tag claims.
  const TiffFlavour flavour{.swapped = order == TIFF_BIGENDIAN &&
                                       (marked & UINT16_MAX) != TIFFTAG_RICHTIFFIPTC};
  if (is_whole)
    place->second->emplace(marked & UINT16_MAX, flavour.tag_of(type, count, std::move(bytes)));
}

class RawFile {
 public:
  RawFile(const std::string& source, std::string name) : name_(std::move(name)) {
    libraw_output_params_t& settings = raw_->imgdata.params;
    settings.use_camera_wb = 1;
    // These two would let a frame's contents change its brightness.
    settings.no_auto_bright = 1;
    settings.adjust_maximum_thr = 0;
    settings.output_bps = 16;
    settings.gamm[0] = 1 / 2.4;
    settings.gamm[1] = 12.92;
    raw_->set_exifparser_handler(collect_tag, &tags_);
    raw_->set_dataerror_handler([](void* is_damaged, const char* /*file*/,
                                   auto /*offset*/) { *static_cast<bool*>(is_damaged) = true; },
                                &is_damaged_);
    if (is_there(source)) {
      check(raw_->open_file(source.c_str()));
    } else {
      const VsiFile file(source);
      bytes_ = file.read(0, file.size());
      check(raw_->open_buffer(bytes_.data(), bytes_.size()));
    }
  }

  CameraImage describe() {
    const libraw_iparams_t& camera = raw_->imgdata.idata;
    if (!has_colours()) {
      throw JobError("{}: LibRaw {} does not know the colours of the {}; convert the file to DNG",
                     name_, LibRaw::version(), camera_name());
    }
    CameraImage image{.name = name_, .type = PixelType::uint16};
    Description& description = image.description;
    const bool grey = camera.colors == 1;
    describe_bands(grey, false, description);
    for (const auto& [tag, text] :
         {std::pair{TIFFTAG_MAKE, camera.make}, {TIFFTAG_MODEL, camera.model}})
      tags_.image.emplace(tag, TiffTag::of_bytes(TIFF_ASCII, std::string(text) + '\0'));
    description.exif = Exif(tags_);
    description.exif.set_srgb();
    // An editor would apply Camera Raw's settings a second time.
    const std::string xmp =
        camera.xmpdata != nullptr ? std::string(camera.xmpdata, camera.xmplen) : "";
    take_photo_tags({.xmp = without_properties(xmp, {"crs:", "dc:format"}),
                     .profile = srgb_profile(grey),
                     .extras = {.iptc = tags_.image[TIFFTAG_RICHTIFFIPTC].bytes}},
                    description);
    if (camera.raw_count > 1) description.extras.left_out.insert("further pictures");

    // The sensor's values, LibRaw's four channels and the result. A DNG may hold three floats.
    const libraw_image_sizes_t& sizes = raw_->imgdata.sizes;
    const size_t sensor = size_t{sizes.raw_width} * sizes.raw_height;
    const bool is_reshaped = raw_->is_fuji_rotated() != 0 || sizes.pixel_aspect != 1;
    const size_t stored = (camera.filters != 0 ? 2 : 8) * (raw_->is_floating_point() != 0 ? 4 : 1);
    check(raw_->adjust_sizes_info_only());
    image.size = {sizes.iwidth, sizes.iheight};
    image.decoding_bytes = 32_MiB + bytes_.size() + sensor * (stored + (is_reshaped ? 8 : 0)) +
                           14 * std::max<size_t>(sensor, image.size.area());
    mark_upright(image.size, description);
    return image;
  }

  CameraImage::Pixels develop(int threads) {
    // Most builds of LibRaw use OpenMP, which would take every core.
    if (void* set_threads = dlsym(RTLD_DEFAULT, "omp_set_num_threads"))
      reinterpret_cast<void (*)(int)>(set_threads)(threads);
    check(raw_->unpack());
    if (is_damaged_) check(LIBRAW_DATA_ERROR);
    libraw_output_params_t& settings = raw_->imgdata.params;
    settings.exp_correc = 1;
    settings.exp_shift = exposure_gain();
    settings.exp_preser = 1;  // The gain falls towards white, so that it clips nothing.
    check(raw_->dcraw_process());
    int status = 0;
    const std::shared_ptr<libraw_processed_image_t> made(raw_->dcraw_make_mem_image(&status),
                                                         LibRaw::dcraw_clear_mem);
    if (!made) check(status == 0 ? LIBRAW_UNSPECIFIED_ERROR : status);
    return {made,
            made->data,
            {made->width, made->height},
            made->colors,
            sizeof(std::uint16_t) * made->width * made->colors,
            16};
  }

 private:
  // Cameras leave about one stop of room above a scene's white, and brighten their own JPEGs to
  // make
  // up for it. A DNG may ask for more or less.
  float exposure_gain() const {
    const float stops = raw_->imgdata.color.dng_levels.baseline_exposure;  // -999 if there is none.
    return std::clamp(std::exp2(1 + (stops > -100 ? stops : 0)), 1.0F, 8.0F);
  }

  std::string camera_name() const {
    return fmt::format("{} {}", raw_->imgdata.idata.make, raw_->imgdata.idata.model);
  }

  // LibRaw opens many files of cameras that are newer than it is, but has no colour matrix for
  // them.
  bool has_colours() const {
    const libraw_data_t& data = raw_->imgdata;
    const float(&matrix)[3][4] = data.color.rgb_cam;  // NOLINT(*-avoid-c-arrays)
    if (data.idata.colors == 1 || data.idata.dng_version != 0 || matrix[0][1] != 0 ||
        matrix[1][0] != 0)
      return true;
    return std::ranges::any_of(std::span(LibRaw::cameraList(), LibRaw::cameraCount()),
                               [&](const char* known) { return camera_name() == known; });
  }

  void check(int status) const {
    if (status > 0) throw_path_error(status, name_, "read");
    switch (status) {
      case LIBRAW_SUCCESS:
        return;
      case LIBRAW_UNSUFFICIENT_MEMORY:
        throw std::bad_alloc();
      case LIBRAW_FILE_UNSUPPORTED:
        throw JobError(
            "{}: it is damaged, or of a camera or a compression that LibRaw {} does not know; "
            "convert a new camera's file to DNG",
            name_, LibRaw::version());
      case LIBRAW_IO_ERROR:
      case LIBRAW_DATA_ERROR:
        throw DamageError("{}: the RAW file is damaged or cut short", name_);
      default:
        throw JobError("{}: LibRaw cannot develop it: {}", name_, LibRaw::strerror(status));
    }
  }

  std::string name_;
  std::string bytes_;  // The file, unless it is a local one.
  Exif::Directories tags_;
  bool is_damaged_ = false;
  std::unique_ptr<LibRaw> raw_ = std::make_unique<LibRaw>();
};

}  // namespace

// GDAL takes most RAW files for TIFFs, and would read their thumbnails.
bool is_raw(const std::string& source, bool has_extension) {
  if (has_extension) {
    GDALDriverH driver = GDALIdentifyDriverEx(source.c_str(), GDAL_OF_RASTER, nullptr, nullptr);
    return driver == nullptr || format_of(GDALGetDriverShortName(driver)).reading.is_tiff;
  }
  const VsiFile file(source);
  const ByteReader read = reader_of(file);
  if (!TiffFlavour::is_tiff(read)) return false;
  const TiffFlavour flavour = TiffFlavour::of(read);
  const std::uint64_t first = flavour.first_directory(read);
  // Canon's mark, DNG's, or the usual thumbnail with the picture below it.
  const std::vector<std::uint64_t> kind =
      flavour.parse(read, first, 4)[TIFFTAG_SUBFILETYPE].numbers();
  return read(8, 3) == "CR\2" || flavour.has_tag(read, first, TIFFTAG_DNGVERSION) ||
         (kind == std::vector<std::uint64_t>{FILETYPE_REDUCEDIMAGE} &&
          flavour.has_tag(read, first, TIFFTAG_SUBIFD));
}

CameraImage open_raw(const std::string& source, const std::string& name) {
  CameraImage image = RawFile(source, name).describe();
  image.decode = [source, name](int threads) { return RawFile(source, name).develop(threads); };
  return image;
}

}  // namespace halotile
