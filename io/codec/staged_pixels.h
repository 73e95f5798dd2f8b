// The pixels of a finished staging file, for an encoder that works on parts of it in parallel.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "io/disk/file.h"
#include "io/tiff/tiff_file.h"

namespace halotile {

class StagedPixels {
 public:
  // The file is an uncompressed TIFF with interleaved bands. `memory` is for the parts that are
  // encoded at one time. `progress` is called with the fraction done, and may throw.
  StagedPixels(const std::filesystem::path& path, size_t memory,
               std::function<void(double)> progress, const std::string& label);

  Size size() const { return layout_.grid.area.size(); }
  int bands() const { return layout_.bands; }
  int64_t sample_bytes() const { return layout_.bits / 8; }
  int64_t pixel_bytes() const { return bands() * sample_bytes(); }
  int64_t row_bytes() const { return size().width * pixel_bytes(); }

  // Threads may call this concurrently.
  void read(const Rect& wanted, std::uint8_t* to) const;

  // Calls encode() for each cell of a grid of `part`s, on the threads of the caller's arena, and
  // write() with the results in order. An encoder may hold its part's bytes `copies` times.
  void encode_in_parts(Size part, int copies, const std::function<std::string(const Rect&)>& encode,
                       const std::function<void(const std::string&)>& write) const;

  void report_row(int64_t row) const {
    progress_(static_cast<double>(row) / static_cast<double>(size().height));
  }

 private:
  File file_;
  TiffLayout layout_;
  std::vector<std::uint64_t> offsets_;  // Of each block.
  size_t memory_;
  std::function<void(double)> progress_;
};

}  // namespace halotile
