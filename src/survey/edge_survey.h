// What the samples say of Canny's thresholds.
#pragma once

#include <cstdint>
#include <vector>

#include "src/survey/survey.h"

namespace halotile {

// The ridges of the gradient, after smoothing by one sigma.
class Ridges {
 public:
  Ridges(Survey& survey, double sigma);

  // Otsu's, which best parts their magnitudes into noise and edges. It is above zero.
  double threshold() const;

  // Whether hysteresis with these thresholds would make edges of under `share` of the valid pixels.
  bool edges_cover_under(double share, double low, double high) const;

 private:
  int64_t count_from(double magnitude) const;

  Survey& survey_;
  double sigma_;
  // Of the valid pixels' magnitudes, by the top bits of a float. Those off a ridge are in the
  // first.
  std::vector<int64_t> histogram_;
};

}  // namespace halotile
