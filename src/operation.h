// An operation, declared once. The command line and the recipe parser both come from this.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "src/parameter.h"
#include "tiling/stage.h"

namespace halotile {

struct Operation {
  std::string name;
  std::string summary;
  std::string example;  // Options with which it does something worth seeing to an 8-bit image.
  std::vector<Parameter> parameters;
  std::function<Stages(const Arguments&, const ImageShape& input)> make_stages;
};

const std::vector<Operation>& operations();

}  // namespace halotile
