// The model of radar speckle. A pixel's intensity is the backscatter times a random factor, which
// has a gamma distribution with a mean of one. Its shape is the number of looks.
#pragma once

#include <cstdint>

namespace halotile {

inline constexpr double kFewestLooks = 0.5;
inline constexpr double kMostLooks = 1000;

enum class RadarValues : std::uint8_t { intensity, amplitude, decibels };

// The variance and the third central moment of the factor's logarithm.
double log_variance_of(double looks);
double log_skew_of(double looks);
double looks_with_log_variance(double variance);

// What despeckling needs to know of the factor. All but `knee` are in units of its logarithm.
struct Speckle {
  explicit Speckle(double looks);

  float shortfall = 0;  // How far its mean logarithm lies below zero.
  float knee = 0;       // See evened().
  float offset = 0;     // The mean and the deviation of evened().
  float deviation = 0;
  float rarity = 0;  // It exceeds this at one pixel in a million.
};

}  // namespace halotile
