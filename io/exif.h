// A photo's EXIF tags, carried between JPEG, PNG and TIFF. GDAL reads them only as text, and would
// write them back rounded or not at all.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace halotile {

class Exif {
 public:
  // Returns up to `count` bytes from `offset`.
  using Reader = std::function<std::string(std::uint64_t offset, std::size_t count)>;

  // From the TIFF structure that a JPEG or PNG embeds. Whatever is malformed is left out.
  static Exif from_blob(const std::string& blob);
  // From the TIFF file that `read` reads, whose image is described at `directory`.
  static Exif from_tiff(const Reader& read, std::uint64_t directory);

  // Whether there is anything that GDAL's own metadata would not carry.
  bool empty() const;
  // 1 if the pixels are stored the way up that they are shown.
  int orientation() const;

  // Forgets the thumbnail and the maker's notes, which may show what has been cut from the image.
  void forget_previews() { blob_.clear(); }

  std::string to_blob() const;
  // Adds the tags to the first image of a finished TIFF. Errors name `label`.
  void add_to_tiff(const std::filesystem::path& path, const std::string& label) const;

  struct Entry {
    std::uint16_t tag = 0;
    std::uint16_t type = 0;
    std::uint64_t count = 0;
    std::string bytes;  // Little-endian.
  };
  using Directory = std::vector<Entry>;

 private:
  std::string blob_;  // As it was found. Maker's notes hold offsets, and survive only in this.
  Directory image_;
  Directory camera_;
  Directory gps_;
};

}  // namespace halotile
