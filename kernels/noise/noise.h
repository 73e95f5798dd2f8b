// The noise model: white noise smoothed by a Gaussian. Optics, demosaicking and resampling
// correlate real noise in this way, and an estimator that assumes white noise finds hardly any of
// it.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/plane.h"

namespace halotile {

inline constexpr double kMaxGrain = 2;

struct Noise {
  double level = 0;  // The noise's standard deviation, in pixel values.
  double grain = 0;  // The sigma of the smoothing Gaussian, in pixels. Zero means white noise.
  // `level` holds where the pixel value is `brightness`. The variance grows by `shot` for each unit
  // above that, as it does when photons are counted.
  double shot = 0;
  double brightness = 0;
};

// Returns the noise's standard deviation at a pixel value. Shot noise gets Anscombe's extra 3/8 of
// a photon, and a floor, because the line that `shot` draws reaches zero.
double level_at(const Noise& noise, double value);
double least_level(const Noise& noise);

// Bands are analysed and mixed in groups of adjacent ones, so that the work grows only in
// proportion to their number.
inline constexpr int kLargestBandGroup = 256;
struct BandGroup {
  int first;
  int count;
};
std::vector<BandGroup> band_groups(int bands);

// Returns the bytes that the analysis of one such group allocates.
std::size_t band_analysis_bytes(int bands);

// Returns the variance of each coefficient of an 8-point DCT along a row, for noise of level one.
// The variance of a block's coefficient (i, j) is the product of entries i and j.
std::array<double, 8> noise_profile(double grain);

// Returns the power spectrum along a row for noise of level one, at a frequency in radians per
// pixel.
double noise_power(double grain, double frequency);

// Returns 64 random bits that depend on the arguments alone, and are the same on any machine.
std::uint64_t random_bits(std::uint64_t seed, int64_t x, int64_t y);

// Fills a plane with noise of level one.
void draw_noise(const Plane<float>& plane, double grain, std::uint64_t seed);

}  // namespace halotile
