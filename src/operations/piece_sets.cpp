#include "src/operations/piece_sets.h"

#include <utility>

namespace halotile {
namespace {

constexpr int64_t kPage = 512;  // Pieces.
constexpr size_t kPageBytes = kPage * sizeof(int64_t);
constexpr int64_t kEndless = int64_t{1} << 60;

// A piece's entry is its parent, or for a root a negative number that holds these.
struct Root {
  int64_t length;
  bool strong;

  static Root in(int64_t entry) { return {~entry / 2, ~entry % 2 != 0}; }
  int64_t entry() const { return ~(2 * length + (strong ? 1 : 0)); }
};

}  // namespace

std::uint64_t PieceSets::bytes(int64_t most_pieces) {
  return ceil_div(most_pieces + 1, kPage) * kPageBytes;
}

PieceSets::PieceSets(ScratchSpace& space, std::uint64_t offset, int64_t most_pieces, size_t cache)
    : space_(space),
      offset_(offset),
      pages_(std::min(bytes(most_pieces), cache) / kPageBytes, -1),
      cache_(pages_.size() * kPageBytes) {
  add(kEndless, true);
}

int64_t& PieceSets::at(int64_t piece) {
  const int64_t page = piece / kPage;
  const int64_t slot = page % std::ssize(pages_);
  const std::span bytes(cache_.data() + slot * kPageBytes, kPageBytes);
  if (pages_[slot] != page) {
    if (pages_[slot] >= 0) space_.write(offset_ + pages_[slot] * kPageBytes, bytes);
    space_.read(offset_ + page * kPageBytes, bytes);
    pages_[slot] = page;
  }
  return reinterpret_cast<int64_t*>(bytes.data())[piece % kPage];
}

void PieceSets::add(int64_t length, bool strong) { at(count_++) = Root{length, strong}.entry(); }

int64_t PieceSets::root_of(int64_t piece) {
  for (int64_t parent = at(piece); parent >= 0;) {
    const int64_t next = at(parent);
    if (next >= 0) at(piece) = next;
    piece = std::exchange(parent, next);
  }
  return piece;
}

void PieceSets::unite(int64_t a, int64_t b) {
  a = root_of(a);
  b = root_of(b);
  if (a == b) return;
  const Root one = Root::in(at(a));
  const Root other = Root::in(at(b));
  if (one.length < other.length) std::swap(a, b);
  at(a) = Root{one.length + other.length, one.strong || other.strong}.entry();
  at(b) = a;
}

bool PieceSets::is_edge(int64_t piece, int64_t min_length) {
  const Root root = Root::in(at(root_of(piece)));
  return root.strong && root.length >= min_length;
}

}  // namespace halotile
