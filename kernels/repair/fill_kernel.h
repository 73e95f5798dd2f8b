// Fills one band's holes. Each invalid pixel first takes a mean of the chords that pass through it
// from one rim of its hole to the other. A spline in tension then smooths those values, and joins
// them to the slopes at the rim.
#pragma once

#include <cmath>

#include "kernels/convert/copy_kernel.h"
#include "kernels/dispatch.h"
#include "kernels/portable.h"
#include "kernels/scratch.h"

namespace halotile {

struct FillHoles {
  static constexpr int kRounds = 20;
  static constexpr int64_t kSplineReach = int64_t{2} * kRounds;

  // Each plane covers the spline's reach, even beyond the image.
  struct Workspace {
    Plane<float> given;
    Plane<float> values;
    Plane<float> ahead;  // The values with their momentum.
    Plane<float> bends;  // The Laplacian of those.

    static Workspace in(Scratch& scratch, const Rect& output) {
      const auto plane = [&] { return scratch.plane<float>(output.grown(kSplineReach)); };
      return {plane(), plane(), plane(), plane()};
    }
  };

  Plane<const float> input;  // Covers `distance` and the spline's reach, as far as the image goes.
  Plane<float> output;
  int distance = 0;
  bool one_sided = false;  // A pixel is filled even if it does not lie between valid ones.
  std::byte* scratch = nullptr;
};

namespace holes {

inline constexpr int kChords = 8;
inline constexpr int kTurns = 16;  // Neighbours turn their chords by different parts of a step.

// A step that goes one whole pixel along x or y, in units of 1/65536.
struct Heading {
  int x = 0;
  int y = 0;
  float length = 0;
};

inline Heading heading_at(double share_of_half_turn) {
  const double x = std::cos(share_of_half_turn * M_PI);
  const double y = std::sin(share_of_half_turn * M_PI);
  const double length = 1 / std::fmax(std::fabs(x), std::fabs(y));
  return {static_cast<int>(std::lround(x * length * 65536)),
          static_cast<int>(std::lround(y * length * 65536)), static_cast<float>(length)};
}

struct Seed {
  FillHoles task;
  FillHoles::Workspace space;
  Heading headings[kChords * kTurns];

  struct Hit {
    float value = kInvalid;
    float distance = 0;
  };

  struct Chord {
    float value = kInvalid;
    float weight = 0;
    float rise = 0;  // Between its ends.
  };

  HALOTILE_PORTABLE Hit look(int64_t x, int64_t y, const Heading& heading, int sign) const {
    const auto steps = static_cast<int>(static_cast<float>(task.distance) / heading.length);
    for (int i = 1; i <= steps; ++i) {
      const int64_t column = x + sign * ((i * heading.x + 32768) >> 16);
      const int64_t row = y + sign * ((i * heading.y + 32768) >> 16);
      if (!task.input.rect.contains(column, row)) break;
      const float value = *task.input.at(column, row);
      if (is_valid(value)) return {value, static_cast<float>(i) * heading.length};
    }
    return {};
  }

  HALOTILE_PORTABLE Chord chord(int64_t x, int64_t y, const Heading& heading) const {
    const Hit a = look(x, y, heading, 1);
    const Hit b = is_valid(a.value) ? look(x, y, heading, -1) : Hit{};
    if (!is_valid(b.value)) return {};
    const float length = a.distance + b.distance;
    const float rise = limited(b.value - a.value, FLT_MAX);
    return {a.value + rise * (a.distance / length), sqrtf(length) / (a.distance * b.distance),
            rise};
  }

  // Whether a pixel is filled depends on the rows, columns and diagonals alone, so that the limit
  // of the filling is not ragged.
  HALOTILE_PORTABLE const Heading& straight(int index) const {
    return headings[index * kChords * kTurns / 4];
  }

  HALOTILE_PORTABLE float from_one_side(int64_t x, int64_t y) const {
    float mean = kInvalid;
    float weights = 0;
    for (int i = 0; i < 8; ++i) {
      const Hit hit = look(x, y, straight(i / 2), i % 2 == 0 ? 1 : -1);
      if (!is_valid(hit.value)) continue;
      const float weight = 1 / (hit.distance * hit.distance);
      weights += weight;
      mean = is_valid(mean) ? as_valid_as(0, mean + (hit.value - mean) * (weight / weights))
                            : hit.value;
    }
    return mean;
  }

  HALOTILE_PORTABLE float guess(int64_t x, int64_t y) const {
    Chord first;
    for (int i = 0; i < 4 && first.weight == 0; ++i) first = chord(x, y, straight((i + 2) % 4));
    if (first.weight == 0) return task.one_sided ? from_one_side(x, y) : kInvalid;

    // This is a Bayer matrix, so the spline easily removes the pattern.
    const auto turn =
        static_cast<int>(((x ^ y) & 1) << 3 | (y & 1) << 2 | ((x ^ y) & 2) | (y & 2) >> 1);
    Chord chords[kChords];
    float weights = 0;
    float rises = 0;
    for (int i = 0; i < kChords; ++i) {
      chords[i] = chord(x, y, headings[i * kTurns + turn]);
      weights += chords[i].weight;
      rises += chords[i].weight * fabsf(chords[i].rise);
    }
    // A chord whose ends agree runs along an edge, and counts more than one that crosses it.
    const float usual = greater(rises / weights, FLT_MIN);
    float sum = 0;
    float total = 0;
    for (const Chord& one : chords) {
      if (one.weight == 0) continue;
      const float weight = one.weight / (0.45F + (one.rise / usual) * (one.rise / usual));
      sum += weight * (one.value - first.value);
      total += weight;
    }
    return as_valid_as(0, first.value + (total > 0 ? sum / total : 0));
  }

  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    const bool is_inside = task.input.rect.contains(x, y);
    const float given = is_inside ? *task.input.at(x, y) : kInvalid;
    *space.given.at(x, y) = given;
    *space.values.at(x, y) = *space.ahead.at(x, y) =
        is_valid(given) || !is_inside ? given : guess(x, y);
  }
};

HALOTILE_PORTABLE float laplacian_at(const float* centre, int64_t stride) {
  const auto pull = [&](int64_t offset) {
    const float difference = centre[offset] - *centre;
    return is_valid(difference) ? difference : 0;
  };
  return (pull(-1) + pull(1)) + (pull(-stride) + pull(stride));
}

struct Bend {
  FillHoles::Workspace space;
  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    const float* centre = space.ahead.at(x, y);
    const float bend = laplacian_at(centre, space.ahead.stride);
    *space.bends.at(x, y) = is_valid(*centre) ? bend : kInvalid;
  }
};

// One step of Nesterov's method on the spline's energy.
struct Relax {
  static constexpr float kTension = 0.4F;
  static constexpr float kStep = 1 / (8 * kTension + 64 * (1 - kTension));
  FillHoles::Workspace space;
  float momentum;
  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    const float* bend = space.bends.at(x, y);
    const float force = kTension * *bend - (1 - kTension) * laplacian_at(bend, space.bends.stride);
    const float before = *space.values.at(x, y);
    const float moved = as_valid_as(before, *space.ahead.at(x, y) + kStep * force);
    const bool is_given = is_valid(*space.given.at(x, y));
    const float beyond = moved + momentum * (moved - before);
    *space.values.at(x, y) = is_given ? before : moved;
    *space.ahead.at(x, y) = is_given ? before : beyond;
  }
};

}  // namespace holes

template <typename Loop>
void compute(const Loop& loop, const FillHoles& task) {
  Scratch scratch(task.scratch);
  holes::Seed seed{task, FillHoles::Workspace::in(scratch, task.output.rect), {}};
  for (int i = 0; i < holes::kChords * holes::kTurns; ++i)
    seed.headings[i] = holes::heading_at(1.0 * i / (holes::kChords * holes::kTurns));
  Rect area = seed.space.values.rect;
  loop(area, seed);
  for (int round = 1; round <= FillHoles::kRounds; ++round) {
    loop(area.grown(-1), holes::Bend{seed.space});
    area = area.grown(-2);
    loop(area, holes::Relax{seed.space, static_cast<float>(round) / static_cast<float>(round + 3)});
  }
  run_copy({seed.space.values.view(), task.output}, loop.queue);
}

HALOTILE_KERNEL(run_fill, FillHoles)

}  // namespace halotile
