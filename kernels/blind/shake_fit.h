// Estimates a PSF of any shape, such as a shaken camera leaves. The work goes from small copies of
// the pictures up to their full size, and at each size improves a cartoon and the PSF in turn.
#pragma once

#include <span>

#include "kernels/blind/in_parallel.h"
#include "kernels/blind/picture.h"
#include "kernels/deblur/psf.h"

namespace halotile {

inline constexpr int64_t kShakePictureSide = 512;
inline constexpr size_t kShakePictures = 4;

// Attempts that advance together keep more threads busy, and those that take turns need less
// memory. The results are the same.
enum class Attempts : std::uint8_t { together, in_turn };

// Returns the bytes that fit_shakes() needs for pictures of these sizes: in all, and for each
// thread.
struct ShakeBytes {
  size_t shared = 0;
  size_t scratch = 0;
  size_t parts = 0;  // The most calls that can run at once.
};
ShakeBytes shake_fit_bytes(const std::vector<Size>& pictures, Attempts order);

// The estimate is good only if it is allowed about as much room as the shake takes. So this returns
// several, for shakes of up to 100 pixels. `pictures` has the best one first.
std::vector<Psf> fit_shakes(std::span<const GreyPicture> pictures, Attempts order,
                            const InParallel& in_parallel);

}  // namespace halotile
