// Copies a band that a stage has no reason to change.
#pragma once

#include "kernels/dispatch.h"
#include "kernels/portable.h"

namespace halotile {

struct CopyBand {
  Plane<const float> input;
  Plane<float> output;

  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    *output.at(x, y) = *input.at(x, y);
  }
};

template <typename Loop>
void compute(const Loop& loop, const CopyBand& task) {
  loop(task.output.rect, task);
}

HALOTILE_KERNEL(run_copy, CopyBand)

}  // namespace halotile
