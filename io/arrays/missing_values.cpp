#include "io/arrays/missing_values.h"

#include <algorithm>
#include <span>

namespace halotile {
namespace {

class MissingReader final : public ChunkReader {
 public:
  MissingReader(std::shared_ptr<ChunkReader> stored, MissingValues missing, PixelValue nodata)
      : stored_(std::move(stored)), missing_(std::move(missing)), nodata_(nodata) {}

  ChunkLayout layout() const override { return stored_->layout(); }
  void release() override { stored_->release(); }
  void read(const RawPlanes& chunk) override {
    stored_->read(chunk);
    visit_type(chunk.type, [&]<typename T>(T) { replace<T>(chunk); });
  }

 private:
  template <typename T>
  void replace(const RawPlanes& chunk) const {
    const auto least = static_cast<T>(nearest_value(chunk.type, missing_.least));
    const auto most = static_cast<T>(nearest_value(chunk.type, missing_.most));
    const auto nodata = static_cast<T>(nodata_);
    for (int plane = 0; plane < chunk.count; ++plane) {
      const std::span<T> values(chunk.plane<T>(plane).data, chunk.rect.area());
      for (T& value : values) value = value < least || value > most ? nodata : value;
      for (const PixelValue mark : missing_.marks)
        std::ranges::replace(values, static_cast<T>(mark), nodata);
    }
  }

  std::shared_ptr<ChunkReader> stored_;
  MissingValues missing_;
  PixelValue nodata_;
};

}  // namespace

std::optional<PixelValue> MissingValues::representative(PixelType type) const {
  if (!marks.empty()) return marks[0];
  if (!any()) return std::nullopt;
  if (is_float(type)) return NAN;
  for (const PixelValue end : {nearest_value(type, -INFINITY), nearest_value(type, INFINITY)}) {
    if (end < least || end > most) return end;
  }
  return std::nullopt;
}

std::shared_ptr<ChunkReader> make_missing_reader(std::shared_ptr<ChunkReader> stored,
                                                 MissingValues missing, PixelValue nodata) {
  return std::make_shared<MissingReader>(std::move(stored), std::move(missing), nodata);
}

}  // namespace halotile
