#include "src/job/survey_chunks.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "core/bytes.h"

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
  SurveyChunks chunks;
};

using ChunkList = std::vector<int64_t>;

TEST(SurveyChunks, ThePassDecodesOnlyWhatTheSurveyDidNotKeep) {
  KeptRun run(false);
  run.chunks.limit_to(150_KiB);
  run.read({1, 4, 6});
  run.chunks.release();
  EXPECT_EQ(run.read({1, 4, 6}), ChunkList{6});
  run.chunks.end_survey();
  EXPECT_EQ(run.chunks.limit_to(1_MiB), 2 * (64_KiB + 4_KiB));
  EXPECT_EQ(run.read({0, 1, 4, 6}), (ChunkList{0, 6}));
  EXPECT_EQ(run.read({0, 1}), (ChunkList{0, 1})) << "a chunk is freed once the pass has read it";
}

TEST(SurveyChunks, ASequentialReaderGoesOnFromWhereTheSurveyStopped) {
  KeptRun run(true);
  run.chunks.limit_to(1_MiB);
  run.read({0, 1, 2});
  run.chunks.release();
  run.chunks.end_survey();
  EXPECT_EQ(run.read({0, 1, 2, 3}), ChunkList{3});
  EXPECT_EQ(run.file->releases, 0);
  run.chunks.release();
  EXPECT_EQ(run.file->releases, 1);
}

TEST(SurveyChunks, ASequentialReaderIsKeptWholeOrNotAtAll) {
  KeptRun run(true);
  run.chunks.limit_to(300_KiB);
  run.read({0, 1});
  run.chunks.release();
  EXPECT_EQ(run.file->releases, 1);
  EXPECT_EQ(run.read({0, 1}), (ChunkList{0, 1}));
}

TEST(SurveyChunks, AllIsDroppedWhenTheJobNeedsTheRoom) {
  KeptRun run(false);
  run.chunks.limit_to(1_MiB);
  run.read({2, 3});
  run.chunks.limit_to(100_KiB);
  EXPECT_EQ(run.read({2, 3, 2}), (ChunkList{2, 3, 2}));
}

}  // namespace
}  // namespace halotile::test
