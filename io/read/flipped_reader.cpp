#include "io/read/flipped_reader.h"

#include <span>

namespace halotile {
namespace {

class FlippedReader final : public ChunkReader {
 public:
  FlippedReader(std::shared_ptr<ChunkReader> stored, std::vector<unsigned> bits)
      : stored_(std::move(stored)), bits_(std::move(bits)) {}

  ChunkLayout layout() const override { return stored_->layout(); }
  void release() override { stored_->release(); }
  void read(const RawPlanes& chunk) override {
    stored_->read(chunk);
    flip_bits(chunk, bits_);
  }

 private:
  std::shared_ptr<ChunkReader> stored_;
  std::vector<unsigned> bits_;
};

}  // namespace

void flip_bits(const RawPlanes& planes, const std::vector<unsigned>& bits) {
  for (int plane = 0; plane < std::ssize(bits); ++plane) {
    const auto flip = [&]<typename T>(T own) {
      for (T& value : std::span(planes.plane<T>(plane).data, planes.rect.area())) value ^= own;
    };
    planes.type == PixelType::uint8 ? flip(static_cast<std::uint8_t>(bits[plane]))
                                    : flip(static_cast<std::uint16_t>(bits[plane]));
  }
}

std::shared_ptr<ChunkReader> make_flipped_reader(std::shared_ptr<ChunkReader> stored,
                                                 std::vector<unsigned> bits) {
  return std::make_shared<FlippedReader>(std::move(stored), std::move(bits));
}

}  // namespace halotile
