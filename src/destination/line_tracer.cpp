#include "src/destination/line_tracer.h"

#include <bit>

namespace halotile {

LineTracer::LineTracer(const Grid& blocks, Load load, Take take)
    : blocks_(blocks),
      columns_(blocks.columns()),
      load_(std::move(load)),
      take_(std::move(take)),
      cache_(kCachedSide * kCachedSide) {}

LineTracer::Pixel LineTracer::beside(Pixel pixel, unsigned direction) {
  static constexpr std::array<Pixel, 8> kSteps = {
      {{0, 1}, {1, 1}, {1, 0}, {1, -1}, {0, -1}, {-1, -1}, {-1, 0}, {-1, 1}}};
  return {pixel.y + kSteps[direction].y, pixel.x + kSteps[direction].x};
}

size_t LineTracer::index_of(Pixel pixel) {
  return pixel.y % SparseBlock::kSide * SparseBlock::kSide + pixel.x % SparseBlock::kSide;
}

const SparseBlock& LineTracer::block_of(Pixel pixel) {
  const int64_t row = pixel.y / SparseBlock::kSide;
  const int64_t column = pixel.x / SparseBlock::kSide;
  Cached& cached = cache_[row % kCachedSide * kCachedSide + column % kCachedSide];
  const int64_t index = row * columns_ + column;
  if (cached.index != index) load_(index, cached.block);
  cached.index = index;
  return cached.block;
}

unsigned LineTracer::joins_of(Pixel pixel) {
  unsigned marked = 0;
  const Rect area = Rect::of(blocks_.area.size());
  for (unsigned direction = 0; direction < 8; ++direction) {
    const Pixel other = beside(pixel, direction);
    if (area.contains(other.x, other.y) && block_of(other).has(index_of(other)))
      marked |= 1U << direction;
  }
  const auto straight = static_cast<std::uint8_t>(marked & 0b0101'0101U);
  const unsigned linked = unsigned{std::rotl(straight, 1)} | std::rotr(straight, 1);
  return marked & ~linked;
}

// Moves to the next pixel. At a node, returns false and faces back.
bool LineTracer::advance(Heading& heading) {
  heading = {beside(heading.at, heading.direction), (heading.direction + 4) % 8};
  const unsigned joins = joins_of(heading.at);
  if (std::popcount(joins) != 2) return false;
  heading.direction = std::countr_zero(joins & ~(1U << heading.direction));
  return true;
}

// Walking both ways in turn stops at the nearest earlier pixel, so a long line is not walked from
// each of its bends.
bool LineTracer::begins_ring(Pixel pixel, unsigned joins) {
  std::array<Heading, 2> walks = {{{pixel, static_cast<unsigned>(std::countr_zero(joins))},
                                   {pixel, static_cast<unsigned>(std::bit_width(joins)) - 1}}};
  if (beside(pixel, walks[1].direction) < pixel) return false;
  for (;;) {
    for (Heading& walk : walks) {
      if (!advance(walk) || walk.at < pixel) return false;
      if (walks[0].at == walks[1].at) return true;
    }
  }
}

void LineTracer::add_vertex(Pixel pixel, double shift) {
  line_.vertices.push_back({static_cast<double>(blocks_.area.x + pixel.x) + 0.5 + shift,
                            static_cast<double>(blocks_.area.y + pixel.y) + 0.5});
}

void LineTracer::add_pixel(Pixel pixel) {
  ++line_.pixels;
  line_.strength += block_of(pixel).value(index_of(pixel));
}

void LineTracer::begin_line(Pixel pixel) {
  line_.vertices.clear();
  line_.pixels = 0;
  line_.strength = 0;
  add_pixel(pixel);
}

void LineTracer::end_line() {
  line_.strength /= static_cast<double>(line_.pixels);
  take_(line_);
}

void LineTracer::follow(Heading heading) {
  const Pixel first = heading.at;
  begin_line(first);
  add_vertex(first);
  for (bool goes_on = true; goes_on;) {
    const unsigned direction = heading.direction;
    goes_on = advance(heading) && heading.at != first;
    if (heading.at != first) add_pixel(heading.at);
    if (!goes_on || heading.direction != direction) add_vertex(heading.at);
    if (goes_on && line_.vertices.size() == kMostVertices) {
      end_line();
      begin_line(heading.at);
      add_vertex(heading.at);
    }
  }
  end_line();
}

void LineTracer::trace_from(Pixel pixel) {
  const unsigned joins = joins_of(pixel);
  if (joins == 0) {  // A valid line needs two different vertices.
    begin_line(pixel);
    add_vertex(pixel, -0.25);
    add_vertex(pixel, 0.25);
    end_line();
  } else if (std::popcount(joins) == 2) {
    if (begins_ring(pixel, joins)) follow({pixel, static_cast<unsigned>(std::countr_zero(joins))});
  } else {
    for (unsigned rest = joins; rest != 0; rest &= rest - 1) {
      const Heading start{pixel, static_cast<unsigned>(std::countr_zero(rest))};
      Heading end = start;
      while (advance(end)) {
      }
      if (start < end) follow(start);
    }
  }
}

void LineTracer::trace(int64_t block) {
  const Pixel corner{block / columns_ * SparseBlock::kSide, block % columns_ * SparseBlock::kSide};
  for (const std::uint32_t index : block_of(corner).indices())
    trace_from({corner.y + index / SparseBlock::kSide, corner.x + index % SparseBlock::kSide});
}

}  // namespace halotile
