#include "io/tiff/tiff_samples.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "io/codec/fast_shifts.h"

namespace halotile {
namespace {

static_assert(std::endian::native == std::endian::little);

// Calls visitor(T{}), where T is the unsigned type of `bytes` bytes. Predictors use its wrap-around
// arithmetic.
template <typename Visitor>
void visit_word(size_t bytes, const Visitor& visitor) {
  if (bytes == 1) visitor(std::uint8_t{});
  if (bytes == 2) visitor(std::uint16_t{});
  if (bytes == 4) visitor(std::uint32_t{});
  if (bytes == 8) visitor(std::uint64_t{});
}

// Calls body(step), passing a step of 1 as a compile-time constant so that the loops vectorise.
template <typename Body>
void with_step(int64_t step, const Body& body) {
  if (step == 1) {
    body(std::integral_constant<int64_t, 1>());
  } else {
    body(step);
  }
}

// The floating-point predictor stores a row as planes of bytes, the most significant first, and
// then takes each byte's difference from the one a pixel before it.
template <typename Word>
void undo_float_predictor(const SampleLayout& layout, std::uint8_t* row, Word* words) {
  const int64_t count = layout.width * layout.samples;
  const auto length = static_cast<int64_t>(layout.row_bytes());
  const int64_t step = layout.samples;
  for (int64_t sample = 0; sample < step; ++sample) {
    std::uint8_t sum = 0;
    for (int64_t i = sample; i < length; i += step) row[i] = sum += row[i];
  }
  for (int64_t i = 0; i < count; ++i) {
    Word word = 0;
    for (size_t byte = 0; byte < sizeof(Word); ++byte) word = (word << 8U) | row[byte * count + i];
    words[i] = word;
  }
}

template <typename Word>
void write_float_row(const SampleLayout& layout, const Word* values, int64_t count, int sample,
                     std::uint8_t* row) {
  with_step(layout.samples, [&](auto step) {
    std::uint8_t before = 0;
    for (size_t byte = 0; byte < sizeof(Word); ++byte) {
      const size_t shift = 8 * (sizeof(Word) - 1 - byte);
      const auto part = [=](int64_t i) { return static_cast<std::uint8_t>(values[i] >> shift); };
      std::uint8_t* __restrict to = row + byte * layout.width * step + sample;
      to[0] = part(0) - before;
      for (int64_t i = 1; i < count; ++i) to[i * step] = part(i) - part(i - 1);
      before = part(count - 1);
    }
  });
}

template <typename Word>
void write_row(const SampleLayout& layout, const Word* __restrict values, int64_t count,
               Word* __restrict to) {
  const Word differenced = layout.predictor == Predictor::horizontal ? ~Word{0} : 0;
  with_step(layout.samples, [&](auto step) {
    to[0] = values[0];
    for (int64_t i = 1; i < count; ++i) to[i * step] = values[i] - (values[i - 1] & differenced);
  });
}

template <typename Word>
void read_row(const SampleLayout& layout, const Word* __restrict from, int64_t count,
              Word* __restrict values) {
  with_step(layout.samples, [&](auto step) {
    if (layout.predictor == Predictor::horizontal) {
      Word sum = 0;
#pragma GCC unroll 8
      for (int64_t i = 0; i < count; ++i) values[i] = sum += from[i * step];
    } else {
      for (int64_t i = 0; i < count; ++i) values[i] = from[i * step];
    }
  });
}

// A colour photo's bands are moved together, which lets the loops vectorise.
bool is_plain_colour(const SampleLayout& layout) {
  return layout.samples == 3 && layout.sample_bytes == 1 && layout.predictor == Predictor::none;
}

void split_colours(const std::byte* __restrict from, int64_t count, std::byte* __restrict red,
                   std::byte* __restrict green, std::byte* __restrict blue) {
  for (int64_t i = 0; i < count; ++i) {
    red[i] = from[3 * i];
    green[i] = from[3 * i + 1];
    blue[i] = from[3 * i + 2];
  }
}

void join_colours(const std::byte* red, const std::byte* green, const std::byte* blue,
                  int64_t count, std::byte* __restrict to) {
  for (int64_t i = 0; i < count; ++i) {
    to[3 * i] = red[i];
    to[3 * i + 1] = green[i];
    to[3 * i + 2] = blue[i];
  }
}

}  // namespace

void read_samples(const SampleLayout& layout, std::span<std::byte> block, const Rect& rect,
                  std::span<const SampleRoute> routes, const RawPlanes& planes) {
  const size_t row_bytes = layout.row_bytes();
  if (is_plain_colour(layout) &&
      std::ranges::equal(routes, std::array{0, 1, 2}, {}, &SampleRoute::sample)) {
    return with_fast_shifts([&] {
      for (int64_t y = rect.y; y < rect.bottom(); ++y) {
        const auto band = [&](int sample) { return planes.at(routes[sample].plane, rect.x, y); };
        split_colours(&block[(y - rect.y) * row_bytes], rect.width, band(0), band(1), band(2));
      }
    });
  }
  visit_word(layout.sample_bytes, [&]<typename Word>(Word) {
    for (int64_t y = rect.y; y < rect.bottom(); ++y) {
      std::byte* row = block.data() + (y - rect.y) * row_bytes;
      auto* words = reinterpret_cast<Word*>(row);
      if (layout.predictor == Predictor::floating_point) {
        words = reinterpret_cast<Word*>(block.last(row_bytes).data());
        undo_float_predictor(layout, reinterpret_cast<std::uint8_t*>(row), words);
      } else if (layout.swapped) {
        for (size_t i = 0; i < row_bytes; i += sizeof(Word)) {
          std::reverse(row + i, row + i + sizeof(Word));
        }
      }
      for (const SampleRoute& route : routes) {
        read_row(layout, words + route.sample, rect.width,
                 planes.plane<Word>(route.plane).at(rect.x, y));
      }
    }
  });
}

void write_samples(const SampleLayout& layout, const RawPlanes& planes, int first_plane,
                   std::span<std::byte> block) {
  const Rect& rect = planes.rect;
  if (rect.area() * layout.samples * layout.sample_bytes != block.size()) {
    std::memset(block.data(), 0, block.size());
  }
  if (is_plain_colour(layout)) {
    return with_fast_shifts([&] {
      for (int64_t y = rect.y; y < rect.bottom(); ++y) {
        const auto band = [&](int sample) { return planes.at(first_plane + sample, rect.x, y); };
        join_colours(band(0), band(1), band(2), rect.width,
                     &block[(y - rect.y) * layout.row_bytes()]);
      }
    });
  }
  visit_word(layout.sample_bytes, [&]<typename Word>(Word) {
    for (int64_t y = rect.y; y < rect.bottom(); ++y) {
      std::byte* row = block.data() + (y - rect.y) * layout.row_bytes();
      for (int sample = 0; sample < layout.samples; ++sample) {
        const Word* values = planes.plane<Word>(first_plane + sample).at(rect.x, y);
        if (layout.predictor == Predictor::floating_point) {
          write_float_row(layout, values, rect.width, sample, reinterpret_cast<std::uint8_t*>(row));
        } else {
          write_row(layout, values, rect.width, reinterpret_cast<Word*>(row) + sample);
        }
      }
    }
  });
}

void write_bits(const RawPlanes& mask, int64_t width, std::span<std::byte> block) {
  std::memset(block.data(), 0, block.size());
  const Rect& rect = mask.rect;
  for (int64_t row = 0; row < rect.height; ++row) {
    const std::byte* from = mask.at(0, rect.x, rect.y + row);
    std::byte* to = block.data() + row * ceil_div(width, 8);
    for (int64_t x = 0; x < rect.width; ++x) to[x / 8] |= from[x] & (std::byte{0x80} >> (x % 8));
  }
}

}  // namespace halotile
