// Deblurs a picture to a cartoon: a scene with few edges, all of them sharp. The cartoon minimises
//
//     |k * u - f|^2  +  weight * (the number of pixels at which u has a slope)
//
// after Xu, Zheng and Jia (2013). Its edges are sharp even if the PSF k is not yet right, so
// comparing them with the picture's gives a better k.
#pragma once

#include <cstddef>
#include <vector>

#include "kernels/blind/picture.h"
#include "kernels/deblur/psf.h"

namespace halotile {

// What a cartoon says about the PSF: it should minimise k' A k - 2 b' k.
struct PsfEquations {
  Size size;                           // The PSF's.
  std::vector<float> autocorrelation;  // A, for each offset from one tap to another.
  std::vector<float> correlation;      // b

  Size offsets() const { return {2 * size.width - 1, 2 * size.height - 1}; }
  void add(const PsfEquations& other);
};

// A picture in the corner of a periodic array that has room for a PSF around it.
struct Canvas {
  Size size;
  std::vector<float> values;  // Where the picture has no pixel, this is the best guess so far.
  std::vector<bool> known;

  Canvas() = default;
  Canvas(const GreyPicture& picture, Size psf);
  void make_first_guess();  // Must come before the first cartoon.

  static Size size_for(Size picture, Size psf);
};

std::size_t cartoon_scratch_bytes(Size canvas);

// Draws the cartoon, and improves the canvas's guesses from it.
PsfEquations draw_cartoon(Canvas& canvas, const Psf& psf, float weight, std::byte* scratch);

}  // namespace halotile
