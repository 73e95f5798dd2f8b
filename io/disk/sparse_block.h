// A block of values of which few matter, such as the strengths along edges. In scratch space, only
// a bit for each pixel and the values that matter take up room.
#pragma once

#include <array>
#include <bit>
#include <vector>

#include "core/plane.h"
#include "io/disk/scratch_space.h"

namespace halotile {

class SparseBlock {
 public:
  static constexpr int64_t kSide = 512;
  static constexpr size_t kWords = kSide * kSide / 64;

  // Returns the most bytes that a block of this size takes in scratch space.
  static constexpr size_t bytes(Size size) { return kWords * 8 + size.area() * sizeof(float); }
  static constexpr size_t memory() { return bytes({kSide, kSide}) + kWords * 4; }

  SparseBlock() { values_.reserve(kSide * kSide); }

  // Keeps the values where `marks` is above zero.
  void take(const Plane<const float>& marks, const Plane<const float>& values);
  void give(const Plane<float>& values) const;  // The other pixels become zero.

  void save(ScratchSpace& space, std::uint64_t offset) const;
  void load(const ScratchSpace& space, std::uint64_t offset);

  // A pixel's index is `y * kSide + x`, counted from the block's corner.
  bool has(size_t index) const { return ((bits_[index / 64] >> (index % 64)) & 1U) != 0; }
  float value(size_t index) const {
    const std::uint64_t earlier = (std::uint64_t{1} << (index % 64)) - 1;
    return values_[before_[index / 64] + std::popcount(bits_[index / 64] & earlier)];
  }
  std::vector<std::uint32_t> indices() const;  // Returns those of the kept values, in order.

 private:
  size_t count_bits();

  std::array<std::uint64_t, kWords> bits_{};
  std::array<std::uint32_t, kWords> before_{};  // The number of bits that are set in earlier words.
  std::vector<float> values_;
};

}  // namespace halotile
