// Deblurring by plain descent and by Nesterov's scheme (2007), on the objective J with every
// absolute value |x| smoothed to sqrt(x^2 + epsilon^2).
//
//     grad J(u) = k' * (M psi(k * u - f)) - weight div(grad(u) / |grad(u)|)
//
// Here k' is k turned half round, and psi(r) is r for L2 and r / |r| for L1. The slope of x / |x|
// is at most 1 / epsilon, and the squared norm of grad at most 8, so with K^2 the largest M times
// the square of the largest gain of k, grad J has the Lipschitz constant
//
//     L = K^2 + 8 weight / epsilon    for L2,      L = (K^2 + 8 weight) / epsilon    for L1.
#pragma once

#include <cmath>

#include "kernels/deblur/workspace.h"

namespace halotile::deblur {

// These steps take a site and a convolution's value there.
//
// From k * u, M psi(k * u - f).
struct Misfit {
  const float* data;
  const float* trust;
  float* to;
  float l1;  // One or zero.
  float epsilon;

  HALOTILE_PORTABLE void operator()(const Site& site, float blurred) const {
    const int64_t at = site.at;
    const float misfit = blurred - data[at];
    to[at] = over_root(trust[at] * misfit, l1 > 0 ? misfit * misfit + epsilon * epsilon : 1);
  }
};

// grad J(u), given that of the data term.
struct Slope {
  const float* u;
  Unknown unknown;
  float weight;
  float epsilon;

  HALOTILE_PORTABLE Vector flux(int64_t at, int64_t right, int64_t down, int x, int y) const {
    const Vector gradient = unknown.counted({u[at + right] - u[at], u[at + down] - u[at]}, x, y);
    const float scale = over_root(weight, gradient.squared() + epsilon * epsilon);
    return {scale * gradient.x, scale * gradient.y};
  }

  HALOTILE_PORTABLE float operator()(const Site& site, float of_data) const {
    const auto [x, y, at, left, right, up, down] = site;
    const Vector here = flux(at, right, down, x, y);
    return of_data + ((flux(at + left, -left, down, x - 1, y).x - here.x) +
                      (flux(at + up, right, -up, x, y - 1).y - here.y));
  }
};

struct Descend {
  Slope slope;
  float* to;
  float step;

  HALOTILE_PORTABLE void operator()(const Site& site, float of_data) const {
    to[site.at] = slope.u[site.at] - step * slope(site, of_data);
  }
};

// Adds a gradient to Nesterov's sum of them, and finds the next point to descend from.
struct Extrapolate {
  Slope slope;
  float* anchor;  // The start, less the weighted sum of gradients.
  float* next;
  float step;
  float share;

  HALOTILE_PORTABLE void operator()(const Site& site, float of_data) const {
    const int64_t at = site.at;
    const float moved = anchor[at] - step * slope(site, of_data);
    anchor[at] = moved;
    next[at] = slope.u[at] + share * (moved - slope.u[at]);
  }
};

struct Copy {
  const float* from;
  float* to;

  HALOTILE_PORTABLE void operator()(const Site& site) const { to[site.at] = from[site.at]; }
};

template <typename Loop>
double lipschitz_constant(const Problem<Loop>& problem) {
  const double gain = problem.stiffness;
  return (problem.l1 ? gain / problem.epsilon : gain) + 8.0 * problem.weight / problem.epsilon;
}

// Calls a Step of the slope at `u` and of `rest` at every site.
template <typename Step, typename Loop, typename Convolver, typename... Rest>
void step_from(const Problem<Loop>& problem, const Convolver& convolver, const float* u,
               Rest... rest) {
  const Workspace& space = problem.space;
  convolver.convolve_for(
      Misfit{space.data, space.trust, space.blurred, problem.l1 ? 1.0F : 0.0F, problem.epsilon}, u,
      false);
  convolver.convolve_for(Step{{u, problem.unknown, problem.weight, problem.epsilon}, rest...},
                         space.blurred, true);
}

// Any step under 2 / L lowers J.
inline constexpr double kDescentStep = 1.9;

template <typename Loop, typename Convolver>
void solve_by_descent(const Problem<Loop>& problem, const Convolver& convolver, int iterations) {
  const Workspace& space = problem.space;
  const auto step = static_cast<float>(kDescentStep / lipschitz_constant(problem));
  float* from = space.u;
  float* to = space.spare[0];
  for (int done = 0; done < iterations; ++done) {
    step_from<Descend>(problem, convolver, from, to, step);
    std::swap(from, to);
  }
  if (from != space.u) problem.loop.torus(space.size, Copy{from, space.u});
}

// From A = 0 and z = u, a step is
//
//     a = the positive root of L a^2 = 2 (A + a);   y = (A u + a z) / (A + a)
//     u = y - grad J(y) / L;   z -= a grad J(u);   A += a
template <typename Loop, typename Convolver>
void solve_by_nesterov(const Problem<Loop>& problem, const Convolver& convolver, int iterations) {
  const Workspace& space = problem.space;
  const double lipschitz = lipschitz_constant(problem);
  const auto next_weight = [&](double sum) {
    return (1 + std::sqrt(1 + 2 * lipschitz * sum)) / lipschitz;
  };
  float* y = space.spare[0];
  float* z = space.spare[1];
  problem.loop.torus(space.size, Copy{space.u, y});
  problem.loop.torus(space.size, Copy{space.u, z});
  double sum = 0;
  for (int left = iterations; left-- > 0;) {
    step_from<Descend>(problem, convolver, y, space.u, static_cast<float>(1 / lipschitz));
    if (left == 0) break;
    const double weight = next_weight(sum);
    sum += weight;
    const double share = next_weight(sum) / (sum + next_weight(sum));
    step_from<Extrapolate>(problem, convolver, space.u, z, y, static_cast<float>(weight),
                           static_cast<float>(share));
  }
}

template <typename Loop, typename Convolver>
void solve_by_gradients(const Problem<Loop>& problem, const Convolver& convolver,
                        const DeblurMethod& method) {
  if (method.solver == DeblurSolver::nesterov)
    return solve_by_nesterov(problem, convolver, method.iterations);
  solve_by_descent(problem, convolver, method.iterations);
}

}  // namespace halotile::deblur
