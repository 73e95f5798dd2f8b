// Owning types for Little CMS's handles.
#pragma once

#include <lcms2.h>

#include <memory>

namespace halotile::lcms {

using Profile = std::unique_ptr<void, decltype(&cmsCloseProfile)>;
using Curve = std::unique_ptr<cmsToneCurve, decltype(&cmsFreeToneCurve)>;

inline Profile owned(cmsHPROFILE profile) { return {profile, cmsCloseProfile}; }
inline Curve owned(cmsToneCurve* curve) { return {curve, cmsFreeToneCurve}; }

}  // namespace halotile::lcms
