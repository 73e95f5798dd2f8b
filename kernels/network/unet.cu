// The GPU schedule of the networks. A layer is one kernel on the tensor cores, which also does its
// padding, resampling, rectifying and adding. A block stages its cells in shared memory. Each warp
// computes a panel of outputs for a few rows of 16 cells, and uses each row that it loads for all
// three rows of taps.
#include <utility>

#include "kernels/launch.cuh"
#include "kernels/network/layer_call.cuh"
#include "kernels/network/tensor_cores.cuh"
#include "kernels/network/unet.h"

namespace halotile::unet {
namespace {

template <Role Kind, int Level>
struct Tiling {
  static constexpr Layer kLayer{Kind, Level};
  static constexpr int kInputs = kLayer.inputs();
  static constexpr int kOutputs = kLayer.outputs();
  static constexpr int kSide = kLayer.side();
  static constexpr bool kAdds = kLayer.adds();
  static constexpr int kFragments = std::min(kPanel, kOutputs) / 8;  // Each has 8 outputs.
  static constexpr int kPanels = kOutputs / (8 * kFragments);
  static constexpr int kWarpsAcross = std::min(kPanels, kWarps);
  // The coarsest level's weights do not stay in the cache, so a warp uses them for more rows.
  static constexpr int kWarpRows = Level == kLevels - 1 ? 8 : 4;
  static constexpr int kRows = kWarpRows * kWarps / kWarpsAcross;
  static constexpr int kStagedColumns = kColumns + kSide - 1;
  static constexpr int kStagedCells = kStagedColumns * (kRows + kSide - 1);
  static constexpr int kPitch = kInputs + 8;  // The gap puts adjacent cells in different banks.
};

template <Role Kind, int Level>
__device__ __forceinline__ void stage_cells(const LayerCall& call, int left, int top,
                                            std::uint16_t* staged) {
  using T = Tiling<Kind, Level>;
  constexpr int kRuns = T::kInputs / 8;
  const int channel = static_cast<int>(threadIdx.x) % kRuns * 8;
#pragma unroll 4
  for (int cell = static_cast<int>(threadIdx.x) / kRuns; cell < T::kStagedCells;
       cell += 32 * kWarps / kRuns) {
    const int x = left - T::kSide / 2 + cell % T::kStagedColumns;
    const int y = top - T::kSide / 2 + cell / T::kStagedColumns;
    const bool present = x >= 0 && x < call.width && y >= 0 && y < call.height;
    int64_t at = (int64_t{y} * call.width + x) * T::kInputs + channel;
    if constexpr (Kind == Role::down) {
      constexpr int kHalf = T::kInputs / 2;
      at = (int64_t{2 * y + channel / kHalf} * call.width + x) * kHalf + channel % kHalf;
    }
    start_copy(staged + cell * T::kPitch + channel, call.from + (present ? at : 0), present);
  }
}

template <Role Kind, int Level>
__global__ void __launch_bounds__(32 * kWarps, 16 / Tiling<Kind, Level>::kWarpRows)
    layer_kernel(const __grid_constant__ LayerCall call) {
  using T = Tiling<Kind, Level>;
  using Channels = Run<T::kFragments>;
  __shared__ alignas(16) std::uint16_t staged[T::kStagedCells * T::kPitch];
  const int lane = static_cast<int>(threadIdx.x) % 32;
  const int warp = static_cast<int>(threadIdx.x) / 32;
  const int left = call.region.left + static_cast<int>(blockIdx.x) * kColumns;
  const int block_row = static_cast<int>(call.upwards ? gridDim.y - 1 - blockIdx.y : blockIdx.y);
  const int top = call.region.top + block_row * T::kRows;
  const int first_row = warp / T::kWarpsAcross * T::kWarpRows;
  stage_cells<Kind, Level>(call, left, top, staged);

#pragma unroll
  for (int round = 0; round < T::kPanels / T::kWarpsAcross; ++round) {
    const int panel = round * T::kWarpsAcross + warp % T::kWarpsAcross;
    const int channel = (4 * panel + lane % 4) * 2 * T::kFragments;
    // Returns where the lane's results go, or null if that is outside the region.
    const auto target = [&](int row, int half) -> Channels* {
      const int x = left + 8 * half + lane / 4;
      const int y = top + first_row + row;
      if (x >= call.region.right || y >= call.region.bottom) return nullptr;
      int64_t at = (int64_t{y} * call.width + x) * T::kOutputs + channel;
      if constexpr (Kind == Role::up) {
        constexpr int kHalf = T::kOutputs / 2;
        at = (int64_t{2 * y + channel / kHalf} * call.width + x) * kHalf + channel % kHalf;
      }
      return reinterpret_cast<Channels*>(call.to + at);
    };

    float sums[T::kWarpRows][T::kFragments][4];
#pragma unroll
    for (int i = 0; i < 2 * T::kWarpRows; ++i) {
      const Channels* before = T::kAdds ? target(i / 2, i % 2) : nullptr;
      (before != nullptr ? *before : Channels{}).start(sums[i / 2], i % 2);
    }
    if (round == 0) finish_copies();

    constexpr int kSteps = T::kInputs / 16;
    constexpr int kLoads = T::kSide * T::kFragments / 2;
    const uint4* weights = call.weights + panel * T::kSide * kSteps * kLoads * 32 + lane;
    const std::uint32_t corner = shared_address(
        staged + (first_row * T::kStagedColumns + lane % 16) * T::kPitch + lane / 16 * 8);
#pragma unroll
    for (int step = 0; step < T::kSide * kSteps; ++step) {
      uint2 factors[T::kSide * T::kFragments];
#pragma unroll
      for (int i = 0; i < kLoads; ++i) {
        const uint4 two = __ldg(weights + (step * kLoads + i) * 32);
        factors[2 * i] = {two.x, two.y};
        factors[2 * i + 1] = {two.z, two.w};
      }
#pragma unroll
      for (int row = 0; row < T::kWarpRows + T::kSide - 1; ++row) {
        const int cell = row * T::kStagedColumns + step / kSteps;
        const uint4 cells = load_matrix(corner + 2 * (cell * T::kPitch + step % kSteps * 16));
#pragma unroll
        for (int i = 0; i < T::kSide * T::kFragments; ++i) {
          const int result = row - i / T::kFragments;
          if (result < 0 || result >= T::kWarpRows) continue;
          add_product(sums[result][i % T::kFragments], cells, factors[i]);
        }
      }
    }

#pragma unroll
    for (int i = 0; i < 2 * T::kWarpRows; ++i) {
      if (Channels* to = target(i / 2, i % 2))
        *to = Channels::template of<Kind>(sums[i / 2], i % 2);
    }
  }
}

template <int Index>
void run_layer(Network network, const Regions& regions, const Workspace<std::uint16_t>& space,
               Queue queue) {
  constexpr Layer kLayer = kLayers[Index];
  const Rect buffer = (kLayer.role == Role::up ? space.source(kLayer) : space.target(kLayer)).rect;
  const Rect own = regions.layers[Index].translated(-buffer.x, -buffer.y);
  const LayerCall call{space.source(kLayer).data,
                       space.target(kLayer).data,
                       static_cast<const uint4*>(gpu_weights(network, Index, queue)),
                       static_cast<int>(buffer.width),
                       static_cast<int>(buffer.height),
                       {static_cast<int>(own.x), static_cast<int>(own.y),
                        static_cast<int>(own.right()), static_cast<int>(own.bottom())},
                       Index % 2 == 0};
  if (kLayer.level > 0 && !kLayer.resamples() && run_on_hopper(kLayer, call, queue)) return;
  launch(layer_kernel<kLayer.role, kLayer.level>,
         blocks_for(own.size(), {kColumns, Tiling<kLayer.role, kLayer.level>::kRows}), 32 * kWarps,
         queue, call);
}

template <int... Index>
void run_layers(std::integer_sequence<int, Index...> /*indices*/, Network network,
                const Regions& regions, const Workspace<std::uint16_t>& space, Queue queue) {
  (run_layer<Index>(network, regions, space, queue), ...);
}

}  // namespace

void run(Network network, const Regions& regions, const Workspace<std::uint16_t>& space,
         Queue queue) {
  run_layers(std::make_integer_sequence<int, kLayerCount>{}, network, regions, space, queue);
}

}  // namespace halotile::unet
