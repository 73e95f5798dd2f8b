// Corners: a response from the structure tensor, and its peaks.
//
// The tensor holds the products of central differences, under a Gaussian window. A difference that
// would need an invalid pixel, or one beyond the image, counts for nothing. So a straight edge
// stays straight where it meets a hole or the border, and makes no corner there as a mirror image
// would.
#pragma once

#include <cstddef>
#include <span>

#include "core/gpu.h"
#include "core/plane.h"

namespace halotile {

// Shi and Tomasi's smaller eigenvalue, or the square root of Harris's det - 0.04 trace^2, which
// itself may be too much for float32. Neither is ever below zero.
struct CornerResponse {
  Plane<const float> input;  // Covers the output grown by the radius and one, within the image.
  Plane<float> output;
  std::span<const float> taps;  // As gaussian_taps() gives them.
  bool harris = false;
  std::byte* scratch = nullptr;
};

// Keeps each value that is the greatest within `distance` along both axes, and zeroes the others.
// Of equal ones, that is the first in row order.
struct Peaks {
  Plane<const float> input;  // Covers the output grown by the distance. Nothing is below zero.
  Plane<float> output;
  int64_t distance = 1;
  std::byte* scratch = nullptr;
};

std::size_t corner_response_scratch_bytes(Size output, int radius, bool on_gpu);
std::size_t peaks_scratch_bytes(Size output, int64_t distance);

void run_corner_response(const CornerResponse& task, Queue queue);
void run_peaks(const Peaks& task, Queue queue);

}  // namespace halotile
