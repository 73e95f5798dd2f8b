#include "src/operations/list.h"

namespace halotile {

const std::vector<Operation>& operations() {
  static const std::vector<Operation> all = {
      denoise_operation(), deblur_operation(),   blur_operation(),     sharpen_operation(),
      median_operation(),  convolve_operation(), gradient_operation(), laplacian_operation(),
      edges_operation(),   corners_operation(),  sense_operation(),    recover_operation()};
  return all;
}

}  // namespace halotile
