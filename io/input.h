// An image opened for reading: its pixels, what makes them valid, and its description.
#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "core/encoding.h"
#include "io/chunk_reader.h"
#include "io/description.h"

namespace halotile {

// Limits far above real use, which keep every count of bytes within 64 bits.
inline constexpr int64_t kMaxSide = 100'000'000;
inline constexpr int64_t kMaxPixels = 100'000'000'000'000;
inline constexpr int kMaxBands = 16'384;

struct InputOptions {
  std::vector<int> bands;            // Counted from 1. None means all.
  std::optional<PixelValue> nodata;  // Replaces the file's.
  bool all_valid = false;            // Ignores the file's nodata, masks and alpha.
  std::string mask;                  // A file whose zeros are invalid too.
};

// Pixels in their stored form. The first layer gives the planes of values. Any others are masks, of
// any type, with one plane or one a band: a pixel is valid where none of them is zero.
struct Layers {
  Encoding encoding;
  std::vector<std::shared_ptr<ChunkReader>> readers;
};

struct Input {
  std::string path;
  std::string driver;
  Size size;
  Layers layers;
  Description description;
  bool alpha_chosen = false;       // Alpha is among the chosen bands. It weights them either way.
  bool own_mask = false;           // The file itself has a mask.
  std::vector<std::string> files;  // All that it is read from, with sidecars and --mask.
  std::vector<std::string> notes;  // What the user should know about how it was read.

  // The files that verify() looks at, and whether their readers check their own checksums.
  std::vector<std::pair<std::string, bool>> to_verify;

  // Throws a JobError if `region` has damage that reading would not notice.
  void verify(const Rect& region, const std::stop_token& stop) const;
};

Input open_input(const std::string& path, const InputOptions& options);

// Reads all of an image, and returns what is wrong with it, if anything.
std::string find_damage(const std::string& path, const std::stop_token& stop);

Size read_size(const std::string& path);

// One item of a file's default metadata, or "".
std::string read_metadata_item(const std::string& path, const char* key);

}  // namespace halotile
