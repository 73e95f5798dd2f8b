#include "kernels/network/weights.h"

#include <Eigen/Core>
#include <cstring>
#include <utility>
#include <vector>

#include "core/constant.h"
#include "kernels/network/winograd.h"

// A file holds each layer's weights in turn, as little-endian float16 in the order (output, row,
// column, input).
#define HALOTILE_EMBED(name)                                                   \
  asm(".pushsection .rodata\n.balign 2\nhalotile_" #name                       \
      "_weights:\n"                                                            \
      ".incbin \"" HALOTILE_WEIGHTS_FOLDER "/" #name ".f16\"\n.popsection\n"); \
  extern "C" __attribute__((visibility("hidden"))) const std::uint16_t halotile_##name##_weights[]

HALOTILE_EMBED(measured);
HALOTILE_EMBED(photo);
HALOTILE_EMBED(deblur);
HALOTILE_EMBED(retouch);

namespace halotile {

namespace unet {
namespace {

constexpr auto kStarts = [] {
  std::array<int, kLayerCount + 1> starts{};
  for (int i = 0; i < kLayerCount; ++i) starts[i + 1] = starts[i] + kLayers[i].weights();
  return starts;
}();
static_assert(kStarts.back() * sizeof(std::uint16_t) == HALOTILE_DENOISE_BYTES);
static_assert(kStarts.back() * sizeof(std::uint16_t) == HALOTILE_RETOUCH_BYTES);
constexpr int kNumbersStart = 2 * kStarts.back();
static_assert((kNumbersStart + kDeblurNumbers) * sizeof(std::uint16_t) == HALOTILE_DEBLUR_BYTES);

std::uint16_t bits_of(Network network, int index, int output, int row, int column, int input) {
  const Layer& layer = kLayers[index];
  if (layer.role == Role::up) {
    const int width = kWidths[layer.level];
    output = output % width * 4 + output / width;
  }
  const std::array files{halotile_measured_weights, halotile_photo_weights, halotile_deblur_weights,
                         halotile_deblur_weights + kStarts.back(), halotile_retouch_weights};
  const std::uint16_t* all = files.at(static_cast<int>(network));
  const int tap = (output * layer.side() + row) * layer.side() + column;
  return all[kStarts[index] + tap * layer.inputs() + input];
}

using Layers = std::array<std::vector<float>, kLayerCount>;

Layers packed_for_cpu(Network network) {
  using winograd::kPoints;
  Eigen::Matrix<double, kPoints, 3> transform;
  for (int i = 0; i < 3 * kPoints; ++i) {
    transform(i / 3, i % 3) = winograd::filter_weight(i / 3, i % 3);
  }
  Layers layers;
  for (int index = 0; index < kLayerCount; ++index) {
    const Layer& layer = kLayers[index];
    const int panel = std::min(kPanel, layer.outputs());
    const int matrix = layer.inputs() * layer.outputs();
    layers[index].resize(layer.resamples() ? matrix : winograd::kMatrices * matrix);
    for (int at = 0; at < matrix; ++at) {
      const int input = at / panel % layer.inputs();
      const int output = at / panel / layer.inputs() * panel + at % panel;
      if (layer.resamples()) {
        layers[index][at] = weight_of(network, index, output, 0, 0, input);
        continue;
      }
      Eigen::Matrix3d taps;
      for (int i = 0; i < 9; ++i) {
        taps(i / 3, i % 3) = weight_of(network, index, output, i / 3, i % 3, input);
      }
      const auto turned = (transform * taps * transform.transpose()).cast<float>().eval();
      for (int i = 0; i < winograd::kMatrices; ++i) {
        layers[index][i * matrix + at] = turned(i / kPoints, i % kPoints);
      }
    }
  }
  return layers;
}

Constant packed_for_gpu(Network network) {
  std::vector<std::uint16_t> halves;
  for (int index = 0; index < kLayerCount; ++index) {
    const Layer& layer = kLayers[index];
    const int panel = std::min(kPanel, layer.outputs());
    for (int at = 0; at < layer.weights(); ++at) {
      int rest = at;
      const auto next = [&](int count) { return std::exchange(rest, rest / count) % count; };
      const int pair = next(2);
      const int upper_inputs = next(2);
      const int odd_fragment = next(2);
      const int lane = next(32);
      const int fragment = 2 * next(panel / 16) + odd_fragment;
      const int row = next(layer.side());
      const int input = 16 * next(layer.inputs() / 16) + 8 * upper_inputs + 2 * (lane % 4) + pair;
      const int column = next(layer.side());
      const int output = rest * panel + lane / 8 * (panel / 4) + 2 * fragment + lane / 4 % 2;
      halves.push_back(bits_of(network, index, output, row, column, input));
    }
  }
  std::vector<float> words(halves.size() / 2);
  std::memcpy(words.data(), halves.data(), words.size() * sizeof(float));
  return Constant(std::move(words));
}

// Packs a network when it is first needed.
template <auto Pack, Network Which>
const auto& cached() {
  static const auto packed = Pack(Which);
  return packed;
}

template <auto Pack>
const auto& cached(Network network) {
  constexpr std::array kEach{&cached<Pack, Network::measured>, &cached<Pack, Network::photo>,
                             &cached<Pack, Network::deblur>, &cached<Pack, Network::deblur_later>,
                             &cached<Pack, Network::retouch>};
  return kEach.at(static_cast<int>(network))();
}

}  // namespace

float weight_of(Network network, int layer, int output, int row, int column, int input) {
  return Eigen::numext::bit_cast<Eigen::half>(bits_of(network, layer, output, row, column, input));
}

const float* cpu_weights(Network network, int layer) {
  return cached<packed_for_cpu>(network)[layer].data();
}

const void* gpu_weights(Network network, int layer, Queue queue) {
  return cached<packed_for_gpu>(network).on(queue) + kStarts[layer] / 2;
}

}  // namespace unet

std::string weights_digest(Network network) {
  if (network == Network::retouch) return HALOTILE_RETOUCH_DIGEST;
  return network >= Network::deblur ? HALOTILE_DEBLUR_DIGEST : HALOTILE_DENOISE_DIGEST;
}

float deblur_number(int index) {
  return Eigen::numext::bit_cast<Eigen::half>(halotile_deblur_weights[unet::kNumbersStart + index]);
}

}  // namespace halotile
