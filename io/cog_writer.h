// Writes a cloud-optimised GeoTIFF, and encodes each block once. Its overviews must come before the
// image, and their size is known only at the end, so the image's blocks wait in an ordinary TIFF
// and are then copied as they are.
#pragma once

#include <stop_token>

#include "io/pyramid.h"
#include "io/tiff_writer.h"

namespace halotile {

class CogWriter final : public BlockSink {
 public:
  // `tiff` writes the file `staging`, and outlives this.
  CogWriter(TiffWriter& tiff, std::filesystem::path staging)
      : tiff_(tiff), staging_(std::move(staging)), pyramid_(tiff.layout(), folder_of(staging_)) {}

  const BlockLayout& layout() const override { return tiff_.layout(); }
  void encode(Block& block) override {
    pyramid_.add(block.pixels);
    tiff_.encode(block);
  }
  void write(const Block& block) override { tiff_.write(block); }
  std::vector<int64_t> place_of(const Block& block) const override { return tiff_.place_of(block); }
  void sync() override { tiff_.sync(); }

  // Once `tiff` has finished. Errors name `label`.
  void finish(const std::filesystem::path& path, const std::string& label,
              const std::stop_token& stop, const std::function<void(double)>& progress);

 private:
  void add_blocks_made_earlier(const std::string& label, const std::stop_token& stop);

  TiffWriter& tiff_;
  std::filesystem::path staging_;
  Pyramid pyramid_;
};

}  // namespace halotile
