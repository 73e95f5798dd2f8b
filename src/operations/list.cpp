// Lists the operations, in the order that the help shows. Each is declared in the file of the same
// name.
#include <algorithm>

#include "src/recipe/operation.h"

namespace halotile {

// clang-format off
#define HALOTILE_OPERATIONS(X) \
  X(denoise) \
  X(deblur) \
  X(despeckle) \
  X(destripe) \
  X(fill) \
  X(retouch) \
  X(blur) \
  X(sharpen) \
  X(median) \
  X(convolve) \
  X(gradient) \
  X(laplacian) \
  X(edges) \
  X(corners) \
  X(sense) \
  X(recover)
// clang-format on

#define HALOTILE_DECLARE(name) Operation name##_operation();
#define HALOTILE_CALL(name) name##_operation(),

HALOTILE_OPERATIONS(HALOTILE_DECLARE)

namespace {

std::deque<Operation>& all_operations() {
  static std::deque<Operation> all = {HALOTILE_OPERATIONS(HALOTILE_CALL)};
  return all;
}

}  // namespace

const std::deque<Operation>& operations() { return all_operations(); }

void register_operation(Operation operation) {
  std::deque<Operation>& all = all_operations();
  const auto namesake = std::ranges::find(all, operation.name, &Operation::name);
  (namesake != all.end() ? *namesake : all.emplace_back()) = std::move(operation);
}

}  // namespace halotile
