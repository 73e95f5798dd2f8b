#include "io/codec/staged_pixels.h"

#include <fcntl.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include "core/error.h"

namespace halotile {

StagedPixels::StagedPixels(const std::filesystem::path& path, size_t memory,
                           std::function<void(double)> progress, const std::string& label)
    : file_(path, O_RDONLY, label), memory_(memory), progress_(std::move(progress)) {
  const auto tiff = TiffFile::for_reading(path, 0);
  layout_ = tiff->layout();
  ensure(layout_.codec == Codec::none && layout_.block_planes() == 1 && layout_.bits % 8 == 0,
         "a picture's staging file holds plain pixels");
  for (int64_t cell = 0; cell < layout_.grid.count(); ++cell)
    offsets_.push_back(tiff->locate(cell, 0).offset);
}

void StagedPixels::read(const Rect& wanted, std::uint8_t* to) const {
  const int64_t pixel = pixel_bytes();
  const int64_t stride = layout_.grid.cell.width * pixel;
  std::vector<std::uint8_t> stored;
  layout_.grid.for_each(wanted, [&](int64_t cell, const Rect& block) {
    const Rect part = block.clipped(wanted);
    const auto read_rows = [&](std::uint8_t* into) {
      file_.read(offsets_[cell] + (part.y - block.y) * stride,
                 std::as_writable_bytes(std::span(into, part.height * stride)));
    };
    if (part.width == wanted.width && part.width == layout_.grid.cell.width)
      return read_rows(to + (part.y - wanted.y) * stride);
    stored.resize(part.height * stride);
    read_rows(stored.data());
    for (int64_t y = 0; y < part.height; ++y) {
      std::copy_n(&stored[y * stride + (part.x - block.x) * pixel], part.width * pixel,
                  to + ((part.y - wanted.y + y) * wanted.width + part.x - wanted.x) * pixel);
    }
  });
}

void StagedPixels::encode_in_parts(Size part, int copies,
                                   const std::function<std::string(const Rect&)>& encode,
                                   const std::function<void(const std::string&)>& write) const {
  using tbb::filter_mode;
  const Grid parts{Rect::of(size()), part};
  const size_t at_once = std::clamp<size_t>(memory_ / (copies * part.area() * pixel_bytes()), 1,
                                            2 * tbb::this_task_arena::max_concurrency());
  int64_t begun = 0;
  double written = 0;
  const auto next = [&](tbb::flow_control& flow) {
    if (begun == parts.count()) flow.stop();
    return parts.at(begun++);
  };
  const auto write_part = [&](const std::string& bytes) {
    write(bytes);
    progress_(++written / static_cast<double>(parts.count()));
  };
  tbb::parallel_pipeline(
      at_once, tbb::make_filter<void, Rect>(filter_mode::serial_in_order, next) &
                   tbb::make_filter<Rect, std::string>(filter_mode::parallel, encode) &
                   tbb::make_filter<std::string, void>(filter_mode::serial_in_order, write_part));
}

}  // namespace halotile
