#include "src/job/halves.h"

#include <algorithm>

#include "kernels/convert/copy_kernel.h"
#include "tiling/pass_store.h"

namespace halotile {
namespace {

// Gives a pass store what the stage before it has already computed.
class RefillStage final : public Stage {
 public:
  explicit RefillStage(std::shared_ptr<const PassStore> store) : store_(std::move(store)) {}

  Footprint footprint() const override { return {}; }
  double cost() const override { return 0.2; }
  std::shared_ptr<const PassStore> pass_store() const override { return store_; }
  void run(const StageCall& call) const override {
    for (int band = 0; band < call.input.count; ++band)
      run_copy({call.input[band], call.output[band]}, call.queue);
  }

 private:
  std::shared_ptr<const PassStore> store_;
};

// Without a pass store, only the destination needs the whole image.
size_t passes_in_first_half(const std::vector<Chain>& chains) {
  const auto stores = [](const Chain& chain) { return chain.pass_store() != nullptr; };
  return std::min<size_t>(std::ranges::find_if(chains, stores) - chains.begin() + 1, chains.size());
}

}  // namespace

FirstHalf first_half(BoundRecipe whole) {
  whole.chains.resize(passes_in_first_half(whole.chains));
  const ImageShape& shape = whole.result();
  const auto store = whole.chains.back().pass_store();
  const Encoding encoding = store ? store->layout(Rect::of(shape.size)).takes.encoding
                                  : Encoding::working(shape.bands, false);
  return {std::move(whole), encoding};
}

BoundRecipe second_half(BoundRecipe whole, const Input& made) {
  std::vector<Chain>& chains = whole.chains;
  const auto done = static_cast<std::ptrdiff_t>(passes_in_first_half(chains) - 1);
  chains.erase(chains.begin(), chains.begin() + done);
  whole.grids.erase(whole.grids.begin(), whole.grids.begin() + done);
  Stages stages;
  if (auto store = chains.front().pass_store()) stages = {std::make_shared<RefillStage>(store)};
  chains.front() = make_chains(stages, ImageShape(chains.front().output()), {}).front();
  whole.input.size = made.size;
  whole.input.layers = made.layers;
  whole.input.to_verify = made.to_verify;
  return whole;
}

}  // namespace halotile
