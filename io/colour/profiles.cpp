#include "io/colour/profiles.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "io/colour/lcms.h"

namespace halotile {
namespace {

std::string profile_of(const Chromaticities& xy, const lcms::Curve& curve, bool grey,
                       const std::string& name) {
  const cmsCIExyY white{xy[0], xy[1], 1};
  const cmsCIExyYTRIPLE colours{{xy[2], xy[3], 1}, {xy[4], xy[5], 1}, {xy[6], xy[7], 1}};
  const std::array curves = {curve.get(), curve.get(), curve.get()};
  const lcms::Profile profile =
      lcms::owned(grey ? cmsCreateGrayProfile(cmsD50_xyY(), curve.get())
                       : cmsCreateRGBProfile(&white, &colours, curves.data()));
  if (!profile) return {};  // The primaries lie on one line.
  const std::unique_ptr<cmsMLU, decltype(&cmsMLUfree)> text(cmsMLUalloc(nullptr, 1), cmsMLUfree);
  cmsMLUsetASCII(text.get(), "en", "US", name.c_str());
  cmsWriteTag(profile.get(), cmsSigProfileDescriptionTag, text.get());
  cmsUInt32Number size = 0;
  cmsSaveProfileToMem(profile.get(), nullptr, &size);
  std::string bytes(size, '\0');
  if (cmsSaveProfileToMem(profile.get(), bytes.data(), &size) == FALSE) return {};
  // The header's time of making becomes the first moment of the year 2000.
  return bytes.replace(24, 12, "\7\320\0\1\0\1\0\0\0\0\0\0", 12);
}

lcms::Curve srgb_curve() {
  constexpr std::array kTerms = {2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045};
  return lcms::owned(cmsBuildParametricToneCurve(nullptr, 4, kTerms.data()));
}

// These return light as a multiple of diffuse white, which ITU-R BT.2408 puts at 203 cd/m².
double light_of_pq(double value) {
  const double root = std::pow(value, 1 / 78.84375);
  const double ratio = std::max(root - 0.8359375, 0.0) / (18.8515625 - 18.6875 * root);
  return 10'000 * std::pow(ratio, 1 / 0.1593017578125) / 203;
}

double light_of_hlg(double value) {
  const double scene = value <= 0.5
                           ? value * value / 3
                           : (std::exp((value - 0.55991073) / 0.17883277) + 0.28466892) / 12;
  return 1000 * std::pow(scene, 1.2) / 203;
}

// A profile has nothing above white, so the upper half of the light is eased towards it.
lcms::Curve hdr_curve(double (*light_of)(double)) {
  std::array<cmsUInt16Number, 1024> table{};
  for (size_t i = 0; i < table.size(); ++i) {
    const double light = light_of(static_cast<double>(i) / (table.size() - 1));
    table[i] = std::lround(UINT16_MAX * (light < 0.5 ? light : 1 - 0.25 / light));
  }
  return lcms::owned(cmsBuildTabulatedToneCurve16(nullptr, table.size(), table.data()));
}

}  // namespace

std::string srgb_profile(bool grey) {
  return profile_of(kSrgbPrimaries, srgb_curve(), grey, "sRGB");
}

std::string adobe_rgb_profile() {
  return profile_of({0.3127, 0.329, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06},
                    lcms::owned(cmsBuildGamma(nullptr, 563.0 / 256)), false,
                    "Compatible with Adobe RGB (1998)");
}

std::string gamma_profile(const Chromaticities& primaries, double gamma, bool grey) {
  return profile_of(primaries, lcms::owned(cmsBuildGamma(nullptr, gamma)), grey,
                    fmt::format("Gamma {:.3g}", gamma));
}

std::string coded_profile(int primaries, int transfer) {
  static const std::map<int, Chromaticities> kPrimaries = {
      {4, {0.31, 0.316, 0.67, 0.33, 0.21, 0.71, 0.14, 0.08}},
      {5, {0.3127, 0.329, 0.64, 0.33, 0.29, 0.6, 0.15, 0.06}},
      {6, {0.3127, 0.329, 0.63, 0.34, 0.31, 0.595, 0.155, 0.07}},
      {7, {0.3127, 0.329, 0.63, 0.34, 0.31, 0.595, 0.155, 0.07}},
      {9, {0.3127, 0.329, 0.708, 0.292, 0.17, 0.797, 0.131, 0.046}},
      {11, {0.314, 0.351, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06}},
      {12, {0.3127, 0.329, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06}}};
  static const std::map<int, double> kGammas = {{4, 2.2}, {5, 2.8}, {8, 1}, {17, 2.6}};
  // Viewers show a still picture with any of the curves of ordinary video as sRGB.
  lcms::Curve curve = srgb_curve();
  if (is_hdr_transfer(transfer)) {
    curve = hdr_curve(transfer == 16 ? light_of_pq : light_of_hlg);
  } else if (kGammas.contains(transfer)) {
    curve = lcms::owned(cmsBuildGamma(nullptr, kGammas.at(transfer)));
  } else if (!kPrimaries.contains(primaries)) {
    return {};
  }
  return profile_of(kPrimaries.contains(primaries) ? kPrimaries.at(primaries) : kSrgbPrimaries,
                    curve, false,
                    fmt::format("H.273 primaries {}, transfer {}", primaries, transfer));
}

std::string kind_of_profile(const std::string& profile) {
  return profile.size() < 20 ? "" : profile.substr(16, 4);
}

}  // namespace halotile
