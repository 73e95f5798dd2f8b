// Loads a tile's bands into a solver's arrays, and stores its results.
#pragma once

#include "kernels/deblur/start_loops.h"

namespace halotile::deblur {

// An isolated pixel is treated as faulty if it stands out by kLeastSpike of the range, provided
// that every tap of the PSF is below kSharpestTap.
inline constexpr double kLeastSpike = 0.15;
inline constexpr float kSharpestTap = 0.2F;

// One band's part of a workspace. workspace.h describes the arrays.
struct BandArrays {
  float* data;
  float* trust;
  float* u;
  float* level;
};

template <typename Loop>
class TileEnds {
 public:
  // `place` is the rectangle of the image that the arrays cover.
  TileEnds(const Loop& loop, const Deblur& task, const Rect& place)
      : loop_(loop),
        task_(task),
        place_(place),
        is_tv_(task.method.prior == DeblurPrior::tv),
        margin_(is_tv_ ? std::clamp<int64_t>(std::lround(task.psf->skirt()), 1, 8) : 1),
        depth_(static_cast<int64_t>(std::ceil(task.psf->width()))),
        drops_spikes_(!is_l1() && std::ranges::max(task.psf->taps) < kSharpestTap) {}

  // Overwrites the spare arrays too.
  void load(int band, const BandArrays& to, const std::array<float*, 3>& spare) const {
    const Plane<const float> stored = task_.input[band];
    const Rect& observed = stored.rect;
    const double range = task_.bands[band].range;
    const LightCurve& curve = task_.method.light;
    const Plane<float> converted{spare[2], observed.width, observed};
    loop_(observed, Prepare{stored, converted, curve,
                            drops_spikes_ ? static_cast<float>(kLeastSpike * range) : INFINITY});
    const Plane<const float> light = converted.view();
    const Plane<const float> guess = first_guess(loop_, spare, light, task_.holes, is_l1());
    loop_(Rect{0, 0, 1, 1}, FindLevel{guess, to.level});
    loop_(place_, Load{stored, light, task_.alpha, guess, is_tv_ ? curve : LightCurve{}, to.level,
                       static_cast<float>(1 / range), placed(to.data), to.trust, to.u});
    if (saturates()) loop_(observed, DropSaturated{stored, saturation(band), placed(to.trust)});
  }

  void store(int band, const BandArrays& from) const {
    const Plane<const float> stored = task_.input[band];
    const Plane<float> output = task_.output[band];
    loop_(output.rect, Store{.input = stored,
                             .u = placed(from.u).view(),
                             .level = from.level,
                             .range = static_cast<float>(task_.bands[band].range),
                             .light = task_.method.light,
                             .ceiling = task_.reblurred ? saturation(band).level : FLT_MAX,
                             .in_holes = task_.reblurred ? 0 : kInvalid,
                             .output = output});
    if (saturates()) loop_(output.rect, KeepHighlights{stored, saturation(band), output});
  }

  Plane<float> placed(float* array) const { return {array, place_.width, place_}; }

 private:
  bool is_l1() const { return task_.method.fidelity == Fidelity::l1; }
  bool saturates() const { return std::isfinite(task_.method.saturation); }
  Saturation saturation(int band) const {
    return {static_cast<float>(task_.method.saturation - task_.bands[band].origin), margin_,
            depth_};
  }

  const Loop& loop_;
  const Deblur& task_;
  Rect place_;
  bool is_tv_;
  int64_t margin_;
  int64_t depth_;
  bool drops_spikes_;
};

}  // namespace halotile::deblur
