// Moves pixels in their stored type, for a stage that must not round them to float32.
#pragma once

#include "core/raw_planes.h"
#include "kernels/dispatch.h"
#include "kernels/portable.h"

namespace halotile {

// Copies all of `to` from an array of the same type.
struct CopyStored {
  StridedPlanes from;  // It begins at the corner of `to`.
  RawPlanes to;
  Planes<const float> only_where;  // If there are planes, their invalid pixels are left out.
};

// Sets `marks` to `valid` where any band is valid, and to 0 elsewhere.
struct MarkValid {
  Planes<const float> bands;
  Plane<std::uint8_t> marks;
  std::uint8_t valid = 1;
};

// Makes `result` invalid where no band is valid.
struct KeepHoles {
  Planes<const float> bands;
  Plane<float> result;
};

namespace stored {

HALOTILE_PORTABLE bool is_any_valid(const Planes<const float>& bands, int64_t x, int64_t y) {
  const float* first = bands.first.at(x, y);
  bool any = false;
  for (int band = 0; band < bands.count; ++band) any |= is_valid(first[band * bands.spacing]);
  return any;
}

template <typename Word, bool kIsChoosy>
struct CopyWords {
  const Word* from;
  int64_t row_step;
  int64_t pixel_step;
  Plane<Word> to;
  Plane<const float> only_where;

  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    if (kIsChoosy && !is_valid(*only_where.at(x, y))) return;
    *to.at(x, y) = from[(y - to.rect.y) * row_step + (x - to.rect.x) * pixel_step];
  }
};

template <typename Word, typename Loop>
void copy_words(const Loop& loop, const CopyStored& task) {
  constexpr auto kBytes = static_cast<int64_t>(sizeof(Word));
  const StridedPlanes& from = task.from;
  for (int band = 0; band < task.to.count; ++band) {
    const auto* words = reinterpret_cast<const Word*>(from.data + band * from.plane_step);
    const int64_t down = from.row_step / kBytes;
    const int64_t across = from.pixel_step / kBytes;
    const Plane<Word> to = task.to.plane<Word>(band);
    if (task.only_where.count > 0) {
      loop(to.rect, CopyWords<Word, true>{words, down, across, to, task.only_where[band]});
    } else {
      loop(to.rect, CopyWords<Word, false>{words, down, across, to, {}});
    }
  }
}

struct Mark {
  MarkValid task;
  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    *task.marks.at(x, y) = is_any_valid(task.bands, x, y) ? task.valid : 0;
  }
};

struct Hide {
  KeepHoles task;
  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    *task.result.at(x, y) = is_any_valid(task.bands, x, y) ? *task.result.at(x, y) : kInvalid;
  }
};

}  // namespace stored

template <typename Loop>
void compute(const Loop& loop, const CopyStored& task) {
  const size_t bytes = size_of(task.to.type);
  if (bytes == 1) stored::copy_words<std::uint8_t>(loop, task);
  if (bytes == 2) stored::copy_words<std::uint16_t>(loop, task);
  if (bytes == 4) stored::copy_words<std::uint32_t>(loop, task);
  if (bytes == 8) stored::copy_words<std::uint64_t>(loop, task);
}

template <typename Loop>
void compute(const Loop& loop, const MarkValid& task) {
  loop(task.marks.rect, stored::Mark{task});
}

template <typename Loop>
void compute(const Loop& loop, const KeepHoles& task) {
  loop(task.result.rect, stored::Hide{task});
}

HALOTILE_KERNEL(run_copy_stored, CopyStored)
HALOTILE_KERNEL(run_mark_valid, MarkValid)
HALOTILE_KERNEL(run_keep_holes, KeepHoles)

}  // namespace halotile
