// An operation, declared once. The command line and the recipe parser both come from this.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "src/parameter.h"
#include "tiling/stage.h"

namespace halotile {

class Survey;

// How an image that is zero but for lone peaks becomes points.
struct PointRule {
  int64_t spacing = 1;   // No square of this side holds two peaks.
  double threshold = 0;  // The share of the greatest response that a point must exceed.
  bool squared = false;  // A peak's response is the square of its value.
};

struct Operation {
  std::string name;
  std::string summary;
  std::string example;  // Options with which it does something worth seeing to an 8-bit image.
  std::vector<Parameter> parameters;
  // Chooses the automatic values that its stages need, if it has any. The survey may have no
  // pixels.
  std::function<void(Arguments&, Survey&)> settle;
  std::function<Stages(const Arguments&, const ImageShape& input)> make_stages;
  // The name of the parameter that `tune` searches over, if it has one.
  std::function<std::string(const Arguments&)> strength;
  // If its result is points and not an image, so that no step can follow it.
  std::function<PointRule(const Arguments&)> points;
};

const std::vector<Operation>& operations();

}  // namespace halotile
