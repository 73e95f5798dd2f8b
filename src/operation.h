// An operation, declared once. The command line and the recipe parser both come from this.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "src/parameter.h"
#include "tiling/stage.h"

namespace halotile {

class Survey;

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
};

const std::vector<Operation>& operations();

}  // namespace halotile
