// The CPU instruction sets that kernels are compiled for, one of which is picked at run time.
#pragma once

#include <string>
#include <vector>

namespace halotile {

// Those that this CPU can run, the best first. Kernels use the first.
std::vector<std::string> instruction_sets();

// Makes kernels use the named one, or the best again if `name` is empty. It is for tests and
// benchmarks, and must not be called while a kernel runs.
void use_instruction_set(const std::string& name);

}  // namespace halotile
