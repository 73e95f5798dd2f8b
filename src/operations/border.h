// The parameter --border, which filters share.
#pragma once

#include "src/operation.h"

namespace halotile {

inline Parameter border_parameter() {
  return {.name = "border",
          .help = "What lies beyond the image's edge; reflect is c b a | a b c",
          .kind = Parameter::Kind::choice,
          .choices = {"reflect", "nearest", "zero"},
          .fallback = "reflect"};
}

inline Border border_in(const Arguments& arguments) {
  const std::string& name = arguments.text("border");
  if (name == "reflect") return Border::reflect;
  return name == "nearest" ? Border::nearest : Border::zero;
}

}  // namespace halotile
