// Writes a TIFF with its blocks encoded in parallel. GDAL creates the file with all its tags and no
// pixels, and libtiff then appends the encoded blocks.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "core/pool.h"
#include "io/block_sink.h"
#include "io/description.h"
#include "io/file.h"
#include "io/tiff_options.h"

namespace halotile {

class TiffFile;

// Creates a TIFF that has its tags and no blocks. Errors name `label`.
void create_empty_tiff(const std::string& path, Size size, const Encoding& encoding,
                       const Description& description, CreationOptions options,
                       const std::string& label);

class TiffWriter final : public BlockSink {
 public:
  // For an image that holds `region` of the job's result.
  static BlockLayout layout_for(const Rect& region, const Encoding& encoding,
                                const TiffOptions& options);

  // `path` is an empty TIFF made with `options`. If `durable`, blocks start for the disk at once.
  TiffWriter(const std::filesystem::path& path, BlockLayout layout, TiffOptions options,
             bool durable, const std::string& label);
  ~TiffWriter() override;

  const BlockLayout& layout() const override { return layout_; }
  void encode(Block& block) override;
  void write(const Block& block) override;

  // Writes the table of blocks, once every block is written.
  void finish();

 private:
  struct Encoder;
  bool is_blank(const StoredTile& pixels) const;

  BlockLayout layout_;
  TiffOptions options_;
  bool durable_;
  File file_;
  std::unique_ptr<TiffFile> image_;
  std::unique_ptr<TiffFile> mask_;  // A second handle, since one is in one directory at a time.
  Pool<Encoder> encoders_;
  int64_t blocks_written_ = 0;
  size_t unsynced_bytes_ = 0;
};

}  // namespace halotile
