// halotile-kernels: times a recipe's stage, warm, on float32 pixels already in the device's memory.
//
//     halotile-kernels RECIPE cpu|gpu WIDTH HEIGHT IN.f32 OUT.f32
//
// IN and OUT are raw images of one band. The recipe must leave nothing to a survey. It prints the
// median of its runs, in seconds. Only the last stage is timed; any before it make its input.
#include <fcntl.h>
#include <fmt/core.h>
#include <tbb/parallel_for.h>

#include <algorithm>

#include "core/error.h"
#include "core/grid.h"
#include "core/host_buffer.h"
#include "core/pool.h"
#include "core/stopwatch.h"
#include "io/file.h"
#include "src/recipe.h"
#include "src/survey/survey.h"
#include "tiling/chain.h"

#if HALOTILE_HAS_CUDA
#include "core/cuda.h"
#endif

namespace halotile {
namespace {

// An image with padded rows on the host.
struct Buffer {
  Buffer(const Rect& rect, int bands)
      : memory(Planes<float>::padded_elements(rect.size(), bands) * sizeof(float)),
        planes(Planes<float>::padded(reinterpret_cast<float*>(memory.data()), rect, bands)) {}

  // The same planes in a copy of its memory.
  Planes<float> in(std::byte* copy) const {
    return Planes<float>::padded(reinterpret_cast<float*>(copy), planes.rect(), planes.count);
  }
  std::span<std::byte> row(int64_t y, int64_t width) const {
    return std::as_writable_bytes(std::span(planes[0].at(0, y), width));
  }

  HostBuffer memory;
  Planes<float> planes;
};

double median_seconds(int runs, const std::function<double()>& timed) {
  if (timed() > 1) runs = 3;
  std::vector<double> seconds(runs);
  std::ranges::generate(seconds, timed);
  std::ranges::sort(seconds);
  return seconds[runs / 2];
}

// In tiles on every core, as a job would do it.
double time_on_cpu(const Link& link, const Buffer& input, const Buffer& output) {
  const int64_t side = ceil_div(512, link.footprint.input_pixels);
  const Grid tiles{output.planes.rect(), link.footprint.tile.value_or(Size{side, side})};
  const Link::Extents largest = link.largest_extents(tiles.cell);
  Pool<HostBuffer> scratches([&] {
    return std::make_unique<HostBuffer>(
        link.stage->scratch_bytes(largest.padded.size(), largest.output.size(), false));
  });
  return median_seconds(5, [&] {
    const Stopwatch watch;
    tbb::parallel_for(int64_t{0}, tiles.count(), [&](int64_t index) {
      const Link::Extents extents = link.extents(tiles.at(index));
      link.stage->run({.input = input.planes.cropped(extents.padded).view(),
                       .output = output.planes.cropped(extents.output),
                       .image = link.input.size,
                       .largest = largest.padded.size(),
                       .scratch = scratches.borrow()->data()});
    });
    return watch.seconds();
  });
}

#if HALOTILE_HAS_CUDA
double time_on_gpu(const Link& link, const Buffer& input, const Buffer& output) {
  select_gpu(0);
  const Stream stream;
  const Rect& padded = input.planes.rect();
  const Rect& image = output.planes.rect();
  const GpuBuffer from(input.memory.size());
  const GpuBuffer to(output.memory.size());
  const GpuBuffer scratch(link.stage->scratch_bytes(padded.size(), image.size(), true));
  upload(from.data(), input.memory.data(), input.memory.size(), stream.queue());
  Event begin;
  Event end;
  const double seconds = median_seconds(21, [&] {
    begin.record(stream.queue());
    link.stage->run({.input = input.in(from.data()).view(),
                     .output = output.in(to.data()),
                     .image = link.input.size,
                     .largest = padded.size(),
                     .scratch = scratch.data(),
                     .queue = stream.queue()});
    end.record(stream.queue());
    end.wait();
    return end.seconds_since(begin);
  });
  download(output.memory.data(), to.data(), output.memory.size(), stream.queue());
  end.record(stream.queue());
  end.wait();
  return seconds;
}
#else
double time_on_gpu(const Link& /*link*/, const Buffer& /*input*/, const Buffer& /*output*/) {
  throw JobError("{}", count_gpus().why_none);
}
#endif

void time_kernel(const std::vector<std::string>& words) {
  if (words.size() != 6) throw UsageError("give RECIPE cpu|gpu WIDTH HEIGHT IN.f32 OUT.f32");
  const int64_t width = std::stoll(words[2]);
  const ImageShape shape{{width, std::stoll(words[3])}, 1};
  Survey blind(shape);
  const std::vector<Link> links =
      make_chains(parse_recipe(words[0]).settled(blind).make_stages(shape), shape, {})[0].links;
  const auto input_for = [](const Link& link) {
    return Buffer(link.extents(Rect::of(link.output.size)).padded, link.input.bands);
  };
  const Rect image = Rect::of(shape.size);
  Buffer output = input_for(links[0]);
  const File from(words[4], O_RDONLY, words[4]);
  for (int64_t y = 0; y < image.height; ++y)
    from.read(y * width * sizeof(float), output.row(y, width));

  double seconds = 0;
  for (const Link& link : links) {
    const Buffer input = std::move(output);
    if (link.footprint.border)
      pad(input.planes[0], Rect::of(link.input.size), *link.footprint.border, 0, Queue{});
    output = Buffer(Rect::of(link.output.size), link.output.bands);
    if (&link != &links.back() && (&link + 1)->footprint.border) {
      throw UsageError("only the first stage may have a border rule");
    }
    seconds = (words[1] == "gpu" ? time_on_gpu : time_on_cpu)(link, input, output);
  }
  fmt::print("{}\n", seconds);
  const File to(words[5], O_WRONLY | O_CREAT | O_TRUNC, words[5]);
  for (int64_t y = 0; y < image.height; ++y)
    to.write(y * width * sizeof(float), output.row(y, width));
}

}  // namespace
}  // namespace halotile

int main(int argc, char** argv) {
  try {
    halotile::time_kernel({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "halotile-kernels: %s\n", error.what()));
    return 1;
  }
}
