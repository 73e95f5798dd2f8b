// The operations, each declared in the file of its name.
#pragma once

#include "src/operation.h"

namespace halotile {

Operation blur_operation();
Operation deblur_operation();
Operation denoise_operation();

}  // namespace halotile
