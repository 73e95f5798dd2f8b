// The steps of one round of DCT denoising. It finds what to remove from each pixel, which is small
// and so keeps its digits. The transforms along rows are shared by the eight blocks that hold a
// row, in both directions, and only those down the columns are done for each block.
#pragma once

#include <cmath>

#include "kernels/denoise/dct.h"
#include "kernels/denoise/dct8.h"

namespace halotile::dct {

using dct8::kSide;
using dct8::Run;

// From a block's first pixel to its last.
inline constexpr int64_t kSpan = kSide - 1;

inline constexpr float kThreshold = 2.7F;

// Values are in units of the noise's deviation.
struct Round {
  Plane<const float> noisy;  // Covers `removed`, grown by the span, as does the next.
  Plane<const float> guide;  // Null in the first round.
  Plane<float> removed;
  std::array<float, kSide> profile;
  float* scratch;
};

// Nine lines of floats for each row of the image, or in a ring for eight rows at a time. A line has
// a value for each block, at its first column.
struct Lines {
  static constexpr int kEachRow = kSide + 1;
  float* data;
  int64_t pitch;
  int64_t left;
  int64_t top;
  int64_t mask;

  HALOTILE_PORTABLE float& at(int64_t line, int64_t x, int64_t y) const {
    return data[(((y - top) & mask) * kEachRow + line) * pitch + (x - left)];
  }
};

struct Buffers {
  Lines noisy;  // Each row's eight frequencies.
  Lines guide;
  Lines blocks;  // By block and frequency: what to remove from each row, and the noise let through.
  Lines sums;    // The weighted sums of what to remove, by frequency, and the sum of the weights.

  static constexpr int64_t floats(int64_t pitch, int64_t rows) {
    return int64_t{4} * Lines::kEachRow * pitch * rows;
  }
  static Buffers in(float* memory, int64_t pitch, int64_t rows, const Rect& area, int64_t mask) {
    const auto lines = [&](int index, int64_t top) {
      return Lines{memory + floats(pitch, rows) / 4 * index, pitch, area.x, top, mask};
    };
    return {lines(0, area.y), lines(1, area.y), lines(2, 0), lines(3, area.y)};
  }
};

struct TransformRow {
  Plane<const float> from;
  Lines to;

  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    Run run;
    HALOTILE_UNROLL
    for (int i = 0; i < kSide; ++i) run[i] = *from.at(x + i, y);
    dct8::forward(run);
    HALOTILE_UNROLL
    for (int j = 0; j < kSide; ++j) to.at(j, x, y) = run[j];
  }
};

struct ClearSums {
  Lines sums;

  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    HALOTILE_UNROLL
    for (int line = 0; line < Lines::kEachRow; ++line) sums.at(line, x, y) = 0;
  }
};

// The next two work on a stack of blocks that do not overlap, from row `top` down. Their loop's
// second index is eight times the block's place in the stack, plus a frequency along the rows.

template <bool kGuided>
struct ShrinkColumn {
  Buffers buffers;
  int64_t top;
  float profile[kSide];

  HALOTILE_PORTABLE void transform(const Lines& lines, int64_t x, int64_t index, Run& run) const {
    HALOTILE_UNROLL
    for (int i = 0; i < kSide; ++i) run[i] = lines.at(index & kSpan, x, top + (index & ~kSpan) + i);
    dct8::forward(run);
  }

  HALOTILE_PORTABLE void operator()(int64_t x, int64_t index) const {
    Run run;
    Run guide;
    transform(buffers.noisy, x, index, run);
    if constexpr (kGuided) transform(buffers.guide, x, index, guide);
    const float along = profile[index & kSpan];
    float passed = 0;
    HALOTILE_UNROLL
    for (int i = 0; i < kSide; ++i) {
      const float variance = along * profile[i];
      float cut = 0;
      if constexpr (kGuided) {
        cut = variance / (guide[i] * guide[i] + variance);
      } else {
        cut = run[i] * run[i] < kThreshold * kThreshold * variance ? 1 : 0;
      }
      if (i == 0)
        cut *= static_cast<float>(std::min<int64_t>(index & kSpan, 1));  // The mean stays.
      run[i] *= cut;
      passed += (1 - cut) * (1 - cut) * variance;
    }
    dct8::inverse(run);
    HALOTILE_UNROLL
    for (int i = 0; i < kSide; ++i) buffers.blocks.at(i, x, index) = run[i];
    buffers.blocks.at(kSide, x, index) = passed;
  }
};

struct AddColumn {
  Lines blocks;
  Lines sums;
  int64_t top;

  HALOTILE_PORTABLE void operator()(int64_t x, int64_t index) const {
    const int64_t block = index & ~kSpan;
    float passed = 0;
    HALOTILE_UNROLL
    for (int j = 0; j < kSide; ++j) passed += blocks.at(kSide, x, block + j);
    const float weight = 1 / passed;
    HALOTILE_UNROLL
    for (int i = 0; i < kSide; ++i) {
      sums.at(index & kSpan, x, top + block + i) += weight * blocks.at(i, x, index);
    }
    sums.at(kSide, x, top + index) += weight;
  }
};

struct RestoreRow {
  Lines sums;

  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    Run run;
    HALOTILE_UNROLL
    for (int j = 0; j < kSide; ++j) run[j] = sums.at(j, x, y);
    dct8::inverse(run);
    HALOTILE_UNROLL
    for (int i = 0; i < kSide; ++i) sums.at(i, x, y) = run[i];
  }
};

struct Average {
  Lines sums;
  Plane<float> removed;

  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    float sum = 0;
    float weight = 0;
    HALOTILE_UNROLL
    for (int i = 0; i < kSide; ++i) {
      sum += sums.at(i, x - i, y);
      weight += sums.at(kSide, x - i, y);
    }
    *removed.at(x, y) = sum / weight;
  }
};

// A schedule takes each row through these three in turn. Rectangles are of blocks' corners.
template <typename Loop>
struct RoundSteps {
  Loop loop;
  const Round& round;
  Buffers buffers;

  void begin_rows(const Rect& rows) const {
    loop(rows, TransformRow{round.noisy, buffers.noisy});
    if (round.guide) loop(rows, TransformRow{round.guide, buffers.guide});
    loop(rows, ClearSums{buffers.sums});
  }

  // `stack` is a whole number of blocks high.
  void filter_blocks(const Rect& stack) const {
    const Rect indices{stack.x, 0, stack.width, stack.height};
    const auto shrink = [&](auto step) {
      std::ranges::copy(round.profile, step.profile);
      loop(indices, step);
    };
    if (round.guide) {
      shrink(ShrinkColumn<true>{buffers, stack.y});
    } else {
      shrink(ShrinkColumn<false>{buffers, stack.y});
    }
    loop(indices, AddColumn{buffers.blocks, buffers.sums, stack.y});
  }

  void end_rows(const Rect& rows) const {
    loop(rows, RestoreRow{buffers.sums});
    loop(Rect::between(rows.x + kSpan, rows.y, rows.right(), rows.bottom()),
         Average{buffers.sums, round.removed});
  }
};

}  // namespace halotile::dct
