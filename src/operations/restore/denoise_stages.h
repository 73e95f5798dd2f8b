// The stages of the `denoise` operation. The headers in kernels/denoise/ state the problems that
// they solve.
#pragma once

#include "kernels/denoise/dct.h"
#include "kernels/denoise/learned.h"
#include "kernels/denoise/tv_general.h"
#include "tiling/stage.h"

namespace halotile {

inline constexpr double kNetworkCost = 330;  // See Stage::cost().
inline constexpr Footprint kNetworkFootprint{.reach = kLearnedReach, .alignment = unet::kAlignment};

class DenoiseStage : public Stage {
 public:
  bool denoises() const final { return true; }
};

class TvStage final : public DenoiseStage {
 public:
  // Pass an epsilon for each band to use gradient descent, or no epsilons to use a dual solver.
  TvStage(const std::vector<double>& weights, DualIterations steps, bool joint,
          const std::vector<double>& epsilons);

  Footprint footprint() const override { return {.reach = std::ssize(steps_.momentum)}; }
  size_t scratch_bytes(Size input, Size output, bool on_gpu) const override;
  double cost() const override;
  void run(const StageCall& call) const override;

 private:
  bool is_tuned() const { return together_ == 1 && smoothing_.empty(); }

  std::vector<float> weights_;
  DualIterations steps_;
  int together_;
  std::vector<float> smoothing_;
};

class DctStage final : public DenoiseStage {
 public:
  DctStage(const std::vector<Noise>& noise, bool joint, double correlation);

  Footprint footprint() const override { return {.reach = kDctReach, .border = Border::reflect}; }
  size_t scratch_bytes(Size /*input*/, Size output, bool on_gpu) const override {
    return dct_scratch_bytes(output, together_, on_gpu);
  }
  double cost() const override { return 120; }
  void run(const StageCall& call) const override;

 private:
  int together_;
  std::vector<DctComponent> components_;
};

class MeasuredStage final : public DenoiseStage {
 public:
  MeasuredStage(std::vector<Noise> noise, const std::vector<std::vector<double>>& components,
                double correlation, double strength)
      : noise_(std::move(noise)),
        mixes_(band_mixes(noise_, components, correlation)),
        strength_(static_cast<float>(strength)) {}

  Footprint footprint() const override { return kNetworkFootprint; }
  size_t scratch_bytes(Size input, Size /*output*/, bool on_gpu) const override {
    return measured_scratch_bytes(input, mixes_, on_gpu);
  }
  double cost() const override { return mixes_.empty() || strength_ == 0 ? 1 : kNetworkCost; }
  void run(const StageCall& call) const override {
    run_measured_denoise({call.input, call.output, noise_, mixes_, strength_, call.scratch},
                         call.queue);
  }

 private:
  std::vector<Noise> noise_;
  std::vector<BandMix> mixes_;
  float strength_;
};

class PhotoStage final : public DenoiseStage {
 public:
  PhotoStage(int bands, double white, double level, double strength)
      : bands_(bands),
        white_(static_cast<float>(white)),
        level_(static_cast<float>(level)),
        strength_(static_cast<float>(strength)) {}

  Footprint footprint() const override { return kNetworkFootprint; }
  size_t scratch_bytes(Size input, Size /*output*/, bool on_gpu) const override {
    return photo_scratch_bytes(input, bands_, on_gpu);
  }
  double cost() const override {
    return level_ > 0 || strength_ > 1 ? kNetworkCost / photo_bands(bands_) : 1;
  }
  bool needs_true_values() const override { return true; }
  void run(const StageCall& call) const override {
    run_photo_denoise({call.input, call.output, white_, level_, strength_, call.scratch},
                      call.queue);
  }

 private:
  int bands_;
  float white_;
  float level_;
  float strength_;
};

}  // namespace halotile
