// Finds dust and scratches with a network, and fills them as fill_kernel.h fills holes.
#pragma once

#include <algorithm>

#include "kernels/denoise/learned.h"
#include "kernels/dispatch.h"
#include "kernels/repair/fill_kernel.h"

namespace halotile {

struct Retouch {
  // A doubtful pixel counts as damaged if a certain one is this near. So a mark goes or stays
  // whole.
  static constexpr int kNear = 3;
  static constexpr int kSpeckWidth = 12;  // A mark that goes on for longer is a line.
  static constexpr int kFillDistance = 20;
  // The network's odds are needed this far around a mask, and this far around a filled result.
  static constexpr int64_t kSearchedForMask = round_up(kSpeckWidth + kNear + 1, unet::kAlignment);
  static constexpr int64_t kSearched =
      round_up(kSpeckWidth + kNear + 1 + kFillDistance + FillHoles::kSplineReach, unet::kAlignment);
  static constexpr int64_t kReach = kSearched + kLearnedReach;

  // The logarithms of the odds from which a pixel counts as damaged.
  struct Odds {
    float doubtful = 0;
    float speck = 0;  // For a certain speck on an even ground.
    // What such a speck needs in addition, if its surroundings run from black to white. It may then
    // be a glint or a lamp.
    float amid_detail = 0;
    float line = 0;  // For any certain mark, although ropes and twigs look like scratches.
  };

  struct Workspace {
    Plane<float> band;  // The bands' mean, then the marks, then a band without its damage.
    Plane<float> odds;
    Plane<float> rows;  // Whether a certain pixel is near, in the same row.
    float* turned;      // Room for the photo upside down, and for its odds.

    static Workspace in(Scratch& scratch, const Rect& output, int bands) {
      const auto plane = [&](int64_t margin) { return scratch.plane<float>(output.grown(margin)); };
      const Size most = output.grown(kReach).aligned(unet::kAlignment).size();
      return {plane(kReach), plane(kSearched), plane(kSearched),
              scratch.array<float>(Planes<float>::padded_elements(most, photo_bands(bands) + 1))};
    }
  };

  static size_t scratch_bytes(Size input, Size output, int bands, bool on_gpu) {
    return scratch_bytes_of<Workspace>(Rect::of(output), bands) +
           std::max(photo_scratch_bytes(input.grown(unet::kAlignment), bands, on_gpu),
                    scratch_bytes_of<FillHoles::Workspace>(Rect::of(output)));
  }

  Planes<const float> input;  // Covers the reach, as far as the image goes.
  Planes<float> output;       // Aligned as for the network.
  float white = 255;
  Odds odds;
  bool gives_mask = false;       // The output is one band, 0 on damage and 255 elsewhere.
  std::byte* scratch = nullptr;  // A Workspace, and then the network's or the filling's.
};

namespace retouch {

HALOTILE_PORTABLE float mean_of_bands(const Planes<const float>& input, int64_t x, int64_t y) {
  const float* first = input.first.at(x, y);
  float sum = 0;
  for (int band = 0; band < input.count; ++band)
    sum += first[band * input.spacing] / static_cast<float>(input.count);
  return sum;
}

struct MeanOfBands {
  Planes<const float> input;
  Plane<float> mean;
  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    *mean.at(x, y) = mean_of_bands(input, x, y);
  }
};

HALOTILE_PORTABLE float* opposite(const Plane<float>& plane, int64_t x, int64_t y) {
  const Rect& rect = plane.rect;
  return plane.at(2 * rect.x + rect.width - 1 - x, 2 * rect.y + rect.height - 1 - y);
}

// Gives a band half a turn within the rectangle of `to`, and fills the rest with invalid pixels.
struct Turn {
  Plane<const float> from;
  Plane<float> to;
  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    *opposite(to, x, y) = from.rect.contains(x, y) ? *from.at(x, y) : kInvalid;
  }
};

// The network's opinion of an invalid pixel, or of one beyond the image, means nothing.
struct JoinOpinions {
  Plane<const float> band;
  Plane<float> odds;
  Plane<float> turned_odds;
  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    const bool is_known = band.rect.contains(x, y) && is_valid(*band.at(x, y));
    *odds.at(x, y) = is_known ? (*odds.at(x, y) + *opposite(turned_odds, x, y)) / 2 : -FLT_MAX;
  }
};

// The network looks twice, since it seldom makes the same mistake in a photo that is upside down.
template <typename Loop>
void search(const Loop& loop, const DamageSearch& upright, const Rect& searched,
            const Retouch::Workspace& space) {
  run_damage_search(upright, loop.queue);

  // Turning an aligned rectangle keeps the network's grid, whichever tile it is.
  const Rect frame = upright.input.rect().aligned(unet::kAlignment);
  const int bands = upright.input.count;
  const auto turned = Planes<float>::padded(space.turned, frame, bands + 1);
  for (int band = 0; band < bands; ++band) loop(frame, Turn{upright.input[band], turned[band]});
  Rect wanted = upright.odds.rect.aligned(unet::kAlignment);
  wanted.x = frame.x + frame.right() - wanted.right();
  wanted.y = frame.y + frame.bottom() - wanted.bottom();
  run_damage_search(
      {turned.part(0, bands).view(), turned[bands].cropped(wanted), upright.white, upright.scratch},
      loop.queue);
  loop(searched, JoinOpinions{upright.input[0], space.odds, turned[bands]});
}

HALOTILE_PORTABLE float greatest_near(const float* centre, int64_t step) {
  float most = -FLT_MAX;
  HALOTILE_UNROLL
  for (int i = -Retouch::kNear; i <= Retouch::kNear; ++i) most = greater(most, centre[i * step]);
  return most;
}

struct Extremes {
  float least = FLT_MAX;
  float most = -FLT_MAX;
};

// Of the valid values on the square that lies `radius` from a pixel.
template <typename ValueAt>
HALOTILE_PORTABLE Extremes extremes_around(int64_t x, int64_t y, int radius, const ValueAt& at) {
  Extremes found;
  for (int i = -radius; i <= radius; ++i) {
    for (int side = -radius; side <= radius; side += 2 * radius) {
      const float across = at(x + i, y + side);
      const float down = at(x + side, y + i);
      found = {lesser(lesser(found.least, across), down),
               greater(greater(found.most, across), down)};
    }
  }
  return found;
}

struct FindCertain {
  static constexpr int kSurroundings = 8;

  Planes<const float> input;
  Retouch::Workspace space;
  Retouch::Odds needed;
  float white;

  HALOTILE_PORTABLE bool is_speck(int64_t x, int64_t y, float odds) const {
    const auto odds_at = [&](int64_t column, int64_t row) { return *space.odds.at(column, row); };
    if (extremes_around(x, y, Retouch::kSpeckWidth, odds_at).most > needed.doubtful) return false;
    const Extremes ground = extremes_around(x, y, kSurroundings, [&](int64_t column, int64_t row) {
      return input.first.rect.contains(column, row) ? mean_of_bands(input, column, row) : kInvalid;
    });
    return odds >
           needed.speck + needed.amid_detail * greater(0, ground.most - ground.least) / white;
  }

  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    const float odds = *space.odds.at(x, y);
    const bool is_certain = odds > needed.line || (odds > needed.speck && is_speck(x, y, odds));
    *space.band.at(x, y) = is_certain ? 1 : 0;
  }
};

struct SearchRows {
  Retouch::Workspace space;
  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    *space.rows.at(x, y) = greatest_near(space.band.at(x, y), 1);
  }
};

struct Decide {
  Retouch::Workspace space;
  float doubtful;
  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    const float most = greatest_near(space.rows.at(x, y), space.rows.stride);
    *space.band.at(x, y) = *space.odds.at(x, y) > doubtful && most > 0 ? 0 : 255;
  }
};

// Replaces the odds by the mask. A mark's faint rim goes with it, or the filling would spread that.
struct Widen {
  Retouch::Workspace space;
  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    const float* mark = space.band.at(x, y);
    const float above_or_below = lesser(mark[-space.band.stride], mark[space.band.stride]);
    *space.odds.at(x, y) = lesser(lesser(mark[-1], mark[1]), lesser(*mark, above_or_below));
  }
};

struct Hide {
  Plane<const float> input;
  Retouch::Workspace space;
  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    *space.band.at(x, y) = *space.odds.at(x, y) == 0 ? kInvalid : *input.at(x, y);
  }
};

// The input's own holes stay, and so does damage that could not be filled.
struct KeepTheRest {
  Plane<const float> input;
  Plane<float> output;
  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    const float own = *input.at(x, y);
    const float filled = *output.at(x, y);
    *output.at(x, y) = is_valid(own) && is_valid(filled) ? filled : own;
  }
};

}  // namespace retouch

template <typename Loop>
void compute(const Loop& loop, const Retouch& task) {
  const Rect& area = task.output.rect();
  const Rect& known = task.input.rect();
  Scratch scratch(task.scratch);
  const auto space = Retouch::Workspace::in(scratch, area, task.input.count);
  std::byte* rest = task.scratch + scratch.bytes();

  const Rect seen = space.band.rect.clipped(known);
  Planes<const float> photo = task.input.cropped(seen);
  if (photo.count != photo_bands(photo.count)) {
    loop(seen, retouch::MeanOfBands{task.input, space.band});
    photo = {space.band.cropped(seen).view(), 0, 1};
  }
  const Rect searched =
      area.grown(task.gives_mask ? Retouch::kSearchedForMask : Retouch::kSearched);
  retouch::search(loop, {photo, space.odds.cropped(searched.clipped(known)), task.white, rest},
                  searched, space);
  const Rect judged = searched.grown(-Retouch::kSpeckWidth);
  loop(judged, retouch::FindCertain{task.input, space, task.odds, task.white});
  const Rect decided = judged.grown(-Retouch::kNear);
  loop({decided.x, judged.y, decided.width, judged.height}, retouch::SearchRows{space});
  loop(decided, retouch::Decide{space, task.odds.doubtful});
  loop(decided.grown(-1), retouch::Widen{space});
  if (task.gives_mask) return run_copy({space.odds.view(), task.output[0]}, loop.queue);

  const Rect hidden = decided.grown(-1).clipped(known);
  for (int band = 0; band < task.input.count; ++band) {
    loop(hidden, retouch::Hide{task.input[band], space});
    run_fill(
        {space.band.cropped(hidden).view(), task.output[band], Retouch::kFillDistance, true, rest},
        loop.queue);
    loop(area, retouch::KeepTheRest{task.input[band], task.output[band]});
  }
}

HALOTILE_KERNEL(run_retouch, Retouch)

}  // namespace halotile
