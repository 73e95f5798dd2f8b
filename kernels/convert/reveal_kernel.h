// Makes a transparent pixel opaque once a band has a value there.
#pragma once

#include "kernels/dispatch.h"
#include "kernels/portable.h"

namespace halotile {

struct Reveal {
  Plane<const float> band;
  Plane<float> alpha;

  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    const float own = *alpha.at(x, y);
    *alpha.at(x, y) = own == 0 && is_valid(*band.at(x, y)) ? 1 : own;
  }
};

template <typename Loop>
void compute(const Loop& loop, const Reveal& task) {
  loop(task.band.rect, task);
}

HALOTILE_KERNEL(run_reveal, Reveal)

}  // namespace halotile
