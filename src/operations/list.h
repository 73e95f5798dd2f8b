// The operations, each declared in the file of its name.
#pragma once

#include "src/operation.h"

namespace halotile {

Operation blur_operation();
Operation convolve_operation();
Operation corners_operation();
Operation sense_operation();
Operation recover_operation();
Operation deblur_operation();
Operation denoise_operation();
Operation edges_operation();
Operation gradient_operation();
Operation laplacian_operation();
Operation median_operation();
Operation sharpen_operation();

}  // namespace halotile
