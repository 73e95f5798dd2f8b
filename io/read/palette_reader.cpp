#include "io/read/palette_reader.h"

#include <algorithm>
#include <cmath>

#include <tiff.h>
#include "core/host_buffer.h"
#include "core/pool.h"
#include "io/tiff/tiff_directory.h"
#include "io/tiff/tiff_file.h"

namespace halotile {
namespace {

class PaletteReader final : public ChunkReader {
 public:
  PaletteReader(std::unique_ptr<ChunkReader> indices, Palette palette)
      : indices_(std::move(indices)), palette_(std::move(palette)), buffers_([this] {
          return std::make_unique<HostBuffer>(indices_->layout().chunk_bytes());
        }) {}

  ChunkLayout layout() const override {
    ChunkLayout layout = indices_->layout();
    layout.thread_bytes += layout.chunk_bytes();
    layout.type = PixelType::uint8;
    layout.planes = static_cast<int>(palette_.channels.size());
    return layout;
  }

  void read(const RawPlanes& chunk) override {
    const auto buffer = buffers_.borrow();
    const RawPlanes indices{buffer->data(), chunk.rect, PixelType::uint16,
                            palette_.opaque > 0 ? 2 : 1};
    indices_->read(indices);
    const std::span all(indices.plane<std::uint16_t>(0).data, chunk.rect.area());
    for (int plane = 0; plane < chunk.count; ++plane) {
      const std::vector<std::uint8_t>& values = palette_.channels[plane].values;
      std::ranges::transform(all, chunk.plane<std::uint8_t>(plane).data,
                             [&](std::uint16_t index) { return values[index]; });
      if (indices.count == 1 || palette_.channels[plane].colour != GCI_AlphaBand) continue;
      std::uint8_t* alpha = chunk.plane<std::uint8_t>(plane).data;
      for (const std::uint16_t own : std::span(indices.plane<std::uint16_t>(1).data, all.size())) {
        const float share = std::min(static_cast<float>(own) / palette_.opaque, 1.0F);
        // Round up, so that a barely visible pixel stays valid.
        *alpha = static_cast<std::uint8_t>(std::ceil(static_cast<float>(*alpha) * share - 1e-3F));
        ++alpha;
      }
    }
  }

  void release() override {
    indices_->release();
    buffers_.clear();
  }

 private:
  std::unique_ptr<ChunkReader> indices_;
  Palette palette_;
  Pool<HostBuffer> buffers_;
};

// A TIFF's palette has 16 bits. Many writers leave the low byte zero, and GDAL then rounds down.
void take_high_bytes(GDALRasterBandH band,
                     const std::array<std::vector<std::uint8_t>*, 3>& channels) {
  const auto tiff = TiffFile::behind(band);
  if (!tiff) return;
  const VsiFile file(tiff->name());
  const TiffFlavour flavour{tiff->layout().swapped, tiff->layout().big};
  const std::string map =
      flavour.stored_bytes(reader_of(file), tiff->directory_offset(), TIFFTAG_COLORMAP, 6 << 16);
  const size_t high = flavour.swapped ? 0 : 1;
  for (size_t at = 1 - high; at < map.size(); at += 2) {
    if (map[at] != 0) return;
  }
  const size_t count = map.size() / 6;
  for (size_t i = 0; i < 3 * count; ++i) channels.at(i / count)->at(i % count) = map[2 * i + high];
}

}  // namespace

void Palette::add_alpha_band(float its_opaque) {
  opaque = its_opaque;
  if (channels.back().colour == GCI_AlphaBand) return;
  channels.push_back({GCI_AlphaBand, std::vector<std::uint8_t>(channels[0].values.size(), 255)});
}

bool has_true_palette(GDALRasterBandH band) {
  GDALColorTableH table = GDALGetRasterColorTable(band);
  if (table == nullptr || GDALGetRasterColorInterpretation(band) != GCI_PaletteIndex) return false;
  for (int i = 0; i < std::min(GDALGetColorEntryCount(table), 256); ++i) {
    const GDALColorEntry& entry = *GDALGetColorEntry(table, i);
    if (entry.c1 != i || entry.c2 != i || entry.c3 != i) return true;
  }
  return false;
}

std::optional<Palette> palette_of(GDALRasterBandH band, std::optional<PixelValue> transparent) {
  GDALColorTableH table = GDALGetRasterColorTable(band);
  // GDAL shows min-is-white as a table, although a file that it wrote may call the band grey.
  const bool is_inverted =
      item_of(GDALGetBandDataset(band), "MINISWHITE", "IMAGE_STRUCTURE") == "YES";
  const bool indexed = table != nullptr && GDALGetPaletteInterpretation(table) == GPI_RGB &&
                       (is_inverted || GDALGetRasterColorInterpretation(band) == GCI_PaletteIndex);
  if (!indexed && item_of(band, "NBITS", "IMAGE_STRUCTURE") != "1") return std::nullopt;

  // An index beyond the table is opaque black.
  constexpr int kIndices = 1 << 16;
  std::vector<std::uint8_t> red(kIndices);
  std::vector<std::uint8_t> green(kIndices);
  std::vector<std::uint8_t> blue(kIndices);
  std::vector<std::uint8_t> alpha(kIndices, 255);
  if (indexed) {
    // GDAL makes the entry of the file's nodata index transparent. That is undone here, since the
    // caller may have overridden the nodata value.
    const std::optional<PixelValue> tagged = nodata_of(band);
    for (int i = 0; i < std::min(GDALGetColorEntryCount(table), kIndices); ++i) {
      const GDALColorEntry& entry = *GDALGetColorEntry(table, i);
      red[i] = entry.c1;
      green[i] = entry.c2;
      blue[i] = entry.c3;
      alpha[i] = tagged == i ? 255 : entry.c4;
    }
    take_high_bytes(band, {&red, &green, &blue});
  } else {
    red[1] = green[1] = blue[1] = 255;
  }
  if (const auto index = transparent ? as_stored(PixelType::uint16, *transparent) : std::nullopt) {
    alpha[static_cast<size_t>(*index)] = 0;
  }

  Palette palette;
  if (red == green && red == blue) {
    palette.channels = {{GCI_GrayIndex, red}};
  } else {
    palette.channels = {{GCI_RedBand, red}, {GCI_GreenBand, green}, {GCI_BlueBand, blue}};
  }
  if (std::ranges::min(alpha) < 255) palette.channels.push_back({GCI_AlphaBand, alpha});
  return palette;
}

std::unique_ptr<ChunkReader> make_palette_reader(std::unique_ptr<ChunkReader> indices,
                                                 Palette palette) {
  return std::make_unique<PaletteReader>(std::move(indices), std::move(palette));
}

}  // namespace halotile
