// Deblurring by ADMM with unknown boundaries, after Almeida and Figueiredo (2013).
//
// It splits off v = k * u and z = grad(u), with the penalties a and b. In Douglas and Rachford's
// form each split and its multiplier are one variable, s for v and t for z, and an iteration is
//
//     v = prox of the data term at s;   z = prox of TV at t
//     u = the minimiser of  a |k * u - (2v - s)|^2 + b |grad(u) - (2z - t)|^2,  by FFT
//     s += relaxation (k * u - v);   t += relaxation (grad(u) - z)
#pragma once

#include <cmath>

#include "kernels/deblur/workspace.h"

namespace halotile::deblur {

inline constexpr float kRelaxation = 1.8F;

struct Penalties {
  float data;
  float gradient;

  // For a weight in units of the range. They decide only how fast the minimum is reached.
  static Penalties of(bool l1, float weight) {
    const float safe = std::clamp(weight, l1 ? 1e-4F : 1e-7F, 1e6F);
    if (l1) return {20, 10 * safe};
    return {std::min(1.0F, 6 * std::sqrt(safe)), safe / 0.12F};
  }
};

// What TV's prox takes off t at (x, y).
struct Shrinkage {
  Unknown unknown;
  float threshold;

  HALOTILE_PORTABLE Vector operator()(Vector t, int x, int y) const {
    const Vector counted = unknown.counted(t, x, y);
    const float share = threshold / greater(std::sqrt(counted.squared()), threshold);
    return {share * counted.x, share * counted.y};
  }
};

// Turns M into the factor, or for L1 the limit, of the data term's prox.
struct ScaleTrust {
  float* trust;
  float penalty;
  bool l1;

  HALOTILE_PORTABLE void operator()(const Site& site) const {
    const int64_t at = site.at;
    trust[at] /= penalty + (l1 ? 0 : 1) * trust[at];
  }
};

// Updates s and t, and replaces k * u with 2v - s. At first they are k * u and grad(u) themselves.
template <bool kFirst>
struct UpdateSplits {
  const float* data;
  const float* trust;
  const float* u;
  float* blurred;
  float* s;
  float* tx;
  float* ty;
  Shrinkage shrinkage;
  float l1;  // One or zero.

  // What the data term's prox adds to s.
  HALOTILE_PORTABLE float pull(float misfit, float strength) const {
    const float capped = limited(misfit, strength);
    const float scaled = strength * misfit;
    return l1 > 0 ? capped : scaled;
  }

  HALOTILE_PORTABLE void operator()(const Site& site) const {
    const int64_t at = site.at;
    float new_s = blurred[at];
    Vector new_t{u[at + site.right] - u[at], u[at + site.down] - u[at]};
    if constexpr (!kFirst) {
      const Vector t{tx[at], ty[at]};
      const Vector cut = shrinkage(t, site.x, site.y);
      new_s = s[at] + kRelaxation * (new_s - s[at] - pull(data[at] - s[at], trust[at]));
      new_t = {t.x + kRelaxation * (new_t.x - t.x + cut.x),
               t.y + kRelaxation * (new_t.y - t.y + cut.y)};
    }
    blurred[at] = new_s + 2 * pull(data[at] - new_s, trust[at]);
    s[at] = new_s;
    tx[at] = new_t.x;
    ty[at] = new_t.y;
  }
};

// to = -div(2z - t)
struct GradientTarget {
  const float* tx;
  const float* ty;
  float* to;
  Shrinkage shrinkage;

  HALOTILE_PORTABLE Vector reflected(int64_t at, int x, int y) const {
    const Vector t{tx[at], ty[at]};
    const Vector cut = shrinkage(t, x, y);
    return {t.x - 2 * cut.x, t.y - 2 * cut.y};
  }

  HALOTILE_PORTABLE void operator()(const Site& site) const {
    const Vector here = reflected(site.at, site.x, site.y);
    to[site.at] = (reflected(site.at + site.left, site.x - 1, site.y).x - here.x) +
                  (reflected(site.at + site.up, site.x, site.y - 1).y - here.y);
  }
};

// Turns the spectra of the two targets into those of k * u and of u.
struct SolveForU {
  Complex* first;
  Complex* second;
  const Complex* psf;
  const float* along;  // |D|^2 by column,
  const float* down;   // and by row.
  int64_t stride;
  float ratio;  // b / a
  float scale;

  HALOTILE_PORTABLE void operator()(int64_t x, int64_t y) const {
    const int64_t at = y * stride + x;
    const Complex k{psf[at].real, psf[at].imaginary};
    const Complex matched = times(conjugate(k), {first[at].real, first[at].imaginary});
    const float gain = scale / (squared(k) + ratio * (along[x] + down[y]));
    // A divergence has no mean, so there a large ratio would multiply nothing but rounding.
    const float share = along[x] + down[y] > 0 ? ratio : 0;
    const Complex u{gain * (matched.real + share * second[at].real),
                    gain * (matched.imaginary + share * second[at].imaginary)};
    const Complex blurred = times(k, u);
    first[at].real = blurred.real;
    first[at].imaginary = blurred.imaginary;
    second[at].real = u.real;
    second[at].imaginary = u.imaginary;
  }
};

// Leaves u in the workspace, or if `reblurred`, k * u.
template <typename Loop>
void solve_by_admm(const Problem<Loop>& problem, int iterations, bool reblurred) {
  const Workspace& space = problem.space;
  const Penalties penalties = Penalties::of(problem.l1, problem.weight);
  const Shrinkage shrinkage{problem.unknown,
                            std::clamp(problem.weight / penalties.gradient, 1e-12F, 1e12F)};
  const auto [s, tx, ty] = space.spare;
  const auto [first, second] = space.spectra;
  const auto update_splits = [&, s = s, tx = tx, ty = ty](auto is_first) {
    problem.loop.torus(
        space.size, UpdateSplits<is_first>{space.data, space.trust, space.u, space.blurred, s, tx,
                                           ty, shrinkage, problem.l1 ? 1.0F : 0.0F});
  };

  problem.loop.torus(space.size, ScaleTrust{space.trust, penalties.data, problem.l1});
  problem.convolve(space.u, space.blurred);
  update_splits(std::true_type{});
  for (int left = iterations; left-- > 0;) {
    problem.loop.torus(space.size, GradientTarget{tx, ty, space.u, shrinkage});
    problem.forward(space.u, second);
    problem.forward(space.blurred, first);
    problem.loop(
        space.frequencies(),
        SolveForU{first, second, space.psf, space.squared_sines,
                  space.squared_sines + space.size.width, space.frequencies().width,
                  penalties.gradient / penalties.data, 1 / static_cast<float>(space.size.area())});
    if (left == 0) break;
    problem.inverse(first, space.blurred);
    problem.inverse(second, space.u);
    update_splits(std::false_type{});
  }
  problem.inverse(reblurred ? first : second, space.u);
}

}  // namespace halotile::deblur
