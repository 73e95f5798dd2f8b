// The noise that halotile assumes: white noise smoothed by a Gaussian. Optics, demosaicking and
// resampling leave real noise like that, and a rule that takes it for white finds hardly any.
#pragma once

#include <array>
#include <cstdint>

#include "core/plane.h"

namespace halotile {

inline constexpr double kMaxGrain = 2;

struct Noise {
  double level = 0;  // Its standard deviation.
  double grain = 0;  // The Gaussian's, in pixels. Zero is white.
};

// The variance of each coefficient of an 8-point DCT along a row, for noise of level one. That of a
// block's coefficient (i, j) is the product of entries i and j.
std::array<double, 8> noise_profile(double grain);

// The power along a row of noise of level one, at a frequency in radians a pixel.
double noise_power(double grain, double frequency);

// 64 random bits that depend on the arguments alone, on any machine.
std::uint64_t random_bits(std::uint64_t seed, int64_t x, int64_t y);

// Fills a plane with noise of level one.
void draw_noise(const Plane<float>& plane, double grain, std::uint64_t seed);

}  // namespace halotile
