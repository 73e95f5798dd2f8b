#include "src/operations/list.h"

namespace halotile {

const std::vector<Operation>& operations() {
  static const std::vector<Operation> all = {denoise_operation(), deblur_operation(),
                                             blur_operation()};
  return all;
}

}  // namespace halotile
