// The moments of an image up to the third order, and Hu's invariants of them.
//
// A device sums small cells in double, each about its own centre. The host moves those sums to the
// image's centre and adds them up in long double, so that a small shape far out in a huge image
// keeps its digits.
#pragma once

#include <array>

#include "core/gpu.h"
#include "core/plane.h"

namespace halotile {

// Each output pixel stands for one cell of the input. Its bands are the cell's ten sums, each as a
// float and the float that is left over.
struct CellMoments {
  static constexpr int kCell = 32;
  static constexpr int kSums = 10;
  static constexpr int kBands = 2 * kSums;

  Plane<const float> input;  // What lies outside it, or is invalid, counts as zero.
  Planes<float> output;
};

void run_cell_moments(const CellMoments& task, Queue queue);

// The sums of value * x^p * y^q, for p + q up to 3.
class Moments {
 public:
  // Of the pixels behind some cells, about the image's centre. An invalid cell is empty.
  static Moments of_cells(const Planes<const float>& cells, Size image);

  void add(const Moments& other);

  // As OpenCV's HuMoments gives them. They are zeros if the values sum to zero.
  std::array<double, 7> invariants() const;

 private:
  // With (x, y) added to every pixel's place.
  Moments moved(long double x, long double y) const;

  std::array<std::array<long double, 4>, 4> sums_{};  // By p, then q.
};

}  // namespace halotile
