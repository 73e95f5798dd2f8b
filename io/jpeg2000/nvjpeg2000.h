// The part of nvJPEG2000's binary interface that halotile calls. The library is not in CUDA's
// toolkit, so a build cannot count on its header.
#pragma once

#include <array>
#include <cstdint>

#include "core/gpu.h"
#include "core/gpu_library.h"

namespace halotile::nvjpeg2000 {

// The structures below are the same in these releases of version 0. The file's name does not change
// with them.
inline constexpr int kOldestRelease = 8;
inline constexpr int kNewestRelease = 11;

using Object = void*;
using Word = std::uint32_t;

enum : Word { kUint8, kUint16, kInt16 };  // NOLINT(performance-enum-size)
enum : Word { kSrgb = 1, kGrey };         // NOLINT(performance-enum-size)
enum : Word { kPlanar, kInterleaved };    // NOLINT(performance-enum-size)

struct Image {
  void** planes;
  std::size_t* row_bytes;
  Word type;
  Word bands;
};

struct Band {
  Word width;
  Word height;
  std::uint8_t bits;
  std::uint8_t is_signed;
};

struct Coding {
  Word container = 0;  // A bare codestream.
  Word colours = 0;
  std::uint16_t profile = 0;
  Word width = 0;
  Word height = 0;
  std::array<Word, 3> tiling{};
  Word band_count = 0;
  Band* bands = nullptr;
  std::array<Word, 2> packet_markers{};
  Word progression = 0;
  Word layers = 1;
  Word mixes_colours = 0;
  Word resolutions = 0;
  std::array<Word, 2> block{64, 64};
  Word block_style = 0;
  Word is_irreversible = 0;
  std::array<Word, 67> precincts{};
};

// Each function returns 0 on success.
struct Library {
  GpuLibrary file{"libnvjpeg2k.so.0"};

#define HALOTILE_FUNCTION(name, ...) \
  int (*const name)(__VA_ARGS__) = file.find<int(__VA_ARGS__)>("nvjpeg2k" #name)
  HALOTILE_FUNCTION(GetProperty, int, int*);
  HALOTILE_FUNCTION(CreateSimple, Object*);
  HALOTILE_FUNCTION(Destroy, Object);
  HALOTILE_FUNCTION(SetDeviceMemoryPadding, std::size_t, Object);
  HALOTILE_FUNCTION(SetPinnedMemoryPadding, std::size_t, Object);
  HALOTILE_FUNCTION(DecodeStateCreate, Object, Object*);
  HALOTILE_FUNCTION(DecodeStateDestroy, Object);
  HALOTILE_FUNCTION(DecodeParamsCreate, Object*);
  HALOTILE_FUNCTION(DecodeParamsDestroy, Object);
  HALOTILE_FUNCTION(StreamCreate, Object*);
  HALOTILE_FUNCTION(StreamDestroy, Object);
  HALOTILE_FUNCTION(StreamParse, Object, const char*, std::size_t, int, int, Object);
  HALOTILE_FUNCTION(DecodeTile, Object, Object, Object, Object, Word, Word, Image*, CUstream_st*);
  HALOTILE_FUNCTION(EncoderCreateSimple, Object*);
  HALOTILE_FUNCTION(EncoderDestroy, Object);
  HALOTILE_FUNCTION(EncodeStateCreate, Object, Object*);
  HALOTILE_FUNCTION(EncodeStateDestroy, Object);
  HALOTILE_FUNCTION(EncodeParamsCreate, Object*);
  HALOTILE_FUNCTION(EncodeParamsDestroy, Object);
  HALOTILE_FUNCTION(EncodeParamsSetEncodeConfig, Object, Coding*);
  HALOTILE_FUNCTION(EncodeParamsSetInputFormat, Object, Word);
  HALOTILE_FUNCTION(Encode, Object, Object, Object, const Image*, CUstream_st*);
  HALOTILE_FUNCTION(EncodeRetrieveBitstream, Object, Object, char*, std::size_t*, CUstream_st*);
#undef HALOTILE_FUNCTION
};

}  // namespace halotile::nvjpeg2000
