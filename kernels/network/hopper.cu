// The networks' wide layers on Hopper, whose tensor cores reach their full rate only through the
// instructions that four warps issue together. A block stays on its multiprocessor, and keeps the
// weights of 64 outputs in shared memory. Each of its groups of four warps works through patches of
// cells, and copies the next chunk of channels while it multiplies the last.
#include "kernels/launch.cuh"
#include "kernels/network/layer_call.cuh"
#include "kernels/network/tensor_cores.cuh"

namespace halotile::unet {
namespace {

constexpr int kGroups = 4;
constexpr int kGroupThreads = 32 * kWarps;
constexpr int kWarpRows = 2;
constexpr int kRows = kWarps * kWarpRows;
constexpr int kStagedColumns = kColumns + 2;
constexpr int kStagedCells = kStagedColumns * (kRows + 2);
constexpr int kSlice = 2 * kPanel;  // The outputs of one block.
constexpr int kMatrixBytes = 2 * 16 * kSlice;
using Sums = float[kSlice / 8][4];

template <int Level>
struct Patches {
  static constexpr int kWidth = kWidths[Level];
  static constexpr int kSlices = kWidth / kSlice;
  static constexpr int kMatrices = 9 * kWidth / 16;
  static constexpr int kChunk = Level == 1 ? 32 : 16;  // As many channels as there is room for.
  static constexpr int kChunks = kWidth / kChunk;
  static constexpr int kPitch = kChunk + 8;  // The gap puts adjacent cells in different banks.
  static constexpr int kBuffer = kStagedCells * kPitch;
  static constexpr int kSharedBytes = kMatrices * kMatrixBytes + kGroups * 2 * kBuffer * 2;
};

// Keeps the compiler from moving any use of the sums across the start or the end of the products.
__device__ __forceinline__ void pin(Sums (&rows)[kWarpRows]) {
#pragma unroll
  for (int i = 0; i < kWarpRows * kSlice / 8; ++i) {
    float* four = rows[i % kWarpRows][i / kWarpRows];
    asm volatile("" : "+f"(four[0]), "+f"(four[1]), "+f"(four[2]), "+f"(four[3])::"memory");
  }
}

// Starts to add the product of each warp's 16 x 16 matrix and a 16 x 64 matrix in shared memory.
// That one consists of blocks of 8 x 8, in the order (8 outputs, 8 inputs, output, input).
__device__ __forceinline__ void start_product(Sums& s, uint4 cells, std::uint32_t matrix) {
  constexpr std::uint64_t kStrides = std::uint64_t{256 / 16} << 32 | 128 / 16 << 16;
#define HALOTILE_FOUR(i) "+f"(s[i][0]), "+f"(s[i][1]), "+f"(s[i][2]), "+f"(s[i][3])
  asm volatile(
      "wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, "
      "%10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, "
      "%28, %29, %30, %31}, {%32, %33, %34, %35}, %36, 1, 1, 1, 0;"
      : HALOTILE_FOUR(0), HALOTILE_FOUR(1), HALOTILE_FOUR(2), HALOTILE_FOUR(3), HALOTILE_FOUR(4),
        HALOTILE_FOUR(5), HALOTILE_FOUR(6), HALOTILE_FOUR(7)
      : "r"(cells.x), "r"(cells.y), "r"(cells.z), "r"(cells.w), "l"(kStrides | matrix / 16));
#undef HALOTILE_FOUR
}

// Copies two panels of weights into shared memory. Each word of a lane's fragments belongs to
// another block of 8 x 8.
template <int Level>
__device__ __forceinline__ void load_matrices(const uint4* panels, std::uint32_t* matrices) {
  constexpr int kPanelLoads = Patches<Level>::kMatrices * 64;
#pragma unroll 9
  for (int i = static_cast<int>(threadIdx.x); i < 2 * kPanelLoads; i += kGroups * kGroupThreads) {
    const uint4 four = __ldg(panels + i);
    const int at = i % kPanelLoads;
    std::uint32_t* to =
        matrices + at / 64 * 512 + i / kPanelLoads * 256 + at % 64 / 32 * 128 + i % 32;
    to[0] = four.x;
    to[32] = four.y;
    to[64] = four.z;
    to[96] = four.w;
  }
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  __syncthreads();
}

template <int Level>
__device__ __forceinline__ void stage_chunk(const LayerCall& call, int2 corner, int chunk,
                                            std::uint16_t* staged) {
  using P = Patches<Level>;
  constexpr int kRuns = P::kChunk / 8;
  const unsigned thread = threadIdx.x % kGroupThreads;
  const unsigned channel = thread % kRuns * 8;
  const std::uint16_t* from = call.from + chunk * P::kChunk + channel;
#pragma unroll 4
  for (unsigned cell = thread / kRuns; cell < kStagedCells; cell += kGroupThreads / kRuns) {
    const unsigned x = corner.x - 1 + cell % kStagedColumns;
    const unsigned y = corner.y - 1 + cell / kStagedColumns;
    const bool present =
        x < static_cast<unsigned>(call.width) && y < static_cast<unsigned>(call.height);
    const std::size_t at = present ? y * call.width + x : 0;
    start_copy(staged + cell * P::kPitch + channel, from + at * P::kWidth, present);
  }
}

// `cells` is the address from which the lane loads its first row, and `matrices` that of the
// chunk's first matrix.
template <int Level>
__device__ __forceinline__ void multiply_chunk(Sums (&sums)[kWarpRows], std::uint32_t cells,
                                               std::uint32_t matrices) {
  using P = Patches<Level>;
  constexpr int kSteps = P::kChunk / 16;
  pin(sums);
#pragma unroll
  for (int step = 0; step < 3 * kSteps; ++step) {
    const int column = step / kSteps;
    uint4 rows[kWarpRows + 2];
#pragma unroll
    for (int row = 0; row < kWarpRows + 2; ++row) {
      const int cell = row * kStagedColumns + column;
      rows[row] = load_matrix(cells + 2 * (cell * P::kPitch + step % kSteps * 16));
    }
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
    for (int i = 0; i < 3 * kWarpRows; ++i) {
      const int tap = i / kWarpRows;
      const int matrix = (column * P::kWidth / 16 + step % kSteps) * 3 + tap;
      start_product(sums[i % kWarpRows], rows[i % kWarpRows + tap],
                    matrices + matrix * kMatrixBytes);
    }
    asm volatile("wgmma.commit_group.sync.aligned;\nwgmma.wait_group.sync.aligned 0;" ::: "memory");
  }
  pin(sums);
}

template <Role Kind, int Level>
__global__ void __launch_bounds__(kGroups* kGroupThreads, 1)
    wide_layer_kernel(const __grid_constant__ LayerCall call) {
  using P = Patches<Level>;
  using Channels = Run<kPanel / 8>;
  extern __shared__ __align__(128) std::uint32_t matrices[];
  const int lane = static_cast<int>(threadIdx.x) % 32;
  const int first_row = static_cast<int>(threadIdx.x) / 32 % kWarps * kWarpRows;
  const int group = __shfl_sync(~0U, static_cast<int>(threadIdx.x) / kGroupThreads, 0);
  const int slice = static_cast<int>(blockIdx.x);
  std::uint16_t* buffers = reinterpret_cast<std::uint16_t*>(matrices) +
                           P::kMatrices * kMatrixBytes / 2 + group * 2 * P::kBuffer;

  const Area& region = call.region;
  const int across = (region.right - region.left + kColumns - 1) / kColumns;
  const int count = across * ((region.bottom - region.top + kRows - 1) / kRows);
  const auto corner_of = [&](int turn) {
    const int patch = call.upwards ? count - 1 - turn : turn;
    return int2{region.left + patch % across * kColumns, region.top + patch / across * kRows};
  };
  const int stride = kGroups * static_cast<int>(gridDim.y);
  int turn = group * static_cast<int>(gridDim.y) + static_cast<int>(blockIdx.y);
  int2 corner = corner_of(turn);
  if (turn < count) stage_chunk<Level>(call, corner, 0, buffers);
  load_matrices<Level>(call.weights + slice * P::kMatrices * kMatrixBytes / 16, matrices);

  for (; turn < count; turn += stride) {
    Sums sums[kWarpRows] = {};
    // Calls visit(sums, half, run, is_inside) for each run that the lane computes.
    const auto for_each_run = [&](const auto& visit) {
#pragma unroll
      for (int i = 0; i < 2 * kWarpRows; ++i) {
        const int x = corner.x + i % 2 * 8 + lane / 4;
        const int y = corner.y + first_row + i / 2;
        auto* runs = reinterpret_cast<Channels*>(
            call.to + (int64_t{y} * call.width + x) * P::kWidth + slice * kSlice);
        const bool is_inside = x < region.right && y < region.bottom;
        visit(sums[i / 2], i % 2, runs + lane % 4, is_inside);
        visit(sums[i / 2] + kPanel / 8, i % 2, runs + 4 + lane % 4, is_inside);
      }
    };
    if constexpr (Kind == Role::merge) {
      for_each_run([](auto* panel, int half, const Channels* run, bool is_inside) {
        (is_inside ? *run : Channels{}).start(panel, half);
      });
    }
    const int2 next_corner = corner_of(turn + stride);
#pragma unroll 1
    for (int chunk = 0; chunk < P::kChunks; ++chunk) {
      asm volatile("cp.async.wait_all;\nbar.sync %0, %1;" ::"r"(group + 1), "n"(kGroupThreads)
                   : "memory");
      const bool is_last = chunk + 1 == P::kChunks;
      if (!is_last || turn + stride < count) {
        stage_chunk<Level>(call, is_last ? next_corner : corner, is_last ? 0 : chunk + 1,
                           buffers + (chunk + 1) % 2 * P::kBuffer);
      }
      const int first = (first_row * kStagedColumns + lane % 16) * P::kPitch + lane / 16 * 8;
      multiply_chunk<Level>(sums, shared_address(buffers + chunk % 2 * P::kBuffer + first),
                            shared_address(matrices) + chunk * P::kChunk / 16 * 3 * kMatrixBytes);
    }
    for_each_run([](const auto* panel, int half, Channels* run, bool is_inside) {
      if (is_inside) *run = Channels::of<Kind>(panel, half);
    });
    corner = next_corner;
  }
}

int attribute_of(Queue queue, cudaDeviceAttr attribute) {
  int value = 0;
  check_cuda(cudaDeviceGetAttribute(&value, attribute, queue.gpu), "describe itself");
  return value;
}

template <int Level>
bool run_level(Role role, const LayerCall& call, Queue queue) {
  using P = Patches<Level>;
  const auto kernel = role == Role::branch ? wide_layer_kernel<Role::branch, Level>
                                           : wide_layer_kernel<Role::merge, Level>;
  if (!allow_shared(kernel, P::kSharedBytes)) return false;
  const unsigned processors = attribute_of(queue, cudaDevAttrMultiProcessorCount);
  launch(kernel, {P::kSlices, processors / P::kSlices}, kGroups * kGroupThreads, queue, call,
         P::kSharedBytes);
  return true;
}

}  // namespace

bool run_on_hopper(const Layer& layer, const LayerCall& call, Queue queue) {
  if (attribute_of(queue, cudaDevAttrComputeCapabilityMajor) != 9) return false;
  return (layer.level == 1 ? run_level<1> : run_level<2>)(layer.role, call, queue);
}

}  // namespace halotile::unet
