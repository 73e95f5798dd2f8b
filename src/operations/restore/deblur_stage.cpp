#include "src/operations/restore/deblur_stage.h"

#include <bit>

#include "kernels/deblur/reach.h"
#include "kernels/network/layers.h"

namespace halotile {
namespace {

// The limits on an FFT's side. Smaller FFTs leave a GPU idle between launches, and larger ones
// leave a CPU waiting for memory.
constexpr int64_t kShortestFft = 1024;
constexpr int64_t kLongestFft = 4096;

// Returns the tile size along one axis. The tiles are equal, and as few as possible while each fits
// an FFT together with its halo and the PSF's margin.
int64_t tile_side(int64_t image, int64_t halo, int64_t psf, DeblurPrior prior) {
  if (prior != DeblurPrior::tv) psf = deblur_margin(psf, prior) + 2 * unet::kLargestCell;
  const int64_t margin = 2 * halo + std::max<int64_t>(psf, 4);
  const auto wanted = static_cast<int64_t>(std::bit_ceil(static_cast<std::uint64_t>(3 * margin)));
  // With three runs of the network for each band, a smaller share of halo outweighs the waiting.
  const int64_t shortest = prior == DeblurPrior::learned ? 2 * kShortestFft : kShortestFft;
  const int64_t fft = std::clamp(wanted, shortest, kLongestFft);
  if (image <= fft - psf) return image;
  return ceil_div(image, ceil_div(image, fft - margin));
}

}  // namespace

DeblurStage::DeblurStage(std::shared_ptr<const Psf> psf, std::vector<DeblurBand> bands,
                         const DeblurMethod& method, Size image)
    : psf_(std::move(psf)), bands_(std::move(bands)), method_(method) {
  const int64_t reach = deblur_reach(*psf_, method, bands_);
  footprint_ = {.reach = reach,
                .bounded = false,
                .tile = Size{tile_side(image.width, reach, psf_->size.width, method.prior),
                             tile_side(image.height, reach, psf_->size.height, method.prior)}};
  if (method.prior != DeblurPrior::tv) {
    footprint_.widest_feather = 16;  // The network is too costly to blend over half the halo.
    footprint_.alignment = unet::kLargestCell;
  }
  usual_domain_ =
      deblur_domain(footprint_.tile->grown(reach).clipped(image), psf_->size, method.prior);
}

std::shared_ptr<const Stage> DeblurStage::reblurring(std::shared_ptr<const Psf> psf,
                                                     const DeblurBand& band,
                                                     const DeblurMethod& method) {
  DeblurStage stage;
  stage.psf_ = std::move(psf);
  stage.bands_ = {band};
  stage.method_ = method;
  stage.reblurred_ = true;
  return std::make_shared<DeblurStage>(std::move(stage));
}

size_t DeblurStage::scratch_bytes(Size input, Size /*output*/, bool on_gpu) const {
  return deblur_scratch_bytes(deblur_domain(input, psf_->size, method_.prior), method_.prior,
                              on_gpu);
}

double DeblurStage::cost() const {
  if (method_.prior != DeblurPrior::tv) return method_.prior == DeblurPrior::learned ? 1600 : 700;
  return (method_.solver == DeblurSolver::nesterov ? 70.0 : 35.0) * method_.iterations;
}

void DeblurStage::prepare_for_gpu() const {
  prepare_deblur_on_gpu(
      {.psf = psf_.get(), .bands = bands_, .method = method_, .domain = usual_domain_});
}

void DeblurStage::run(const StageCall& call) const {
  // Planning an FFT on a GPU takes as long as computing a hundred tiles, so all tiles use the same
  // FFT size.
  run_deblur({.input = call.input,
              .alpha = call.alpha,
              .output = call.output,
              .psf = psf_.get(),
              .bands = bands_,
              .method = method_,
              .domain = deblur_domain(call.largest, psf_->size, method_.prior),
              .reach = footprint_.reach,
              .holes = call.holes,
              .reblurred = reblurred_,
              .scratch = call.scratch},
             call.queue);
}

}  // namespace halotile
