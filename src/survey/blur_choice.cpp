// The thresholds were chosen on photos, satellite scenes and regular textures, both sharp and under
// each kind of blur.
#include "src/survey/blur_choice.h"

#include <fmt/format.h>

#include <algorithm>

#include "kernels/blind/explanation.h"
#include "kernels/blind/motion_fit.h"
#include "src/recipe/matrix_parameter.h"

namespace halotile {
namespace {

// The strength of evidence that a PSF needs. A shake needs more, because its many taps can mimic
// some of the scene's own spectrum. A long one in a large sample needs less: it hardly can, and the
// spectrum's windows smear its dips.
constexpr double kEvidenceForShape = 0.03;
constexpr double kEvidenceForShake = 0.06;
constexpr double kEvidenceForLongShake = 0.025;
constexpr double kLongShakeWidth = 15;
constexpr double kLargeSample = 1e6;
constexpr double kShallowest = kLeastDepth + 0.02;  // A fit that ends on its bound is no fit.

// A disk or a line beats a shake that gains a little more: by this share, times their depth.
constexpr double kBonusForShape = 0.3;

// Sharp pictures of smooth things seem to have a Gaussian blur of up to this many pixels.
constexpr double kLeastSigma = 0.8;

// Where a PSF's dips are deeper than the spectrum's, deblurring would ring. So the weight is at
// least this share of the range for each unit of depth that is missing, and less for a wide PSF.
constexpr double kWeightForError = 3e-3;
constexpr double kUsualWidth = 5;

// An image has a sharp subject if this share of it is too sharp for the PSF. A moving camera needs
// more, since it also turns, and so blurs some parts less.
constexpr double kSubjectInFocus = 0.002;
constexpr double kSubjectAtRest = 0.01;

constexpr double kMostOvershoot = 0.015;

// A repeating pattern looks like one of its cells under a motion that visits all the others,
// and has too few frequencies to show a Gaussian's decay.
constexpr double kMostPeriodicPhoto = 0.15;
constexpr double kMostPeriodic = 0.55;
constexpr double kMostPeriodicForShake = 0.25;

struct Candidate {
  BlurKind kind;
  std::string spelled;
  Psf psf;
  double needed = kEvidenceForShape;
  Evidence evidence;

  double merit() const {
    return evidence.gain * (kind == BlurKind::shake ? 1 : 1 + kBonusForShape * evidence.depth);
  }
  std::string name() const { return kind == BlurKind::shake ? "shake:auto" : spelled; }

  BlurEstimate estimate(const std::string& warning = "") const {
    const double error =
        std::max(1 - evidence.depth, 0.0) * std::min(kUsualWidth / psf.width(), 1.0);
    return {spelled, warning, kWeightForError * error};
  }
};

using Candidates = std::vector<Candidate>;

Candidate motion_candidate(const MotionFit& fit) {
  const double length = std::round(10 * fit.length) / 10;
  const double degrees = std::fmod(std::round(10 * fit.degrees) + 1800, 1800) / 10;
  return {BlurKind::motion, fmt::format("motion:{},{}", length, degrees),
          motion_psf(length, degrees)};
}

// Finds the candidates of each kind, with their evidence.
class Search {
 public:
  explicit Search(const BlurSurvey& blur) : blur_(blur) {}

  // Returns the best one first.
  Candidates of(BlurKind kind) {
    const double periodic = blur_.periodic_share();
    const auto wants = [&](BlurKind one) {
      const double most = one == BlurKind::shake ? kMostPeriodicForShake : kMostPeriodic;
      return kind == one || (kind == BlurKind::any && (one == BlurKind::disk || periodic < most));
    };
    Candidates all;
    if (wants(BlurKind::disk)) {
      const double radius = std::round(100 * blur_.disk_radius()) / 100;
      all.push_back({BlurKind::disk, fmt::format("disk:{}", radius), disk_psf(radius)});
    }
    const size_t first_line = all.size();
    std::vector<MotionFit> fits;
    if (wants(BlurKind::motion)) fits = fit_motions(blur_.spectrum());
    std::ranges::transform(fits, std::back_inserter(all), motion_candidate);
    if (wants(BlurKind::shake)) std::ranges::move(shakes(), std::back_inserter(all));
    all = weighed(std::move(all));
    for (size_t i = 0; i < fits.size(); ++i) {
      Candidate& line = all[first_line + i];
      if (!(line.evidence.strength < kEvidenceForShape / 10)) line = best_line_near(fits[i]);
    }
    std::ranges::stable_sort(all, std::greater(), &Candidate::merit);
    return all;
  }

 private:
  // The cepstrum places the far end to within about half a pixel.
  Candidate best_line_near(const MotionFit& fit) {
    Candidates near;
    for (const double along : {0.0, -0.3, 0.3}) {
      for (const double across : {0.0, -0.25, 0.25, -0.6, 0.6}) {
        const double turn = across / fit.length * 180 / std::numbers::pi;
        near.push_back(motion_candidate({fit.length + along, fit.degrees + turn}));
      }
    }
    return std::ranges::max(weighed(std::move(near)), {}, &Candidate::merit);
  }

  Candidates shakes() const {
    Candidates shakes;
    for (const Psf& psf : blur_.shakes()) {
      // Whole numbers keep the record short.
      const double unit = std::ranges::max(psf.taps) / 1000.0;
      Matrix matrix{psf.size};
      for (const float tap : psf.taps) matrix.values.push_back(std::round(tap / unit));
      const bool is_long = psf.width() >= kLongShakeWidth && blur_.sampled_pixels() >= kLargeSample;
      shakes.push_back({BlurKind::shake, spell_matrix(matrix),
                        Psf::normalised(psf.size, matrix.values),
                        is_long ? kEvidenceForLongShake : kEvidenceForShake});
    }
    return shakes;
  }

  Candidates weighed(Candidates candidates) {
    std::vector<Psf> psfs(candidates.size());
    std::ranges::transform(candidates, psfs.begin(), &Candidate::psf);
    if (!unexplained_) psfs.push_back(box_psf(1));
    const std::vector<Misfit> misfits = blur_.misfits(psfs);
    if (!unexplained_) unexplained_ = misfits.back();
    for (size_t i = 0; i < candidates.size(); ++i) {
      candidates[i].evidence = evidence_of(misfits[i], *unexplained_);
    }
    return candidates;
  }

  const BlurSurvey& blur_;
  std::optional<Misfit> unexplained_;  // That of no blur.
};

std::string unsure(const std::string& psf) {
  return fmt::format("the estimate {} is unsure; look at the result", psf);
}

BlurEstimate unchanged(const std::string& reason, const std::string& psf_to_try = "") {
  return {kNoBlur, fmt::format("the image {}, and is left as it is{}{}", reason,
                               psf_to_try.empty() ? "" : "; to deblur it all the same, try --psf ",
                               psf_to_try)};
}

std::optional<BlurEstimate> any_kind(const BlurSurvey& blur) {
  bool misleads_shakes = false;  // A texture that has led to one false shake leads to others.
  for (const Candidate& found : Search(blur).of(BlurKind::any)) {
    const bool is_shake = found.kind == BlurKind::shake;
    if (!(found.evidence.strength >= found.needed) || found.evidence.depth < kShallowest ||
        (is_shake && misleads_shakes))
      continue;
    if (blur.overshoot_share(found.psf) > kMostOvershoot) {
      misleads_shakes |= is_shake;
      continue;
    }
    const double subject = found.kind == BlurKind::disk ? kSubjectInFocus : kSubjectAtRest;
    if (blur.sharp_share(found.psf) < subject) return found.estimate();
    return unchanged("has both sharp and blurred parts", found.name());
  }
  return std::nullopt;
}

// The user knows the kind of blur, so a third of the usual evidence will do.
BlurEstimate one_kind(const BlurSurvey& blur, BlurKind kind) {
  for (const Candidate& found : Search(blur).of(kind)) {
    const double share = found.evidence.strength / found.needed;
    if (!(3 * share >= 1) || blur.overshoot_share(found.psf) > 4 * kMostOvershoot) continue;
    return found.estimate(share >= 1 ? "" : unsure(found.name()));
  }
  if (kind == BlurKind::disk) return unchanged("shows no defocus");
  return unchanged(kind == BlurKind::motion ? "shows no motion" : "shows no shake");
}

}  // namespace

std::optional<BlurEstimate> choose_shaped_blur(const BlurSurvey& blur, BlurKind kind) {
  if (!blur.has_enough()) return unchanged("shows no blur that can be measured", "gaussian:0.6");
  return kind == BlurKind::any ? any_kind(blur) : one_kind(blur, kind);
}

bool is_pattern_under(const BlurSurvey& blur, const Psf& psf) {
  return blur.periodic_share() > kMostPeriodicPhoto && blur.overshoot_share(psf) <= kMostOvershoot;
}

BlurEstimate choose_gaussian_blur(const BlurSurvey& blur) {
  const GaussianFit found = blur.gaussian();
  if ((found.sure ? found.along : found.across) < kLeastSigma) {
    return unchanged(found.sure ? "is already sharp" : "shows no blur that can be measured",
                     "gaussian:0.6");
  }
  if (blur.periodic_share() >= kMostPeriodic)
    return unchanged("is a repeating pattern, whose blur cannot be measured",
                     spell_gaussian(found));
  return {spell_gaussian(found), found.sure ? "" : unsure(spell_gaussian(found))};
}

}  // namespace halotile
