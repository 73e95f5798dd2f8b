// A caller's own function, which a job applies to each tile.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "core/gpu.h"
#include "core/raw_planes.h"

namespace halotile {

// A tile with its halo, as far as the image goes. Its memory belongs to the queue's device, is
// ready for any stream, and may be overwritten.
struct UserTile {
  RawPlanes pixels;  // In the file's type, without alpha.
  RawPlanes valid;   // A byte for each value, which is 1 or 0. It has no planes unless asked for.
  Queue queue;

  std::string place() const;  // For messages.
  // Returns once the queue has done all that it was given.
  void wait() const;
};

struct ResultKind {
  int bands = 0;
  PixelType type = PixelType::float32;

  bool operator==(const ResultKind&) const = default;
};

struct UserFunction {
  // Returns the planes to fill, which have the tile's rectangle. It may throw.
  using Room = std::function<RawPlanes(const ResultKind&)>;

  // Many threads call this at once. On a GPU, it may fill the result later, in the tile's queue.
  std::function<void(const UserTile&, const Room&)> call;
  std::optional<ResultKind> result;  // If unset, an extra call on the first tile finds it out.
  int64_t halo = 0;
  bool feather = false;
  bool wants_validity = false;
  // The result is another quantity than the input, although it has the same bands and type.
  bool derived = false;
  // A job resumes only the work of the same version. If it is empty, none is resumed.
  std::string version;
};

}  // namespace halotile
