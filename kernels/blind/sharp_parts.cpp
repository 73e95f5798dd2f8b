#include "kernels/blind/sharp_parts.h"

#include <algorithm>
#include <array>

#include "kernels/scratch.h"

namespace halotile {
namespace {

constexpr int64_t kSide = kSpectrumSide;
constexpr Size kSize{kSide, kSide};
constexpr int64_t kSquare = 16;

// The filter passes the frequencies whose squared gain is below this.
constexpr float kForbiddenGain = 0.003F;

// A square is too sharp if its forbidden slopes are at least this share of a sharp picture's, and
// stand out both from the noise and from a JPEG's errors.
constexpr double kShareOfSharp = 0.8;
constexpr double kOverMedian = 4;
constexpr double kLeastSlope = 0.012;  // In units of the range.

struct Workspace {
  float* slopes;
  float* filtered;
  Complex* spectrum;
  std::byte* work;

  static Workspace in(Scratch& scratch) {
    return {scratch.array<float>(kSize.area()), scratch.array<float>(kSize.area()),
            scratch.array<Complex>(kPowerSize.area()),
            scratch.array<std::byte>(Fft::work_bytes(kSize, false))};
  }
};

}  // namespace

SharpParts::SharpParts(const Power& gains) : filter_(gains.size()) {
  double total = 0;
  for_each_frequency([&](int64_t index, Frequency w) {
    const float passed = kForbiddenGain / (gains[index] + kForbiddenGain);
    const double sharp = std::exp(-0.5 * w.length() * w.length());
    filter_[index] = passed / kSize.area();
    usual_ += sharp * passed * passed;
    total += sharp;
  });
  usual_ /= total;
}

std::size_t SharpParts::scratch_bytes() { return scratch_bytes_of<Workspace>(); }

void SharpParts::add(const SpectrumWindow& window, std::byte* scratch) {
  Scratch memory(scratch);
  const auto [slopes, filtered, spectrum, work] = Workspace::in(memory);
  const Plane<const float>& pixels = window.pixels;
  const Fft& fft = Fft::of(kSize, Queue{});
  constexpr Rect kSquares{0, 0, kSide / kSquare, kSide / kSquare};
  std::array<Square, kSquares.area()> squares{};
  std::array<bool, kSquares.area()> is_spoilt{};
  const auto square_of = [&](int64_t at) {
    return at / kSide / kSquare * kSquares.width + at % kSide / kSquare;
  };
  const auto usable = [&](int64_t x, int64_t y) {
    if (x >= pixels.rect.width || y >= pixels.rect.height) return kInvalid;
    const float value = pixels.data[y * pixels.stride + x];
    return value < window.most ? value / window.unit : kInvalid;
  };
  for (const int down : {0, 1}) {
    for (int64_t at = 0; at < kSize.area(); ++at) {
      const auto [y, x] = std::div(at, kSide);
      const float slope = usable(x + 1 - down, y + down) - usable(x, y);
      slopes[at] = is_valid(slope) ? limited(slope, 1e6F) : 0;
      is_spoilt[square_of(at)] |= !is_valid(slope) || x == 0 || y == 0;
    }
    fft.forward(slopes, spectrum, work, Queue{});
    for (int64_t at = 0; at < kPowerSize.area(); ++at) {
      spectrum[at] = times(spectrum[at], {filter_[at], 0});
    }
    fft.inverse(spectrum, filtered, work, Queue{});
    for (int64_t at = 0; at < kSize.area(); ++at) {
      squares[square_of(at)].slope += slopes[at] * slopes[at] / (kSquare * kSquare);
      squares[square_of(at)].forbidden += filtered[at] * filtered[at] / (kSquare * kSquare);
    }
  }
  for (int64_t i = 0; i < kSquares.area(); ++i) {
    if (!is_spoilt[i]) squares_.push_back(squares[i]);
  }
}

void SharpParts::add(const SharpParts& other) {
  squares_.insert(squares_.end(), other.squares_.begin(), other.squares_.end());
}

double SharpParts::share() const {
  if (squares_.empty()) return 0;
  std::vector<Square> sorted = squares_;
  const auto middle = sorted.begin() + std::ssize(sorted) / 2;
  std::ranges::nth_element(sorted, middle, {}, &Square::forbidden);
  const double least = std::max(kOverMedian * middle->forbidden, kLeastSlope * kLeastSlope);
  const auto sharp = std::ranges::count_if(squares_, [&](const Square& square) {
    return square.forbidden > least &&
           square.forbidden - middle->forbidden > kShareOfSharp * usual_ * square.slope;
  });
  return static_cast<double>(sharp) / static_cast<double>(squares_.size());
}

}  // namespace halotile
