// Carries out a target's recoding, on each block before the output encodes it.
#pragma once

#include "io/write/target.h"

namespace halotile {

class RecodingSink final : public BlockSink {
 public:
  // Returns the layout of the blocks that a pass must deliver.
  static BlockLayout layout_for(const Target& target);

  RecodingSink(const Target& target, BlockSink& output)
      : recoding_(target.recoding.value()), layout_(layout_for(target)), output_(output) {}

  const BlockLayout& layout() const override { return layout_; }
  bool has(int64_t block) const override { return output_.has(block); }
  void encode(Block& block) override;
  void write(const Block& block) override { output_.write(block); }
  std::vector<int64_t> place_of(const Block& block) const override {
    return output_.place_of(block);
  }
  void sync() override { output_.sync(); }

 private:
  Recoding recoding_;
  BlockLayout layout_;
  BlockSink& output_;
};

}  // namespace halotile
