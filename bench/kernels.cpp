// halotile-kernels: times a recipe's last step, warm, on float32 pixels already in the device's
// memory. Any steps before it make its input.
//
//     halotile-kernels RECIPE cpu|gpu WIDTH HEIGHT IN.f32 OUT.f32
//     halotile-kernels network SIDE
//
// IN and OUT are raw images of one band. The recipe must leave nothing to a survey. The second form
// times the denoising network alone, on a GPU. Both print the median of their runs, in seconds.
#include <fcntl.h>
#include <fmt/format.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <random>

#include "core/error.h"
#include "core/grid.h"
#include "core/host_buffer.h"
#include "core/pool.h"
#include "core/stopwatch.h"
#include "io/disk/file.h"
#include "kernels/network/unet.h"
#include "src/recipe/recipe.h"
#include "src/survey/survey.h"
#include "tiling/plan.h"

#if HALOTILE_HAS_CUDA
#include "core/cuda.h"
#endif

namespace halotile {
namespace {

// Memory on a device, and a queue for the work on it.
struct OnCpu {
  explicit OnCpu(size_t bytes) : memory(bytes) {}

  static Queue queue() { return {}; }
  static void wait() {}
  void set(std::span<const std::byte> from) const {
    std::memcpy(memory.data(), from.data(), from.size());
  }
  void get(std::span<std::byte> to) const { std::memcpy(to.data(), memory.data(), to.size()); }

  HostBuffer memory;
};

#if HALOTILE_HAS_CUDA
struct OnGpu {
  explicit OnGpu(size_t bytes) : memory(bytes) {}

  Queue queue() const { return stream.queue(); }
  void wait() const { check_cuda(cudaStreamSynchronize(queue().stream), "run a kernel"); }
  void set(std::span<const std::byte> from) const {
    upload(memory.data(), from.data(), from.size(), queue());
    wait();
  }
  void get(std::span<std::byte> to) const {
    download(to.data(), memory.data(), to.size(), queue());
    wait();
  }

  GpuBuffer memory;
  Stream stream;
};
#endif

template <typename Device>
class Image {
 public:
  Image(const Rect& rect, int bands)
      : rect_(rect),
        bands_(bands),
        bytes_(Planes<float>::padded_elements(rect.size(), bands) * sizeof(float)),
        device_(bytes_) {}

  Planes<float> planes() const { return planes_in(device_.memory.data()); }

  void read(const std::string& path, Size size) const {
    const File file(path, O_RDONLY, path);
    const HostBuffer host(bytes_);
    for_rows(host, size, [&](auto offset, auto row) { file.read(offset, row); });
    device_.set({host.data(), bytes_});
  }

  void write(const std::string& path, Size size) const {
    const File file(path, O_WRONLY | O_CREAT | O_TRUNC, path);
    const HostBuffer host(bytes_);
    device_.get({host.data(), bytes_});
    for_rows(host, size, [&](auto offset, auto row) { file.write(offset, row); });
  }

 private:
  Planes<float> planes_in(std::byte* memory) const {
    return Planes<float>::padded(reinterpret_cast<float*>(memory), rect_, bands_);
  }

  template <typename Visit>
  void for_rows(const HostBuffer& host, Size size, const Visit& visit) const {
    for (int64_t y = 0; y < size.height; ++y) {
      const std::span row(planes_in(host.data())[0].at(0, y), size.width);
      visit(y * row.size_bytes(), std::as_writable_bytes(row));
    }
  }

  Rect rect_;
  int bands_;
  size_t bytes_;
  Device device_;
};

// A stage that has a tile of its own gets it, with its halo, on as many streams as a job has. Any
// other gets tiles that fit the cache on a CPU, and the whole image on a GPU.
template <typename Device>
class StageRun {
 public:
  explicit StageRun(const Link& link)
      : link_(link),
        tiles_{Rect::of(link.output.size), tile_for(link)},
        largest_(link.largest_extents(tiles_.cell)),
        lanes_([this] {
          return std::make_unique<Device>(
              link_.stage->scratch_bytes(largest_.padded.size(), largest_.output.size(), kOnGpu));
        }) {}

  void operator()(const Planes<float>& input, const Planes<float>& output) {
    if (const auto& border = link_.footprint.border) {
      const auto lane = lanes_.borrow();
      pad(input[0], Rect::of(link_.input.size), *border, 0, lane->queue());
      if (tiles_.count() > 1) lane->wait();
    }
    tbb::parallel_for(int64_t{0}, tiles_.count(), [&](int64_t index) {
      const auto lane = lanes_.borrow();
      const Link::Extents extents = link_.extents(tiles_.at(index));
      link_.stage->run({.input = input.cropped(extents.padded).view(),
                        .output = output.cropped(extents.output),
                        .image = link_.input.size,
                        .largest = largest_.padded.size(),
                        .scratch = lane->memory.data(),
                        .queue = lane->queue()});
      lane->wait();
    });
  }

  static constexpr bool kOnGpu = !std::is_same_v<Device, OnCpu>;

 private:
  static Size tile_for(const Link& link) {
    if (link.footprint.tile && !(kOnGpu && link.footprint.bounded)) return *link.footprint.tile;
    const int64_t side = ceil_div(512, link.footprint.input_pixels);
    return kOnGpu ? link.output.size : Size{side, side};
  }

  const Link& link_;
  Grid tiles_;
  Link::Extents largest_;
  Pool<Device> lanes_;
};

double median_seconds(
    int runs, const std::function<void()>& work, const std::function<void()>& prepare = [] {}) {
  const auto timed = [&] {
    prepare();
    const Stopwatch watch;
    work();
    return watch.seconds();
  };
  if (timed() > 1) runs = 3;
  std::vector<double> seconds(runs);
  std::ranges::generate(seconds, timed);
  std::ranges::sort(seconds);
  return seconds[runs / 2];
}

template <typename Device>
void time_links(const std::vector<Link>& links, size_t first_timed, const std::string& from,
                const std::string& to) {
  std::deque<Image<Device>> images;
  std::deque<StageRun<Device>> stages;
  for (const Link& link : links) {
    images.emplace_back(link.extents(Rect::of(link.output.size)).padded, link.input.bands);
    stages.emplace_back(link);
  }
  images.emplace_back(Rect::of(links.back().output.size), links.back().output.bands);
  images.front().read(from, links.front().input.size);

  constexpr bool kOnGpu = StageRun<Device>::kOnGpu;
  const int threads = tbb::this_task_arena::max_concurrency();
  tbb::task_arena arena(kOnGpu ? lanes_for(threads) : threads);
  const auto run = [&](size_t first, size_t end) {
    arena.execute([&] {
      for (size_t i = first; i < end; ++i) stages[i](images[i].planes(), images[i + 1].planes());
    });
  };
  run(0, first_timed);
  fmt::print("{}\n", median_seconds(kOnGpu ? 21 : 5, [&] { run(first_timed, links.size()); }));
  images.back().write(to, links.back().output.size);
}

#if HALOTILE_HAS_CUDA
void time_network(int64_t side) {
  const Rect pixels{0, 0, side, side};
  const OnGpu device(scratch_bytes_of<unet::Workspace<std::uint16_t>>(pixels));
  Scratch scratch(device.memory.data());
  const auto space = unet::Workspace<std::uint16_t>::in(scratch, pixels);
  // Random float16 numbers between 0.25 and 4, of either sign. A GPU multiplies zeros faster.
  std::vector<std::uint16_t> features(space.features().rect.area() * unet::kFeatures);
  std::mt19937 random(1);
  for (std::uint16_t& bits : features) bits = 0x3400 + (random() & 0x8FFF);
  const auto run = [&] {
    unet::run(Network::measured, {pixels, space.domain}, space, device.queue());
    device.wait();
  };
  const auto set_features = [&] {
    upload(space.features().data, features.data(), 2 * features.size(), device.queue());
    device.wait();
  };
  fmt::print("{}\n", median_seconds(21, run, set_features));
}
#endif

void time_kernel(const std::vector<std::string>& words) {
#if HALOTILE_HAS_CUDA
  if (words.size() == 2 && words[0] == "network") return time_network(std::stoll(words[1]));
#endif
  if (words.size() != 6) throw UsageError("give RECIPE cpu|gpu WIDTH HEIGHT IN.f32 OUT.f32");
  const ImageShape shape{{std::stoll(words[2]), std::stoll(words[3])}, 1};
  Survey blind(shape);
  Recipe recipe = parse_recipe(words[0]).settled(blind);
  const std::vector<Link> links = make_chains(recipe.make_stages(shape), shape, {})[0].links;
  recipe.steps.pop_back();
  const size_t first_timed = recipe.make_stages(shape).size();
  if (words[1] != "gpu") return time_links<OnCpu>(links, first_timed, words[4], words[5]);
#if HALOTILE_HAS_CUDA
  time_links<OnGpu>(links, first_timed, words[4], words[5]);
#else
  throw JobError("{}", count_gpus().why_none);
#endif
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
