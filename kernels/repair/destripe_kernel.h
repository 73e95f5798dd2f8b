// Takes each line's offset and gain off one band.
#pragma once

#include "kernels/dispatch.h"
#include "kernels/portable.h"

namespace halotile {

struct Destripe {
  Plane<const float> input;
  Plane<float> output;
  const float* offsets = nullptr;  // These two have an entry for each line of the image.
  const float* gains = nullptr;
  bool in_rows = false;
  // A pixel at either end of its type's range was clipped, and shows no stripe. NaN for floats.
  float lowest = kInvalid;
  float highest = kInvalid;
};

template <bool kInRows>
struct CorrectLine {
  Destripe task;
  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    const int64_t line = kInRows ? y : x;
    const float value = *task.input.at(x, y);
    const float result =
        as_valid_as(value, value - (task.offsets[line] + task.gains[line] * value));
    *task.output.at(x, y) = value == task.lowest || value == task.highest ? value : result;
  }
};

template <typename Loop>
void compute(const Loop& loop, const Destripe& task) {
  task.in_rows ? loop(task.output.rect, CorrectLine<true>{task})
               : loop(task.output.rect, CorrectLine<false>{task});
}

HALOTILE_KERNEL(run_destripe, Destripe)

}  // namespace halotile
