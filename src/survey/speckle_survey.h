// Finds what a radar image's values are, and how strong its speckle is.
#pragma once

#include <vector>

#include "kernels/repair/speckle.h"
#include "src/survey/survey.h"

namespace halotile {

RadarValues find_radar_values(Survey& survey);

// Each has an entry for each band. A band without speckle has zero looks.
struct SpeckleEstimate {
  std::vector<double> looks;
  std::vector<double> grains;
};

SpeckleEstimate estimate_speckle(Survey& survey, RadarValues values);

}  // namespace halotile
