// Estimates straight, even motion. Its spectrum has evenly spaced zeros, which put a dip into the
// cepstrum at the motion's own length and angle.
#pragma once

#include <optional>

#include "kernels/blind/spectrum.h"

namespace halotile {

inline constexpr double kShortestMotion = 6;
inline constexpr double kLongestMotion = 100;

struct MotionFit {
  double length = 0;
  double degrees = 0;
  bool sure = false;
};

// Nothing unless the dip stands out, and detail is missing in its direction.
std::optional<MotionFit> fit_motion(const Spectrum& spectrum);

}  // namespace halotile
