// halotile's own DEFLATE, read back by libdeflate and by ISA-L.
#include "io/codecs.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "core/bytes.h"
#include "io/huffman_deflate.h"

namespace halotile::test {
namespace {

using Bytes = std::vector<std::byte>;

template <typename Draw>
Bytes drawn(size_t count, Draw draw) {
  std::seed_seq seed{count};
  std::mt19937 generator(seed);
  Bytes bytes(count);
  for (std::byte& byte : bytes) byte = static_cast<std::byte>(static_cast<int>(draw(generator)));
  return bytes;
}

Bytes sensor_noise(size_t count) { return drawn(count, std::normal_distribution<float>(0, 12)); }

void expect_to_hold(std::span<std::byte> stream, const Bytes& expected) {
  Bytes back(expected.size());
  EXPECT_EQ(Decompressor::make(Codec::deflate)->decompress(stream, back), expected.size());
  EXPECT_TRUE(back == expected);
  EXPECT_TRUE(is_sound_deflate([&] { return std::exchange(stream, {}); }));
}

size_t checked_size(const Bytes& bytes, std::optional<int> level) {
  Bytes room(compressed_bound(Codec::deflate, bytes.size()));
  const auto stream = Compressor::make(Codec::deflate, level)->compress(bytes, room);
  expect_to_hold(stream, bytes);
  return stream.size();
}

TEST(HuffmanDeflate, HoldsAnyBytesOfAnyLength) {
  for (const size_t count : {size_t{1}, size_t{63}, 4_KiB + 3, 128_KiB, 128_KiB + 1, 300_KiB}) {
    // Halving chances would give the longest codes, and the last has bytes that no sample sees.
    Bytes hidden(count);
    for (size_t i = 64; i < count; i += size_t{7} * 64) hidden[i] = static_cast<std::byte>(i / 64);
    for (const Bytes& bytes :
         {sensor_noise(count), Bytes(count), drawn(count, std::uniform_int_distribution(0, 255)),
          drawn(count, std::geometric_distribution(0.5)), hidden}) {
      Bytes room(2 * count + 1_KiB);
      const std::optional<size_t> size = huffman_deflate(bytes, room);
      ASSERT_TRUE(size) << count;
      expect_to_hold(std::span(room).first(size.value_or(0)), bytes);
    }
  }
}

TEST(HuffmanDeflate, GivesUpRatherThanOverrunItsRoom) {
  const Bytes bytes = drawn(200_KiB, std::uniform_int_distribution(0, 255));
  for (const size_t room : {size_t{0}, size_t{100}, 128_KiB, 200_KiB}) {
    Bytes buffer(room + 64);
    EXPECT_FALSE(huffman_deflate(bytes, std::span(buffer).first(room)));
    EXPECT_TRUE(Bytes(buffer.end() - 64, buffer.end()) == Bytes(64));
  }
}

TEST(DefaultDeflate, ComesWithinTwoPercentOfTheEntropyOfNoise) {
  const double bits = std::log2(12 * std::sqrt(2 * M_PI * M_E));
  EXPECT_LT(checked_size(sensor_noise(512_KiB), {}), 1.02 * bits / 8 * 512_KiB);
}

TEST(DefaultDeflate, StillFindsRepeatsAndFlatParts) {
  Bytes repeated = sensor_noise(512_KiB);
  for (size_t i = 1000; i < repeated.size(); ++i) repeated[i] = repeated[i - 1000];
  EXPECT_LT(checked_size(repeated, {}), huffman_size(repeated) / 2);

  Bytes collar = sensor_noise(512_KiB);
  std::fill(collar.begin() + 256_KiB, collar.end(), std::byte{0});
  EXPECT_LT(100 * checked_size(collar, {}), 105 * checked_size(collar, 1));
  EXPECT_LT(checked_size(drawn(512_KiB, std::uniform_int_distribution(0, 255)), {}), 513_KiB);
}

}  // namespace
}  // namespace halotile::test
