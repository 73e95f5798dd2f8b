#include "src/job/early_chunks.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "core/bytes.h"
#include "tiling/engine.h"

namespace halotile::test {
namespace {

// Eight chunks of 64 KiB, each filled with its number.
class NumberedChunks final : public ChunkReader {
 public:
  explicit NumberedChunks(bool sequential) : sequential_(sequential) {}
  ChunkLayout layout() const override {
    return {.grid = {{0, 0, 256, 2048}, {256, 256}}, .planes = 1, .sequential = sequential_};
  }
  void read(const RawPlanes& chunk) override {
    decoded.push_back(chunk.rect.y / 256);
    std::fill_n(chunk.data, chunk.bytes(), static_cast<std::byte>(decoded.back()));
  }
  void release() override { ++releases; }

  std::vector<int64_t> decoded;
  int releases = 0;

 private:
  bool sequential_;
};

struct KeptRun {
  explicit KeptRun(bool sequential)
      : file(std::make_shared<NumberedChunks>(sequential)), chunks(file) {}

  // Reads those chunks, checks their pixels, and returns the ones that had to be decoded.
  std::vector<int64_t> read(const std::vector<int64_t>& indices) {
    file->decoded.clear();
    std::vector<std::byte> pixels(64_KiB);
    for (const int64_t index : indices) {
      chunks.read({pixels.data(), chunks.layout().grid.at(index), PixelType::uint8, 1});
      EXPECT_EQ(std::ranges::count(pixels, static_cast<std::byte>(index)), std::ssize(pixels));
    }
    return file->decoded;
  }

  std::shared_ptr<NumberedChunks> file;
  EarlyChunks chunks;
};

using ChunkList = std::vector<int64_t>;

TEST(EarlyChunks, ThePassDecodesOnlyWhatTheSurveyDidNotKeep) {
  KeptRun run(false);
  run.chunks.limit_to(150_KiB);
  run.read({1, 4, 6});
  run.chunks.release();
  EXPECT_EQ(run.read({1, 4, 6}), ChunkList{6});
  run.chunks.begin_pass();
  EXPECT_EQ(run.chunks.limit_to(1_MiB), 2 * (64_KiB + 4_KiB));
  EXPECT_EQ(run.read({0, 1, 4, 6}), (ChunkList{0, 6}));
  EXPECT_EQ(run.read({0, 1}), (ChunkList{0, 1})) << "a chunk is freed once the pass has read it";
}

TEST(EarlyChunks, ASequentialReaderGoesOnFromWhereTheSurveyStopped) {
  KeptRun run(true);
  run.chunks.limit_to(1_MiB);
  run.read({0, 1, 2});
  run.chunks.release();
  run.chunks.begin_pass();
  EXPECT_EQ(run.read({0, 1, 2, 3}), ChunkList{3});
  EXPECT_EQ(run.file->releases, 0);
  run.chunks.release();
  EXPECT_EQ(run.file->releases, 1);
}

TEST(EarlyChunks, ASequentialReaderIsKeptWholeOrNotAtAll) {
  KeptRun run(true);
  run.chunks.limit_to(300_KiB);
  run.read({0, 1});
  run.chunks.release();
  EXPECT_EQ(run.file->releases, 1);
  EXPECT_EQ(run.read({0, 1}), (ChunkList{0, 1}));
}

TEST(EarlyChunks, ReadingAheadEndsWithTheTimeOrTheRoom) {
  for (const size_t in_time : {2, 99}) {
    KeptRun run(false);
    run.chunks.limit_to(220_KiB);
    with_threads(1, [&] {
      run.chunks.read_ahead({0, 300, 9, 1200}, [&] { return run.file->decoded.size() >= in_time; });
    });
    run.chunks.begin_pass();
    EXPECT_EQ(run.read({1, 2, 3, 4}), (in_time == 2 ? ChunkList{3, 4} : ChunkList{4}));
  }
}

TEST(EarlyChunks, AllIsDroppedWhenTheJobNeedsTheRoom) {
  KeptRun run(false);
  run.chunks.limit_to(1_MiB);
  run.read({2, 3});
  run.chunks.limit_to(100_KiB);
  EXPECT_EQ(run.read({2, 3, 2}), (ChunkList{2, 3, 2}));
}

}  // namespace
}  // namespace halotile::test
