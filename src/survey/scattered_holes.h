// Fills the invalid pixels that lie scattered over a survey's samples, as dead detectors and masks
// of cosmic rays leave them. A blur can be measured only on a continuous area.
#pragma once

#include "core/plane.h"

namespace halotile {

// Interpolates each invalid pixel that has valid ones close by on opposite sides. A larger hole
// stays as it is.
void fill_scattered_holes(const Plane<float>& plane);

}  // namespace halotile
