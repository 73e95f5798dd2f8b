#include "src/survey/dust_survey.h"

#include "core/grid.h"
#include "kernels/repair/retouch_kernel.h"

namespace halotile {

double plainly_damaged_share(Survey& survey, double white) {
  constexpr float kPlainOdds = 2;
  constexpr Size kPart{256, 256};
  constexpr Size kSquare{64, 64};
  // Near a patch's side, a real line or edge is seen without what explains it.
  constexpr int64_t kUnseenRim = 8;

  struct Part {
    Planes<const float> patch;
    Rect rect;
    double damaged = 0;  // The valid pixels in cells that have damage.
    double valid = 0;
  };
  std::vector<Part> parts;
  for (const Planes<float>& patch : survey.untouched_patches()) {
    // The network's cells lie on a grid that begins at the image's corner.
    const Grid grid{patch.rect().aligned(kPart.width), kPart};
    for (int64_t i = 0; i < grid.count(); ++i)
      parts.push_back({patch.view(), grid.at(i).clipped(patch.rect())});
  }

  const size_t mask_bytes = Planes<float>::padded_elements(kPart, 1) * sizeof(float);
  const size_t bytes =
      Retouch::scratch_bytes(kPart.grown(Retouch::kReach), kPart, survey.shape().bands, false);
  survey.in_parallel(parts.size(), mask_bytes + bytes, [&](size_t i, std::byte* scratch) {
    Part& part = parts[i];
    const auto mask = Planes<float>::padded(reinterpret_cast<float*>(scratch), part.rect, 1);
    run_retouch(
        {.input = part.patch.cropped(part.rect.grown(Retouch::kReach).clipped(part.patch.rect())),
         .output = mask,
         .white = static_cast<float>(white),
         .odds = {.doubtful = kPlainOdds, .speck = kPlainOdds, .line = kPlainOdds},
         .gives_mask = true,
         .scratch = scratch + mask_bytes},
        {});
    const Rect counted = part.patch.rect().grown(-kUnseenRim);
    const Grid cells{part.rect, kSquare};
    for (int64_t cell = 0; cell < cells.count(); ++cell) {
      const Rect rect = cells.at(cell).clipped(counted);
      bool is_damaged = false;
      double valid = 0;
      for (int64_t y = rect.y; y < rect.bottom(); ++y) {
        for (int64_t x = rect.x; x < rect.right(); ++x) {
          is_damaged = is_damaged || *mask[0].at(x, y) == 0;
          valid += is_valid(*part.patch[0].at(x, y)) ? 1 : 0;
        }
      }
      part.damaged += is_damaged ? valid : 0;
      part.valid += valid;
    }
  });
  double damaged = 0;
  double valid = 0;
  for (const Part& part : parts) {
    damaged += part.damaged;
    valid += part.valid;
  }
  return valid > 0 ? damaged / valid : 0;
}

}  // namespace halotile
