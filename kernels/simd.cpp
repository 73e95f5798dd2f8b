#include "kernels/simd.h"

#include "kernels/simd_targets.h"

#include <hwy/targets.h>

namespace halotile {

std::vector<std::string> instruction_sets() {
  std::vector<std::string> names;
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    const std::string name = hwy::TargetName(target);
    names.push_back(name == "AVX3" ? "AVX-512" : name);
  }
  return names;
}

void use_instruction_set(const std::string& name) {
  hwy::SetSupportedTargetsForTest(0);
  const std::vector<std::string> names = instruction_sets();
  const auto targets = hwy::SupportedAndGeneratedTargets();
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i] == name) hwy::SetSupportedTargetsForTest(targets[i]);
  }
}

}  // namespace halotile
