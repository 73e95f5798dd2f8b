// Chooses a restoration's weights without the clean image, by trying them on a few windows of the
// survey's samples.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "kernels/noise/noise.h"
#include "src/survey/line_search.h"
#include "src/survey/survey.h"

namespace halotile {

// One search, for bands that are restored together.
struct Trial {
  int first_band = 0;
  int bands = 1;
  LineSearch::Settings search;
  // A stage for those bands alone, with the given strength. It may assume no border rule.
  std::function<std::shared_ptr<const Stage>(double strength)> stage;
};

struct Finding {
  double strength = 0;
  double cost = 0;  // The least that was seen, for a pixel.
};

struct Windows {
  int count = 0;
  int64_t side = 0;
  bool most_detailed = false;  // Otherwise they stand for the whole image.
  int64_t margin = 0;  // So far around a pixel that may be clipped, the risk is not counted.
};

// The strength for each trial that minimises Stein's unbiased estimate of the stage's squared
// error, against the input without its noise. `noise` has an entry for each band of the image.
std::vector<Finding> least_risk(Survey& survey, const Windows& windows,
                                const std::vector<Trial>& trials, const std::vector<Noise>& noise,
                                double correlation);

// The strength with which the stage best predicts a tenth of the pixels, when they are hidden from
// it. This needs no model of the noise, and impulses do not sway it. The stage must fill holes.
std::vector<Finding> best_prediction(Survey& survey, const Windows& windows,
                                     const std::vector<Trial>& trials);

}  // namespace halotile
