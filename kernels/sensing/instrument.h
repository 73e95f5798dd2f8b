// A compressive imager, and the matrices that undo it.
//
// It turns each block x of B x B pixels, taken row by row, into M measurements y = Phi x. Blocks
// are sparse in the 2-D DCT, whose N = B^2 basis images are the *atoms*.
#pragma once

#include <cstdint>
#include <vector>

#include "core/constant.h"
#include "core/rect.h"

namespace halotile {

// Rows of every matrix and of every list of blocks are padded with zeros to a multiple of this.
inline constexpr int kPanel = 64;
constexpr int in_panels(int count) { return static_cast<int>(round_up(count, kPanel)); }

// The right-hand side of a product. It is stored as panels of kPanel columns, each row by row.
struct Factor {
  int rows = 0;  // Both padded.
  int columns = 0;
  Constant panels;
};

struct Instrument {
  static constexpr int kSmallestBlock = 4;
  static constexpr int kLargestBlock = 64;

  int block = 0;
  int count = 0;            // M.
  std::vector<double> phi;  // Row by row.

  // Gaussian, with orthonormal rows. docs/sensing.md specifies it, and files depend on that.
  static Instrument seeded(int block, int count, std::uint64_t seed);
  // The most memory in use while it and its transpose are made. Those below include it too.
  static size_t bytes_to_make(int block, int count);

  int pixels() const { return block * block; }
  bool has_independent_rows() const;  // All that follows needs them.

  bool measures_brightness() const;  // Whether a block's mean changes any measurement.

  // A few numbers that tell it from any other, and that rounding hardly changes.
  std::vector<double> signature() const;

  Factor transposed() const;  // y = x * this.
};

// With the rows of Phi made orthonormal, A is Phi times the atoms, and G = A'A projects on its
// rows. So the correlations A'(y - Ac) are z - Gc, and have the norm of the residual itself.
struct GreedyMatrices {
  explicit GreedyMatrices(const Instrument& instrument);
  static size_t bytes_to_make(int block, int count);

  Factor to_correlations;  // z = y * this.
  Constant gram;           // These two have a padded row for each atom.
  Constant atoms;
  // What a correlation is multiplied by before it is ranked: one over its atom's length under Phi,
  // and that times a preference for low frequencies.
  Constant plain_weights;
  Constant weights;
};

struct LinearMatrices {
  explicit LinearMatrices(const Instrument& instrument);
  static size_t bytes_to_make(int block, int count);

  Factor estimate;  // y * this is the mean block, if variance falls as (1 + frequency)^-3.
  Factor against;   // Minus the transpose of Phi.
  Factor back;      // The least change of a block for a change of its measurements.
};

}  // namespace halotile
