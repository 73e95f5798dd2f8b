#include "io/cog_writer.h"

#include <fcntl.h>
#include <tbb/parallel_for.h>
#include <tiff.h>

#include <cstring>

#include "core/bytes.h"
#include "core/error.h"
#include "io/gdal.h"
#include "io/tiff_directory.h"

namespace halotile {
namespace {

// A block has its size before it, and its last four bytes again after it.
constexpr size_t kFrameBytes = 4;

// By this GDAL knows the layout, and can fetch a block without reading the tables.
std::string cog_preamble(bool has_mask) {
  const std::string text = fmt::format(
      "LAYOUT=IFDS_BEFORE_DATA\nBLOCK_ORDER=ROW_MAJOR\nBLOCK_LEADER=SIZE_AS_UINT4\n"
      "BLOCK_TRAILER=LAST_4_BYTES_REPEATED\nKNOWN_INCOMPATIBLE_EDITION=NO\n {}",
      has_mask ? "MASK_INTERLEAVED_WITH_IMAGERY=YES\n" : "");
  return fmt::format("GDAL_STRUCTURAL_METADATA_SIZE={:06} bytes\n{}", text.size(), text);
}

// It keeps what says how pixels are stored, and nothing of what they mean.
TiffDirectory overview_of(TiffDirectory image, Size size, bool is_mask) {
  static constexpr std::array kKept = {
      TIFFTAG_BITSPERSAMPLE, TIFFTAG_COMPRESSION,  TIFFTAG_PHOTOMETRIC, TIFFTAG_SAMPLESPERPIXEL,
      TIFFTAG_PLANARCONFIG,  TIFFTAG_PREDICTOR,    TIFFTAG_TILEWIDTH,   TIFFTAG_TILELENGTH,
      TIFFTAG_EXTRASAMPLES,  TIFFTAG_SAMPLEFORMAT, TIFFTAG_GDAL_NODATA};
  const std::span<const int> kept = kKept;
  std::erase_if(image, [&](const auto& tag) { return std::ranges::count(kept, tag.first) == 0; });
  image[TIFFTAG_SUBFILETYPE] = TiffTag::of(FILETYPE_REDUCEDIMAGE | (is_mask ? FILETYPE_MASK : 0));
  image[TIFFTAG_IMAGEWIDTH] = TiffTag::of(size.width);
  image[TIFFTAG_IMAGELENGTH] = TiffTag::of(size.height);
  return image;
}

// The image is level 0. A part is the values or the mask.
class CogLayout {
 public:
  using Blocks = std::vector<std::array<Pyramid::Extent, 2>>;

  CogLayout(const File& staging, const Pyramid& pyramid)
      : directories_(TiffDirectories::of(staging)),
        parts_(directories_.all.size()),
        levels_{&image_} {
    for (size_t part = 0; part < parts_; ++part) {
      const auto offsets = directories_.all[part].at(TIFFTAG_TILEOFFSETS).numbers();
      const auto sizes = directories_.all[part].at(TIFFTAG_TILEBYTECOUNTS).numbers();
      image_.resize(offsets.size());
      for (size_t i = 0; i < offsets.size(); ++i) image_[i].at(part) = {offsets[i], sizes[i]};
      for (const Pyramid::Level& level : pyramid.levels()) {
        directories_.all.push_back(
            overview_of(directories_.all[part], level.grid.area.size(), part > 0));
      }
    }
    for (const Pyramid::Level& level : pyramid.levels()) levels_.push_back(&level.blocks);

    // The tables' size does not depend on what is in them.
    const auto place = [&] {
      place_blocks(0);
      place_blocks(head().size());
    };
    place();
    if (bytes_ <= UINT32_MAX || directories_.big) return;
    directories_.big = true;
    place();
  }

  std::string head() const { return directories_.serialised(cog_preamble(parts_ > 1)); }
  std::uint64_t bytes() const { return bytes_; }

  // Calls visit(level, part, extent) in the order of the file, from the smallest overview.
  template <typename Visit>
  void for_each(const Visit& visit) const {
    for (size_t level = levels_.size(); level-- > 0;) {
      for (const auto& block : *levels_[level]) {
        for (size_t part = 0; part < parts_; ++part) visit(level, part, block[part]);
      }
    }
  }

 private:
  void place_blocks(std::uint64_t start) {
    std::vector<std::vector<std::uint64_t>> offsets(directories_.all.size());
    auto sizes = offsets;
    bytes_ = start;
    for_each([&](size_t level, size_t part, const Pyramid::Extent& extent) {
      const size_t directory = level == 0 ? part : parts_ + part * (levels_.size() - 1) + level - 1;
      offsets[directory].push_back(bytes_ + kFrameBytes);
      sizes[directory].push_back(extent.size);
      bytes_ += extent.size + 2 * kFrameBytes;
    });
    for (size_t i = 0; i < offsets.size(); ++i) {
      directories_.all[i][TIFFTAG_TILEOFFSETS] = TiffTag::of(offsets[i], directories_.big);
      directories_.all[i][TIFFTAG_TILEBYTECOUNTS] = TiffTag::of(sizes[i], false);
    }
  }

  TiffDirectories directories_;
  size_t parts_;
  Blocks image_;
  std::vector<const Blocks*> levels_;
  std::uint64_t bytes_ = 0;
};

}  // namespace

// By a run that was stopped, or by another process.
void CogWriter::add_blocks_made_earlier(const std::string& label, const std::stop_token& stop) {
  const Encoding& encoding = layout().encoding;
  const Grid& grid = layout().grid;
  struct Reader {
    Dataset dataset;
    HostBuffer buffer;
  };
  Pool<Reader> readers([&] {
    return std::make_unique<Reader>(
        Reader{open_dataset(staging_), HostBuffer(encoding.bytes(grid.cell))});
  });
  tbb::parallel_for(int64_t{0}, grid.count(), [&](int64_t index) {
    if (!pyramid_.lacks(index)) return;
    throw_if_stopped(stop);
    const GdalScope gdal;
    const auto reader = readers.borrow();
    const StoredTile block{&encoding, reader->buffer.data(), grid.at(index)};
    const auto read = [&](GDALRasterBandH band, std::byte* into, PixelType type) {
      const auto [x, y, width, height] = block.rect.translated(-grid.area.x, -grid.area.y);
      const auto number = [](int64_t value) { return static_cast<int>(value); };
      const CPLErr status =
          GDALRasterIO(band, GF_Read, number(x), number(y), number(width), number(height), into,
                       number(width), number(height), gdal_type(type), 0, 0);
      gdal.check(label + ": cannot be written", status == CE_None);
    };
    GDALDatasetH dataset = reader->dataset.get();
    for (int plane = 0; plane < encoding.planes(); ++plane) {
      read(GDALGetRasterBand(dataset, plane + 1),
           block.values().at(plane, block.rect.x, block.rect.y), encoding.type);
    }
    if (encoding.masks > 0)
      read(GDALGetMaskBand(GDALGetRasterBand(dataset, 1)), block.masks().data, PixelType::uint8);
    GDALFlushCache(dataset);
    pyramid_.add(block);
  });
}

void CogWriter::finish(const std::filesystem::path& path, const std::string& label,
                       const std::stop_token& stop, const std::function<void(double)>& progress) {
  add_blocks_made_earlier(label, stop);
  pyramid_.finish(tiff_, [&] { throw_if_stopped(stop); });

  const File staging(staging_, O_RDONLY, label);
  const CogLayout cog(staging, pyramid_);
  const File file(path, O_WRONLY | O_CREAT | O_TRUNC, label);
  const std::string head = cog.head();
  file.write(0, head);

  // Small enough to stay in the cache between its reading and its writing.
  constexpr size_t kRunBytes = 512_KiB;
  const HostBuffer run(kRunBytes + layout().buffer_bytes + 2 * kFrameBytes);
  size_t filled = 0;
  std::uint64_t written = head.size();
  cog.for_each([&](size_t level, size_t /*part*/, const Pyramid::Extent& extent) {
    const std::span bytes(run.data() + filled + kFrameBytes, extent.size);
    level == 0 ? staging.read(extent.offset, bytes) : pyramid_.read(extent.offset, bytes);
    std::memcpy(bytes.data() - kFrameBytes, &extent.size, kFrameBytes);
    std::memcpy(bytes.data() + extent.size, bytes.data() + extent.size - kFrameBytes, kFrameBytes);
    filled += extent.size + 2 * kFrameBytes;
    if (filled < kRunBytes && written + filled < cog.bytes()) return;
    throw_if_stopped(stop);
    file.write(written, {run.data(), filled});
    if ((written + filled) / kWriteBehindBytes > written / kWriteBehindBytes) file.start_sync();
    written += std::exchange(filled, 0);
    progress(static_cast<double>(written) / static_cast<double>(cog.bytes()));
  });
  file.sync();
}

}  // namespace halotile
