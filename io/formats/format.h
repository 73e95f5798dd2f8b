// The table of file formats: what each can hold, its defaults, and how it is read and written.
//
// General code consults this table instead of naming drivers. A format without an entry is read and
// written by GDAL, and a trial copy (io/write/trial_copy.h) finds out what it would lose.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/camera/camera_image.h"
#include "io/read/chunk_reader.h"
#include "io/tiff/tiff_options.h"

namespace halotile {

class StagedPixels;
struct Input;
struct ReadTraits;
struct Target;

// One entry of the table. Any function pointer may be null. Each `dataset` is a GDALDatasetH.
struct Format {
  struct Reading {
    bool is_photo = false;             // Values are display-encoded, unless georeferenced.
    bool is_tiff = false;              // libtiff can open it, and its subdatasets are pages.
    bool refers_to_sources = false;    // Its pixels come from other files, as in a VRT.
    bool has_cheap_overviews = false;  // It decodes much faster at a reduced size.
    bool decodes_slowly = false;       // A decoded block is worth keeping.

    bool needs_real_file = false;  // The driver cannot read from a bucket.
    // GDAL's name for a variable, as a format string for the file and the variable.
    const char* variable_spelling = nullptr;

    // For a format that halotile decodes without GDAL. `recognises` is told whether the file has
    // one of the format's extensions.
    bool (*recognises)(const std::string& source, bool has_extension) = nullptr;
    CameraImage (*open)(const std::string& source, const std::string& name) = nullptr;

    // Opens a file of CMYK or Lab again, in such a way that GDAL does not convert it to RGB.
    void* (*open_unconverted)(const std::string& name) = nullptr;
    ColourSpace (*colour_space)(void* dataset) = nullptr;

    // Creates a reader that is faster than GDAL's, or returns null if that reader cannot handle the
    // file.
    std::unique_ptr<ChunkReader> (*make_reader)(void* dataset,
                                                const std::vector<int>& bands) = nullptr;
    // Adds the read order and the memory that the codec needs when GDAL reads the file.
    void (*add_traits)(void* dataset, ReadTraits& traits) = nullptr;
    // Throws a DamageError for damage that GDAL would read as zeros.
    void (*verify)(void* dataset, const std::vector<std::string>& files) = nullptr;
    // Refines Input::own_driver and Input::own_options.
    void (*describe_layout)(void* dataset, Input& input) = nullptr;
    PhotoTags (*read_tags)(const std::string& path) = nullptr;
  };

  struct Holds {
    // The limits of a picture format, which takes only grey or RGB and would silently change
    // anything else.
    struct Picture {
      bool has_16_bits = false;
      bool has_alpha = false;
      std::int64_t longest_side = 0;
    };
    std::optional<Picture> only_picture;
    bool only_maps = false;  // An image needs a geotransform.
    bool few_bits = false;   // It can record a reduced depth, such as 12 bits in a 16-bit type.
    bool premultiplied_alpha = false;
    bool zero_is_white = false;
    // The largest EXIF structure that it stores as it is, if it stores EXIF. A TIFF has 0, since it
    // takes the tags one by one.
    std::optional<size_t> exif_bytes;
    bool xmp = false;
    bool profile = false;
    bool iptc = false;
    bool hdr = false;
    bool pages = false;
    bool arrays = false;  // Named arrays with dimensions, coordinates and attributes.
    bool (*colour_space)(ColourSpace space, bool has_holes,
                         const CreationOptions& options) = nullptr;
  };

  struct Writing {
    bool is_file = true;  // False if the format only refers to other files, or stays in memory.
    bool builds_overviews = false;
    bool copies_by_tiles = false;    // Otherwise GDAL reads whole rows from the staging file.
    bool copies_on_threads = false;  // The driver follows GDAL_NUM_THREADS, in little more memory.
    bool needs_real_file = false;    // The driver cannot write to /vsimem.
    bool notices_failed_writes = false;
    bool only_as_array = false;  // io/arrays/ writes it even for an input that is no array.
    bool takes_quality = false;  // --quality sets its option QUALITY.

    // Returns the GTiff options with which halotile can write the format directly, or nothing if
    // `options` rule that out.
    std::optional<CreationOptions> (*as_tiff)(const CreationOptions& options) = nullptr;
    // The remaining members apply when GDAL copies the output from a staging file.
    void (*add_defaults)(CreationOptions& options, const Target& target) = nullptr;
    bool (*is_lossy)(const CreationOptions& options) = nullptr;
    // Estimates the bytes of memory that the driver uses outside GDAL's cache.
    size_t (*copy_memory)(const Target& target, const CreationOptions& options) = nullptr;
    void (*prepare_description)(Description& description) = nullptr;
    // Has add_tags() write a profile that the driver rejects. Returns false if it does not fit.
    bool (*keep_profile)(const std::string& profile, Target& target) = nullptr;
    void (*after_copy)(void* dataset, const Target& target) = nullptr;
    // If this returns false, add_tags() stores everything, and GDAL is to write no .aux.xml.
    bool (*needs_sidecar)(const Target& target) = nullptr;
    // Encodes the pixels in GDAL's stead, into a file that GDAL has made with the right tags.
    // `can_refill` says whether it knows all the creation options.
    bool (*can_refill)(const CreationOptions& options) = nullptr;
    void (*refill)(const std::filesystem::path& path, const StagedPixels& pixels,
                   const Target& target) = nullptr;
    // Encodes a codestream on a GPU, which GDAL then wraps with the tags. `gpu_saving` returns the
    // seconds that this saves one core for each pixel, or 0 if it cannot be done.
    double (*gpu_saving)(const Target& target) = nullptr;
    void (*encode_on_gpu)(const std::filesystem::path& path, const StagedPixels& pixels,
                          const Target& target, int gpu) = nullptr;
    // Adds the tags that GDAL cannot write.
    void (*add_tags)(const File& file, const Target& target) = nullptr;
  };

  std::string driver;                   // GDAL's short name.
  std::vector<std::string> extensions;  // A batch treats files with these as images.
  bool kept_by_batch = false;           // A batch keeps this format for an input that has it.
  Reading reading;
  Holds holds;
  Writing writing;
};

// The default output format, which is also the format of staging files.
inline constexpr const char* kTiffDriver = "GTiff";
// The driver name of an image that is in memory.
inline constexpr const char* kMemoryDriver = "MEM";

// Returns the driver's entry, or an entry with default values if the table has none.
const Format& format_of(const std::string& driver);

// Returns the entry that lists `extension`, ignoring case, or null if there is none.
const Format* format_with_extension(const std::string& extension);

// Returns the entry that decodes a file without GDAL, or null if there is none. A local file is
// known by its contents, and any other must have the extension too.
const Format* camera_format_of(const std::string& source);

// The parts of the table. Each is defined in the .cpp file of the same name.
std::vector<Format> tiff_formats();
std::vector<Format> photo_formats();
std::vector<Format> camera_formats();
std::vector<Format> grid_formats();

// A Writing::copy_memory for a driver that holds only a few rows.
size_t memory_for_rows(const Target& target, const CreationOptions& options);

}  // namespace halotile
