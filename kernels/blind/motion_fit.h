// Suggests the blur of straight motion at a constant speed. Its spectrum has evenly spaced zeros,
// which cause a dip in the cepstrum at the motion's length and angle.
#pragma once

#include <vector>

#include "kernels/blind/spectrum.h"

namespace halotile {

inline constexpr double kShortestMotion = 4;
inline constexpr double kLongestMotion = 100;

struct MotionFit {
  double length = 0;
  double degrees = 0;
};

// Returns the motions of the few deepest dips, whether or not any of them is real.
std::vector<MotionFit> fit_motions(const Spectrum& spectrum);

}  // namespace halotile
