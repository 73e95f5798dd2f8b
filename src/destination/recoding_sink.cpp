#include "src/destination/recoding_sink.h"

#include <algorithm>

#include "io/read/flipped_reader.h"
#include "kernels/convert/convert.h"

namespace halotile {
namespace {

// There is a plane for alpha in any case.
size_t working_bytes(const Encoding& from, Size block) {
  return Planes<float>::padded_elements(block, from.bands() + 1) * sizeof(float);
}

void convert_colours(const ToSrgb& to_srgb, const Planes<float>& bands) {
  const Rect& rect = bands.rect();
  std::vector<ToSrgb::Pixel> row(rect.width);
  for (int64_t y = rect.y; y < rect.bottom(); ++y) {
    for (int band = 0; band < bands.count; ++band) {
      for (int64_t x = 0; x < rect.width; ++x) row[x][band] = *bands[band].at(rect.x + x, y);
    }
    to_srgb.convert(row);
    for (int64_t x = 0; x < rect.width; ++x) {
      bool is_whole = true;
      for (int band = 0; band < bands.count; ++band)
        is_whole &= is_valid(*bands[band].at(rect.x + x, y));
      for (int band = 0; band < 3; ++band)
        *bands[band].at(rect.x + x, y) = is_whole ? row[x][band] : kInvalid;
    }
  }
}

}  // namespace

BlockLayout RecodingSink::layout_for(const Target& target) {
  BlockLayout layout = target.blocks;
  if (!target.recoding) return layout;
  const Size block = layout.grid.cell;
  layout.encoding = target.recoding->from;
  layout.buffer_bytes = std::max(layout.buffer_bytes, layout.encoding.bytes(block));
  layout.thread_bytes +=
      working_bytes(layout.encoding, block) + block.width * sizeof(ToSrgb::Pixel);
  return layout;
}

void RecodingSink::encode(Block& block) {
  const Encoding& from = recoding_.from;
  const Rect& rect = block.pixels.rect;
  const HostBuffer memory(working_bytes(from, rect.size()));
  const auto bands =
      Planes<float>::padded(reinterpret_cast<float*>(memory.data()), rect, from.bands());
  const Plane<float> alpha = from.alpha ? bands[bands.count] : Plane<float>{};
  const Encoding plain = Encoding::working(from.bands(), from.alpha.has_value());
  unpack({&plain, block.pixels.data, rect}, bands, alpha, Queue{});

  if (recoding_.to_srgb) convert_colours(*recoding_.to_srgb, bands);
  const auto count = static_cast<int>(recoding_.gains.size());
  for (int band = 0; band < count; ++band) {
    for (float& value : std::span(bands[band].data, bands.spacing)) value *= recoding_.gains[band];
  }
  block.pixels.encoding = &output_.layout().encoding;
  pack(bands.part(0, count).view(), alpha.view(), block.pixels, Queue{});
  flip_bits(block.pixels.values(), recoding_.flipped);
  output_.encode(block);
}

}  // namespace halotile
