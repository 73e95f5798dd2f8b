#include "io/disk/sparse_block.h"

#include <algorithm>

namespace halotile {

size_t SparseBlock::count_bits() {
  std::uint32_t count = 0;
  for (size_t word = 0; word < kWords; ++word) {
    before_[word] = count;
    count += std::popcount(bits_[word]);
  }
  return count;
}

void SparseBlock::take(const Plane<const float>& marks, const Plane<const float>& values) {
  bits_.fill(0);
  values_.clear();
  for (int64_t y = 0; y < marks.rect.height; ++y) {
    for (int64_t x = 0; x < marks.rect.width; ++x) {
      if (!(marks.data[y * marks.stride + x] > 0)) continue;
      const auto index = static_cast<size_t>(y * kSide + x);
      bits_[index / 64] |= std::uint64_t{1} << (index % 64);
      values_.push_back(values.data[y * values.stride + x]);
    }
  }
  count_bits();
}

void SparseBlock::give(const Plane<float>& values) const {
  for (int64_t y = 0; y < values.rect.height; ++y)
    std::fill_n(values.data + y * values.stride, values.rect.width, 0.F);
  for (const std::uint32_t index : indices())
    values.data[index / kSide * values.stride + index % kSide] = value(index);
}

std::vector<std::uint32_t> SparseBlock::indices() const {
  std::vector<std::uint32_t> found;
  found.reserve(values_.size());
  for (std::uint32_t word = 0; word < kWords; ++word) {
    for (std::uint64_t rest = bits_[word]; rest != 0; rest &= rest - 1)
      found.push_back(word * 64 + std::countr_zero(rest));
  }
  return found;
}

void SparseBlock::save(ScratchSpace& space, std::uint64_t offset) const {
  space.put(offset, bits_);
  if (!values_.empty()) space.write(offset + sizeof bits_, std::as_bytes(std::span(values_)));
}

void SparseBlock::load(const ScratchSpace& space, std::uint64_t offset) {
  space.get(offset, bits_);
  values_.resize(count_bits());
  if (!values_.empty())
    space.read(offset + sizeof bits_, std::as_writable_bytes(std::span(values_)));
}

}  // namespace halotile
