// Taking codestreams apart and joining them, and the GPU's codec beside OpenJPEG.
#include <fstream>
#include <random>
#include <sstream>

#include "core/error.h"
#include "datasets/mirror.h"
#include "io/jpeg2000/gpu_codec.h"
#include "src/job/run.h"
#include "src/measure/compare.h"
#include "tests/support/folder.h"
#include "tests/support/in_memory.h"

namespace halotile::test {
namespace {

Codestream::Read reading(const std::string& bytes) {
  return [bytes](std::uint64_t offset, size_t count) {
    return bytes.substr(std::min(offset, bytes.size()), count);
  };
}

class Jpeg2000 : public DeviceTest {
 protected:
  struct Kind {
    std::vector<std::string> options;
    std::vector<int> bands = {4};
    PixelType type = PixelType::uint16;
  };

  std::string path(const std::string& name) const { return folder_.path() / name; }

  // Returns the file's bytes. The scene is scaled to use more bits of a wider type.
  std::string write(const std::string& name, Size size, const Kind& kind,
                    const char* device = "cpu", std::optional<Rect> window = {}) const {
    const char* recipe = kind.type == PixelType::uint8    ? "convolve --kernel 1"
                         : kind.type == PixelType::uint16 ? "convolve --kernel 9,7,5"
                                                          : "convolve --kernel -90,70";
    run(parse_recipe(recipe), open_mirrored("datasets/L7_ETMs.tif", {.bands = kind.bands}, size),
        path(name),
        {.device = device,
         .window = window,
         .output = {.creation_options = kind.options, .type = kind.type, .overwrite = true}});
    std::stringstream bytes;
    bytes << std::ifstream(path(name), std::ios::binary).rdbuf();
    return bytes.str();
  }

  std::string save(const std::string& name, const std::string& bytes) const {
    std::ofstream(path(name), std::ios::binary) << bytes;
    return path(name);
  }

  static std::vector<std::byte> chunk_of(const Input& input, int64_t index) {
    const ChunkLayout layout = input.layers.readers[0]->layout();
    std::vector<std::byte> bytes(layout.chunk_bytes());
    input.layers.readers[0]->read(
        {bytes.data(), layout.grid.at(index), layout.type, layout.planes});
    return bytes;
  }

 private:
  TemporaryFolder folder_;
};

std::vector<std::string> tiles_of_512() {
  return {"BLOCKXSIZE=512", "BLOCKYSIZE=512", "RESOLUTIONS=4"};
}

TEST_F(Jpeg2000, ATileAloneHasItsOwnPixels) {
  const std::string whole =
      write("in.jp2", {1500, 700},
            {{"BLOCKXSIZE=512", "BLOCKYSIZE=512", "TILEPARTS=RESOLUTIONS", "PLT=YES"}});
  const Codestream index = Codestream::index(reading(whole)).value();
  ASSERT_EQ(index.tiles().count(), 6);
  EXPECT_EQ(index.bits(), 16);
  for (int64_t tile = 0; tile < 6; ++tile) {
    const std::string alone = index.with_only(tile, reading(whole));
    EXPECT_LT(alone.size(), index.bytes_of(tile) + 300);
    EXPECT_EQ(chunk_of(open_input(save("alone.j2k", alone), {}), tile),
              chunk_of(open_input(path("in.jp2"), {}), tile));
  }
}

TEST_F(Jpeg2000, TilesThatWereEncodedApartJoinIntoTheImage) {
  const Grid tiles{{0, 0, 1100, 700}, {512, 512}};
  Kind kind{tiles_of_512()};
  kind.options.emplace_back("PRECINCTS={512,512}");
  std::string joined;
  for (int64_t tile = 0; tile < tiles.count(); ++tile) {
    const auto read = reading(write("tile.jp2", tiles.area.size(), kind, "cpu", tiles.at(tile)));
    const Codestream index = Codestream::index(read).value();
    joined += (tile == 0 ? index.header_for(tiles) : "") + index.as_tile(tile, read);
  }
  write("whole.tif", tiles.area.size(), {});
  const std::string file = save("joined.j2k", joined += Codestream::kEnd);
  EXPECT_EQ(compare(path("whole.tif"), file).largest_difference, 0);
}

TEST_F(Jpeg2000, OnlyAWholeAndReversibleFileIsIndexed) {
  EXPECT_FALSE(Codestream::index(reading(write("in.jp2", {600, 600}, {{"QUALITY=50"}}))));
  const std::string whole = write("in.jp2", {600, 600}, {tiles_of_512()});
  EXPECT_TRUE(Codestream::index(reading(whole)));
  EXPECT_FALSE(Codestream::index(reading(whole), 512 * 512 + 1));
  for (size_t length = whole.size() - 1; length > 0; length = length * 9 / 10)
    EXPECT_FALSE(Codestream::index(reading(whole.substr(0, length)))) << length;
  const size_t last_tile = whole.rfind(std::string("\xFF\x90\x00\x0A", 4));
  EXPECT_FALSE(Codestream::index(reading(whole.substr(0, last_tile) += Codestream::kEnd)));
}

class GpuJpeg2000 : public Jpeg2000 {
 protected:
  void SetUp() override {
    use("gpu");
    if (nvjpeg2000_version().empty()) GTEST_SKIP() << "nvJPEG2000 is not installed";
  }

  // Returns nothing if the first tile is refused.
  static std::optional<std::vector<std::byte>> first_tile(const std::string& file,
                                                          std::optional<int> gpu) try {
    const Input input = open_input(file, {});
    input.layers.readers[0]->decode_on(gpu);
    return chunk_of(input, 0);
  } catch (const JobError&) {
    return std::nullopt;
  }
};

TEST_F(GpuJpeg2000, DecodesTheBitsThatOpenJpegDoes) {
  for (const Kind& kind :
       {Kind{}, Kind{{"BLOCKXSIZE=640", "BLOCKYSIZE=640", "NBITS=15"}},
        Kind{{"QUALITY=20", "REVERSIBLE=YES"}}, Kind{{}, {4}, PixelType::int16},
        Kind{tiles_of_512(), {3, 2, 1}, PixelType::uint8}, Kind{tiles_of_512(), {1, 2, 3, 4}}}) {
    const auto read = reading(write("in.jp2", {1500, 1100}, kind));
    const std::vector<int> bands = {static_cast<int>(kind.bands.size()), 1};
    const Input input = open_input(path("in.jp2"), {.bands = bands});
    EXPECT_GT(input.layers.readers[0]->gpu_saving(), 0);
    const Codestream index = Codestream::index(read).value();
    const auto decoder = GpuTileDecoder::make(0, index);
    for (int64_t tile = 0; tile < index.tiles().count(); ++tile) {
      const std::vector<std::byte> expected = chunk_of(input, tile);
      std::vector<std::byte> found(expected.size());
      decoder->decode(index.with_only(tile, read), bands,
                      {found.data(), index.tiles().at(tile), kind.type, 2});
      EXPECT_TRUE(found == expected) << testing::PrintToString(kind.options) << tile;
    }
  }
}

TEST_F(GpuJpeg2000, LeavesToTheCpuWhatItCannotDecode) {
  write("in.jp2", {1500, 1100}, {{"CODEBLOCK_STYLE=BYPASS,RESET,TERMALL"}});
  EXPECT_TRUE(first_tile(path("in.jp2"), 0).value() == first_tile(path("in.jp2"), {}).value());
}

// The format has no checksum, so neither decoder notices all damage.
TEST_F(GpuJpeg2000, RefusesAllTheDamageThatOpenJpegDoes) {
  const std::string whole = write("in.jp2", {1024, 512}, {tiles_of_512()});
  const size_t start = whole.find("jp2c") + 4;
  const size_t second = whole.rfind(std::string("\xFF\x90\x00\x0A", 4));
  std::mt19937 chance(1);
  int refused = 0;
  for (int trial = 0; trial < 200; ++trial) {
    std::string damaged = whole;
    // Either a few bytes of the headers, or a sector.
    const bool is_sector = trial % 2 == 0;
    const size_t at = start + chance() % (is_sector ? second - start : 200);
    for (size_t i = 0; i < (is_sector ? 4096 : 2); ++i)
      damaged.at(at + i) = static_cast<char>(trial % 4 == 0 ? 0 : chance());
    const std::string file = save("damaged.jp2", damaged);
    if (first_tile(file, {})) continue;
    ++refused;
    EXPECT_FALSE(first_tile(file, 0).has_value()) << trial << " at " << at - start;
  }
  EXPECT_GT(refused, 20);
}

TEST_F(GpuJpeg2000, EncodesTheSamePixelsAndTagsInNoMoreBytes) {
  for (const Kind& kind :
       {Kind{}, Kind{{"NBITS=15", "RESOLUTIONS=5"}}, Kind{tiles_of_512(), {4}, PixelType::int16},
        Kind{tiles_of_512(), {3, 2, 1}, PixelType::uint8}}) {
    const std::string by_cpu = write("cpu.jp2", {2100, 1300}, kind);
    const std::string by_gpu = write("gpu.jp2", {2100, 1300}, kind, "gpu");
    EXPECT_NE(by_cpu.find("Created by OpenJPEG"), by_cpu.npos);
    EXPECT_EQ(by_gpu.find("Created by OpenJPEG"), by_gpu.npos);
    EXPECT_LT(by_gpu.size(), by_cpu.size() * 101 / 100);
    EXPECT_EQ(compare(path("cpu.jp2"), path("gpu.jp2")).largest_difference, 0);
    const Input expected = open_input(path("cpu.jp2"), {});
    const Input found = open_input(path("gpu.jp2"), {});
    EXPECT_EQ(found.description.geotransform, expected.description.geotransform);
    EXPECT_EQ(found.description.crs_name(), expected.description.crs_name());
    EXPECT_EQ(found.description.items().size(), expected.description.items().size());
    EXPECT_EQ(found.layers.encoding.bits, expected.layers.encoding.bits);
    EXPECT_EQ(found.own_options, expected.own_options);
    EXPECT_EQ(found.files.size(), expected.files.size());
    EXPECT_NE(read_stored_record(path("gpu.jp2")).text, "");
  }
}

}  // namespace
}  // namespace halotile::test
