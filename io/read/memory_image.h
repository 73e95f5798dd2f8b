// Images that are in memory already, as an input or as a result.
#pragma once

#include <memory>

#include "core/host_buffer.h"
#include "io/read/input.h"

namespace halotile {

// Returns a reader of `planes`, whose memory must outlive the reader.
std::shared_ptr<ChunkReader> make_memory_reader(const StridedPlanes& planes);

// Like make_memory_reader(), for bytes that are non-zero at invalid pixels. The reader inverts them
// to give a validity mask.
std::shared_ptr<ChunkReader> make_hole_reader(const StridedPlanes& holes);

// An image that owns its pixels, which are initially zero.
class MemoryImage {
 public:
  MemoryImage(Encoding encoding, const Rect& rect)
      : encoding_(std::move(encoding)), rect_(rect), buffer_(encoding_.bytes(rect.size())) {}

  const Encoding& encoding() const { return encoding_; }
  const Rect& rect() const { return rect_; }
  void translate(int64_t across, int64_t down) { rect_ = rect_.translated(across, down); }
  StoredTile tile() const { return {&encoding_, buffer_.data(), rect_}; }
  Planes<float> floats() const;  // The pixel type must be float32.

  // Returns readers that see the image with its top left corner at (0, 0). They must not outlive
  // the image.
  Layers layers() const;

 private:
  Encoding encoding_;
  Rect rect_;
  HostBuffer buffer_;
};

// Creates an input that has no file. Messages call it `name`.
Input input_in_memory(std::string name, Size size, Layers layers, bool rgb);

}  // namespace halotile
