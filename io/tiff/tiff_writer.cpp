#include "io/tiff/tiff_writer.h"

#include <cpl_conv.h>
#include <fcntl.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/bytes.h"
#include "core/error.h"
#include "io/gdal/gdal.h"
#include "io/tiff/tiff_file.h"

namespace halotile {
namespace {

// The size of the write-behind ring buffer, of which a quarter is written at a time. On an H100's
// host, smaller writes leave the disk idle.
constexpr size_t kRingBytes = 64_MiB;

size_t value_bytes(const Encoding& encoding, Size block) {
  return block.area() * encoding.planes() * size_of(encoding.type);
}

size_t mask_bytes(const Encoding& encoding, Size block) {
  return encoding.masks > 0 ? ceil_div(block.width, 8) * block.height : 0;
}

int64_t start_of(const Receipt& receipt) {
  return receipt.place[0] - std::reduce(receipt.place.begin() + 1, receipt.place.end());
}

// With AREA_OR_POINT=Point, a TIFF's tie points count from the centre of the first pixel. GDAL 3.6
// shifts them the wrong way in a new file, so this function shifts them and tells GDAL not to.
Description with_tie_points(Description description, GdalScope& gdal) {
  constexpr const char* kLeaveAlone = "GTIFF_POINT_GEO_IGNORE";
  if (description.geotransform || description.control_points.empty() ||
      !EQUAL(description.item("AREA_OR_POINT").c_str(), "Point") ||
      CPLTestBool(CPLGetConfigOption(kLeaveAlone, "NO"))) {
    return description;
  }
  gdal.set(kLeaveAlone, "YES");
  for (ControlPoint& point : description.control_points) {
    point.column -= 0.5;
    point.row -= 0.5;
  }
  return description;
}

}  // namespace

void create_empty_tiff(const std::string& path, Size size, const Encoding& encoding,
                       const Description& description, CreationOptions options,
                       const std::string& label) {
  GdalScope gdal;
  options["SPARSE_OK"] = "TRUE";  // Else GDAL would fill the file with blank blocks.
  CPLStringList list = to_list(as_pairs(options));
  Dataset dataset(GDALCreate(GDALGetDriverByName("GTiff"), path.c_str(),
                             static_cast<int>(size.width), static_cast<int>(size.height),
                             encoding.planes(), gdal_type(encoding.type), list.List()));
  gdal.check(label + ": cannot be written", dataset != nullptr);
  write_description(with_tie_points(description, gdal), dataset.get());
  if (const std::optional<PixelValue> nodata = encoding.nodata[0]; nodata && !encoding.untagged) {
    for (int plane = 1; plane <= encoding.planes(); ++plane) {
      set_nodata(GDALGetRasterBand(dataset.get(), plane), *nodata);
    }
  }
  if (encoding.masks > 0) GDALCreateDatasetMaskBand(dataset.get(), GMF_PER_DATASET);
  dataset.reset();  // GDAL reports a failed write only when the dataset is closed.
  gdal.check(label + ": cannot be written");
}

struct TiffWriter::Encoder {
  HostBuffer rows;
  std::unique_ptr<Compressor> values;
  std::unique_ptr<Compressor> mask;
};

BlockLayout TiffWriter::layout_for(const Rect& region, const Encoding& encoding,
                                   const TiffOptions& options) {
  const Grid grid{region, options.block};
  const size_t parts = options.planar ? encoding.planes() : 1;
  const size_t values = value_bytes(encoding, grid.cell);
  const size_t mask = mask_bytes(encoding, grid.cell);
  const size_t encoded = parts * compressed_bound(options.codec, values / parts) +
                         (mask > 0 ? compressed_bound(Codec::deflate, mask) : 0);
  constexpr size_t kTableEntryBytes = 48;  // libtiff's table, and its copies while it is written.
  return {.grid = grid,
          .encoding = encoding,
          .buffer_bytes = std::max(encoding.bytes(grid.cell), encoded),
          .thread_bytes =
              values + mask + Compressor::memory(options.codec, options.level, values / parts),
          .fixed_bytes = grid.count() * (parts + encoding.masks) * kTableEntryBytes,
          .ring_bytes = encoding.bytes(region.size()) > TiffAppender::kCachedBytes ? kRingBytes : 0,
          .best_by_rows = options.framed};
}

void TiffWriter::take_up(const std::filesystem::path& empty, const std::filesystem::path& path,
                         Receipts& kept, const std::string& label) {
  std::error_code missing;
  const auto left = static_cast<int64_t>(std::filesystem::file_size(path, missing));
  const auto tags = static_cast<int64_t>(std::filesystem::file_size(empty));
  int64_t end = tags;
  std::optional<File> earlier;
  if (!kept.empty() && !missing) earlier.emplace(path, O_RDONLY, label);
  size_t sound = 0;
  for (; earlier && sound < kept.size(); ++sound) {
    Receipt& receipt = kept[sound];
    if (receipt.place.empty() || start_of(receipt) != end || receipt.place[0] > left) break;
    const std::uint32_t checksum = checksum_of(*earlier, end, receipt.place[0] - end);
    if (receipt.checksum.value_or(checksum) != checksum) break;
    receipt.checksum = checksum;
    end = receipt.place[0];
  }
  kept.resize(sound);

  // A second hard link means that the file was committed, and must no longer be changed.
  if (kept.empty() || std::filesystem::hard_link_count(path) > 1) {
    kept.clear();
    rename_file(empty, path, label);
    return;
  }
  const File from(empty, O_RDONLY, label);
  const File to(path, O_WRONLY, label);
  std::vector<std::byte> buffer(1_MiB);
  for (int64_t at = 0; at < tags; at += std::ssize(buffer)) {
    buffer.resize(std::min(std::ssize(buffer), tags - at));
    from.read(at, buffer);
    to.write(at, buffer);
  }
  to.resize(end);
  std::filesystem::remove(empty);
}

TiffWriter::TiffWriter(const std::filesystem::path& path, BlockLayout layout, TiffOptions options,
                       bool durable, size_t ring_bytes, const Receipts& kept,
                       const std::string& label)
    : layout_(std::move(layout)),
      options_(std::move(options)),
      durable_(durable),
      appender_(path, label),
      image_(TiffFile::on_appender(appender_, 0, label)),
      encoders_([this] {
        const Encoding& encoding = layout_.encoding;
        const Size block = layout_.grid.cell;
        return std::make_unique<Encoder>(
            Encoder{HostBuffer(value_bytes(encoding, block) + mask_bytes(encoding, block)),
                    Compressor::make(options_.codec, options_.level),
                    mask_ ? Compressor::make(Codec::deflate, std::nullopt) : nullptr});
      }) {
  const TiffLayout& made = image_->layout();
  ensure(made.grid.cell == options_.block && made.codec == options_.codec && !made.swapped &&
             made.predictor == options_.predictor &&
             made.block_planes() == (options_.planar ? layout_.encoding.planes() : 1),
         "GDAL lays a TIFF out as asked");
  if (layout_.encoding.masks > 0) {
    mask_ = TiffFile::on_appender(appender_, 1, label);
    const TiffLayout& mask = mask_->layout();
    ensure(mask.grid.cell == options_.block && mask.codec == Codec::deflate && mask.bits == 1 &&
               mask.predictor == Predictor::none,
           "GDAL makes a mask of deflated bits, in the image's blocks");
  }

  blocks_.offset = kept.empty() ? appender_.end() : start_of(kept.front());
  if (!kept.empty()) replay(kept);
  if (durable_ && ring_bytes > 0) appender_.stream(ring_bytes);
}

// Rebuilds libtiff's table of blocks by a dry run of writing the kept blocks.
void TiffWriter::replay(const Receipts& kept) {
  const HostBuffer unread(layout_.buffer_bytes);
  appender_.mime(start_of(kept.front()), [&] {
    for (const auto& [cell, place, checksum] : kept) {
      blocks_.extend(place[0] - blocks_.offset - blocks_.count, checksum.value());
      for (int part = 0; part + 1 < std::ssize(place); ++part) {
        write_part(cell, part,
                   {unread.data(), static_cast<size_t>(place[part + 1] - frames_bytes())});
      }
    }
  });
  blocks_written_ = std::ssize(kept);
  ensure(appender_.end() == appender_.file().size(), "libtiff appends blocks and nothing else");
}

TiffWriter::~TiffWriter() = default;

// Returns whether the block can be omitted, because a missing block reads back as the same pixels.
bool TiffWriter::is_blank(const StoredTile& pixels) const {
  const Encoding& encoding = layout_.encoding;
  const PixelValue blank = encoding.nodata[0].value_or(0);
  const RawPlanes masks = pixels.masks();
  return std::ranges::all_of(std::span(masks.data, masks.bytes()),
                             [](std::byte mask) { return mask == std::byte{0}; }) &&
         visit_type(encoding.type, [&]<typename T>(T) {
           const std::span all(pixels.values().plane<T>(0).data,
                               pixels.rect.area() * encoding.planes());
           return std::ranges::all_of(all, [nodata = static_cast<T>(blank)](T value) {
             return value == nodata || (std::isnan(value) && std::isnan(nodata));
           });
         });
}

void TiffWriter::encode(Block& block) {
  block.parts.clear();
  block.checksum = 0;
  if (options_.sparse && is_blank(block.pixels)) return;

  const auto encoder = encoders_.borrow();
  const TiffLayout& tiff = image_->layout();
  const SampleLayout samples = tiff.samples();
  // A tile is always whole, but the last strip has only the rows that are left.
  const Size size{tiff.grid.cell.width,
                  tiff.tiled ? tiff.grid.cell.height : block.pixels.rect.height};
  const size_t part_bytes = samples.row_bytes() * size.height;
  const int parts = tiff.block_planes();
  const auto rows = [&](int part) {
    return std::span(encoder->rows.data() + part * part_bytes,
                     part < parts ? part_bytes : mask_bytes(layout_.encoding, size));
  };
  for (int part = 0; part < parts; ++part) {
    write_samples(samples, block.pixels.values(), part, rows(part));
  }
  if (mask_) write_bits(block.pixels.masks(), size.width, rows(parts));

  // The pixels are all in `rows` now, so their buffer is free to take the result.
  std::span room(block.buffer.data(), block.buffer.size());
  for (int part = 0; part < parts + (mask_ ? 1 : 0); ++part) {
    Compressor& compressor = part < parts ? *encoder->values : *encoder->mask;
    block.parts.emplace_back(compressor.compress(rows(part), room));
    room = room.subspan(block.parts.back().size());
  }
  for (const auto& bytes : block.parts) {
    const auto length = static_cast<std::uint32_t>(bytes.size());
    const size_t frame = options_.framed ? kFrameBytes : 0;
    block.checksum = checksum_of(std::as_bytes(std::span(&length, 1)).first(frame), block.checksum);
    block.checksum = checksum_of(bytes.last(frame), checksum_of(bytes, block.checksum));
  }
}

void TiffWriter::write_part(int64_t cell, int part, std::span<const std::byte> bytes) {
  const int planes = image_->layout().block_planes();
  const auto size = static_cast<std::uint32_t>(bytes.size());
  if (options_.framed) appender_.append(std::as_bytes(std::span(&size, 1)));
  (part < planes ? image_ : mask_)->write_block(cell, part % planes, bytes);
  if (options_.framed) appender_.append(bytes.last(kFrameBytes));
}

void TiffWriter::write(const Block& block) {
  const int64_t cell = layout_.grid.index_of(block.pixels.rect);
  const std::uint64_t before = appender_.cached_end();
  for (int part = 0; part < std::ssize(block.parts); ++part) {
    write_part(cell, part, block.parts[part]);
  }
  ++blocks_written_;
  blocks_.extend(appender_.end() - blocks_.offset - blocks_.count, block.checksum);
  if (durable_ && appender_.cached_end() / kWriteBehindBytes > before / kWriteBehindBytes) {
    appender_.file().start_sync();
  }
}

std::vector<int64_t> TiffWriter::place_of(const Block& block) const {
  std::vector<int64_t> place = {static_cast<int64_t>(appender_.end())};
  for (const auto& part : block.parts) place.push_back(std::ssize(part) + frames_bytes());
  return place;
}

// Releasing the synced pages lets later blocks reuse them, rather than evict the input from the
// page cache. A small file stays cached for its next reader, and so does a file that will be
// copied.
void TiffWriter::sync() {
  appender_.sync();
  const File& file = appender_.file();
  if (durable_ && !options_.framed && file.size() > TiffAppender::kCachedBytes) file.uncache();
}

void TiffWriter::finish() {
  ensure(blocks_written_ == layout_.grid.count(), "every block is written once");
  appender_.settle();
  image_->flush();
  if (mask_) mask_->flush();
  // A write error is reported to the descriptors that were open when it happened.
  if (durable_) appender_.sync();
}

}  // namespace halotile
