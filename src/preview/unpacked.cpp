#include "src/preview/unpacked.h"

#include <algorithm>

#include "kernels/convert/convert.h"

namespace halotile {

MemoryImage unpacked(const MemoryImage& stored, const Rect& part) {
  const MemoryImage piece(stored.encoding(), part);
  copy_overlap(stored.tile().values(), piece.tile().values());
  copy_overlap(stored.tile().masks(), piece.tile().masks());
  const int bands = stored.encoding().bands();
  const HostBuffer padded(Planes<float>::padded_elements(part.size(), bands + 1) * sizeof(float));
  const auto planes = Planes<float>::padded(reinterpret_cast<float*>(padded.data()), part, bands);
  unpack(piece.tile(), planes, planes[bands], Queue{});

  Encoding working = Encoding::working(bands, false);
  working.origins = stored.encoding().origins;
  MemoryImage image(working, part);
  for (int band = 0; band < bands; ++band) {
    for (int64_t y = part.y; y < part.bottom(); ++y)
      std::copy_n(planes[band].at(part.x, y), part.width, image.floats()[band].at(part.x, y));
  }
  return image;
}

}  // namespace halotile
