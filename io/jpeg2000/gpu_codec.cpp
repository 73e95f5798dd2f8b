#include "io/jpeg2000/gpu_codec.h"

#include <vector>

#include "core/error.h"

#if HALOTILE_HAS_CUDA
#include "core/cuda.h"
#include "io/jpeg2000/nvjpeg2000.h"
#endif

namespace halotile {

#if HALOTILE_HAS_CUDA

namespace nvjpeg2000 {
namespace {

const Library& library() {
  static const Library loaded;
  return loaded;
}

void check(int status) {
  if (status != 0) throw GpuError(fmt::format("nvJPEG2000's error {}", status), "try --device cpu");
}

using Owned = std::unique_ptr<void, int (*)(Object)>;

template <typename Create, typename... Parents>
Owned own(Create create, int (*destroy)(Object), const Parents&... parents) {
  Object made = nullptr;
  check(create(parents.get()..., &made));
  return {made, destroy};
}

Word word_for(PixelType type) {
  return type == PixelType::uint8 ? kUint8 : (type == PixelType::uint16 ? kUint16 : kInt16);
}

// A stream with room for one tile's pixels.
class Bench {
 public:
  Bench(int gpu, size_t bytes) : gpu_(gpu), memory_(bytes) {}

  Queue select() const {
    select_gpu(gpu_);
    return stream_.queue();
  }
  std::byte* memory() const { return memory_.data(); }
  void wait() {
    done_.record(stream_.queue());
    done_.wait();
  }

 private:
  int gpu_;
  Stream stream_;
  Event done_;
  GpuBuffer memory_;
};

class Decoder final : public GpuTileDecoder {
 public:
  Decoder(int gpu, const Grid& tiles, int bands, size_t bytes)
      : tiles_(tiles), bands_(bands), bench_(gpu, bytes) {
    // Otherwise a longer tile has its buffers made again, which waits for the whole GPU.
    check(library().SetDeviceMemoryPadding(bytes / 2, handle_.get()));
    check(library().SetPinnedMemoryPadding(bytes / 2, handle_.get()));
  }

  void decode(const std::string& codestream, std::span<const int> bands,
              const RawPlanes& tile) override {
    const Queue queue = bench_.select();
    std::vector<void*> planes(bands_);
    for (int band = 0; band < bands_; ++band)
      planes[band] = bench_.memory() + band * tile.plane_bytes();
    std::vector<size_t> row_bytes(bands_, tile.row_bytes());
    Image image{planes.data(), row_bytes.data(), word_for(tile.type), static_cast<Word>(bands_)};
    check(library().StreamParse(handle_.get(), codestream.data(), codestream.size(), 0, 0,
                                parsed_.get()));
    const int status =
        library().DecodeTile(handle_.get(), state_.get(), parsed_.get(), options_.get(),
                             tiles_.index_of(tile.rect), 0, &image, queue.stream);
    bench_.wait();
    check(status);
    for (int plane = 0; plane < tile.count; ++plane) {
      download(tile.data + plane * tile.plane_bytes(), planes[bands[plane] - 1], tile.plane_bytes(),
               queue);
    }
    bench_.wait();
  }

 private:
  Grid tiles_;
  int bands_;
  Bench bench_;
  Owned handle_ = own(library().CreateSimple, library().Destroy);
  Owned state_ = own(library().DecodeStateCreate, library().DecodeStateDestroy, handle_);
  Owned parsed_ = own(library().StreamCreate, library().StreamDestroy);
  Owned options_ = own(library().DecodeParamsCreate, library().DecodeParamsDestroy);
};

class Encoder final : public GpuTileEncoder {
 public:
  Encoder(int gpu, const Settings& settings)
      : settings_(settings), bench_(gpu, settings.tile.area() * pixel_bytes()) {}

  std::string encode(const std::uint8_t* pixels, Size size) override {
    const Queue queue = bench_.select();
    describe(size);
    void* plane = bench_.memory();
    size_t row_bytes = size.width * pixel_bytes();
    upload(plane, pixels, size.height * row_bytes, queue);
    const Image image{&plane, &row_bytes, word_for(settings_.type),
                      static_cast<Word>(settings_.bands)};
    check(library().Encode(handle_.get(), state_.get(), options_.get(), &image, queue.stream));
    bench_.wait();
    size_t length = 0;
    const auto retrieve = [&](char* to) {
      check(library().EncodeRetrieveBitstream(handle_.get(), state_.get(), to, &length,
                                              queue.stream));
    };
    retrieve(nullptr);
    std::string bytes(length, '\0');
    retrieve(bytes.data());
    bench_.wait();
    return bytes;
  }

 private:
  size_t pixel_bytes() const { return settings_.bands * size_of(settings_.type); }

  void describe(Size size) const {
    const auto width = static_cast<Word>(size.width);
    const auto height = static_cast<Word>(size.height);
    std::vector<Band> bands(settings_.bands,
                            {width, height, static_cast<std::uint8_t>(settings_.bits),
                             static_cast<std::uint8_t>(settings_.type == PixelType::int16)});
    const bool is_colour = settings_.bands == 3;
    Coding coding{.colours = is_colour ? kSrgb : kGrey,
                  .width = width,
                  .height = height,
                  .band_count = static_cast<Word>(bands.size()),
                  .bands = bands.data(),
                  .mixes_colours = static_cast<Word>(is_colour),
                  .resolutions = static_cast<Word>(settings_.resolutions)};
    check(library().EncodeParamsSetEncodeConfig(options_.get(), &coding));
    check(library().EncodeParamsSetInputFormat(options_.get(), is_colour ? kInterleaved : kPlanar));
  }

  Settings settings_;
  Bench bench_;
  Owned handle_ = own(library().EncoderCreateSimple, library().EncoderDestroy);
  Owned state_ = own(library().EncodeStateCreate, library().EncodeStateDestroy, handle_);
  Owned options_ = own(library().EncodeParamsCreate, library().EncodeParamsDestroy);
};

std::string find_version() try {
  std::array<int, 3> parts{};
  for (int part = 0; part < 3; ++part) check(library().GetProperty(part, &parts[part]));
  const auto [major, minor, patch] = parts;
  if (major != 0 || minor < kOldestRelease || minor > kNewestRelease) return {};
  return fmt::format("{}.{}.{}", major, minor, patch);
} catch (const GpuError&) {
  return {};
}

}  // namespace
}  // namespace nvjpeg2000

std::string nvjpeg2000_version() {
  static const std::string version = nvjpeg2000::find_version();
  return version;
}

std::unique_ptr<GpuTileDecoder> GpuTileDecoder::make(int gpu, const Codestream& index) {
  select_gpu(gpu);
  const size_t bytes = index.tiles().cell.area() * index.bands() * ceil_div(index.bits(), 8);
  return std::make_unique<nvjpeg2000::Decoder>(gpu, index.tiles(), index.bands(), bytes);
}

std::unique_ptr<GpuTileEncoder> GpuTileEncoder::make(int gpu, const Settings& settings) {
  select_gpu(gpu);
  return std::make_unique<nvjpeg2000::Encoder>(gpu, settings);
}

#else

std::string nvjpeg2000_version() { return {}; }

std::unique_ptr<GpuTileDecoder> GpuTileDecoder::make(int /*gpu*/, const Codestream& /*index*/) {
  throw GpuError("this build of halotile has no CUDA", "give --device cpu");
}

std::unique_ptr<GpuTileEncoder> GpuTileEncoder::make(int /*gpu*/, const Settings& /*settings*/) {
  throw GpuError("this build of halotile has no CUDA", "give --device cpu");
}

#endif

}  // namespace halotile
