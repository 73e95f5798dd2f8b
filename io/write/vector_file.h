// Writes a file of points or lines through OGR, one at a time, as the result of a work folder.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "io/disk/work_folder.h"
#include "io/write/target.h"

namespace halotile {

enum class Geometry : std::uint8_t { points, lines };

// The validated settings of a vector output, as Target is for an image.
struct VectorTarget {
  Geometry geometry = Geometry::points;
  std::filesystem::path path;
  std::string driver;
  std::string layer;
  CreationOptions options;  // Layer creation options.
  Description description;
  Warnings notes;
};

// Upper bounds, in bytes, on the memory for writing any number of features, and on the disk space
// for each point.
inline constexpr size_t kVectorFileMemory = size_t{48} << 20U;
inline constexpr size_t kBytesPerPoint = 320;

// Returns the driver called `name` or, if `name` is empty, the driver for the extension of `path`.
// Throws a UsageError if that is not a supported format for the geometry.
std::string choose_vector_driver(Geometry geometry, const std::filesystem::path& path,
                                 const std::string& name);

// Returns whether `path` or the format's `name` asks for lines, where an image would do too. A
// GeoPackage can hold both, and holds the image if its format is named.
bool asks_for_lines(const std::filesystem::path& path, const std::string& name);

// Returns the usual extension of the driver's files. An empty name selects the default format.
std::string vector_extension(const std::string& driver);

// Returns whether the driver's files have no metadata in which to store a job's record.
bool drops_metadata(const std::string& driver);

// Chooses and validates the output's settings without writing anything. Throws as choose_target()
// does.
VectorTarget choose_vector_target(Geometry geometry, const std::string& path,
                                  const OutputOptions& options, const Input& input,
                                  const std::string& layer);

class VectorFile {
 public:
  // `key` and `value` are stored in the layer's metadata, if the format has any.
  VectorFile(VectorTarget target, const WorkFolder& folder, const std::string& key,
             const std::string& value);
  ~VectorFile();
  VectorFile(const VectorFile&) = delete;
  VectorFile& operator=(const VectorFile&) = delete;

  // Every call must come from the thread that created the file. A point is a pixel's centre. A
  // line's vertices are columns and rows, where (0, 0) is the outer corner of the first pixel.
  void add_point(int64_t column, int64_t row, double response);
  void add_line(std::span<const std::array<double, 2>> vertices, int64_t pixels, double strength);
  void finish();

 private:
  struct Writer;
  std::unique_ptr<Writer> writer_;
};

// Returns the metadata item `key` of a vector file, or nothing if the file is not a GeoPackage or
// GeoJSON with a layer.
std::optional<std::string> read_vector_file_item(const std::string& path, const std::string& key);

}  // namespace halotile
