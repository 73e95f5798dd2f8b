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

void StagedPixels::read(int64_t top, int64_t rows, std::uint8_t* to) const {
  const Rect wanted{0, top, size().width, rows};
  const int64_t pixel = bands() * sample_bytes();
  const int64_t stride = layout_.grid.cell.width * pixel;
  std::vector<std::uint8_t> stored;
  layout_.grid.for_each(wanted, [&](int64_t cell, const Rect& block) {
    const Rect part = block.clipped(wanted);
    stored.resize(part.height * stride);
    file_.read(offsets_[cell] + (part.y - block.y) * stride,
               std::as_writable_bytes(std::span(stored)));
    for (int64_t y = 0; y < part.height; ++y) {
      std::copy_n(&stored[y * stride], part.width * pixel,
                  to + (part.y - top + y) * row_bytes() + part.x * pixel);
    }
  });
}

void StagedPixels::encode_in_runs(int64_t rows,
                                  const std::function<std::string(int64_t, int64_t)>& encode,
                                  const std::function<void(const std::string&)>& write) const {
  using tbb::filter_mode;
  const int64_t height = size().height;
  const size_t at_once = std::clamp<size_t>(memory_ / (4 * rows * row_bytes()), 1,
                                            2 * tbb::this_task_arena::max_concurrency());
  int64_t begun = 0;
  int64_t written = 0;
  const auto next = [&](tbb::flow_control& flow) {
    if (begun >= height) flow.stop();
    return std::exchange(begun, begun + rows);
  };
  const auto encode_run = [&](int64_t top) { return encode(top, std::min(rows, height - top)); };
  const auto write_run = [&](const std::string& bytes) {
    write(bytes);
    report_row(written = std::min(written + rows, height));
  };
  tbb::parallel_pipeline(
      at_once, tbb::make_filter<void, int64_t>(filter_mode::serial_in_order, next) &
                   tbb::make_filter<int64_t, std::string>(filter_mode::parallel, encode_run) &
                   tbb::make_filter<std::string, void>(filter_mode::serial_in_order, write_run));
}

}  // namespace halotile
