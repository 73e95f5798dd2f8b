#include "src/survey/survey.h"

#include <tbb/parallel_for.h>

#include <cfloat>
#include <span>

#include "core/error.h"
#include "core/pool.h"
#include "tiling/engine.h"

namespace halotile {
namespace {

// The percentiles come from at most so many values.
constexpr int64_t kRanked = 1 << 18;

Spread spread_of(const std::vector<Planes<const float>>& patches, int band, float* ranked) {
  int64_t area = 0;
  for (const auto& patch : patches) area += patch.rect().area();
  // Odd, so that it does not keep to a few columns.
  const int64_t step = ceil_div(area, kRanked) | 1;

  Spread spread{FLT_MAX, -FLT_MAX};
  int64_t count = 0;
  int64_t wait = 0;
  for (const auto& patch : patches) {
    const Rect& rect = patch.rect();
    for (int64_t y = rect.y; y < rect.bottom(); ++y) {
      for (const float value : std::span(patch[band].at(rect.x, y), rect.width)) {
        if (!is_valid(value)) continue;
        spread = {std::min(spread.least, value), std::max(spread.most, value)};
        if (wait-- > 0) continue;
        ranked[count++] = value;
        wait = step - 1;
      }
    }
  }
  if (count == 0) return {};

  const auto at_rank = [&](int64_t rank) -> double {
    std::nth_element(ranked, ranked + rank, ranked + count);
    return ranked[rank];
  };
  spread.range = at_rank(count - 1 - count / 200) - at_rank(count / 200);
  if (spread.range == 0) spread.range = static_cast<double>(spread.most) - spread.least;
  if (spread.range == 0) spread.range = 1;
  return spread;
}

}  // namespace

Survey::Survey(const ImageShape& input, std::optional<Means> means)
    : chains_{{input, {}}}, means_(std::move(means)) {
  if (!means_) return;
  for (const auto& [layers, shape] : means_->more) chains_.push_back({shape, {}});
}

size_t Survey::bytes_held() const {
  size_t bytes = 0;
  for (const HostBuffer& buffer : samples_) bytes += buffer.size();
  return bytes;
}

int Survey::threads_within(const std::function<size_t(int)>& bytes) const {
  int threads = means_->threads;
  while (threads > 1 && bytes(threads) + threads * kThreadBytes > means_->memory) --threads;
  return threads;
}

const std::vector<Planes<const float>>& Survey::patches() {
  if (patches_) return *patches_;
  patches_.emplace();
  for (size_t i = 0; means_ && i < chains_.size(); ++i) {
    const Sampler sampler(i == 0 ? means_->input : means_->more[i - 1].first, chains_[i],
                          std::ssize(chains_));
    const auto bytes = [&](int threads) { return bytes_held() + sampler.memory(threads); };
    const int threads = threads_within(bytes);
    if (means_->reserve) means_->reserve(bytes(threads), sampler.gdal_cache(threads));
    try {
      Samples samples = sampler.take(threads, means_->control);
      std::ranges::copy(samples.patches, std::back_inserter(*patches_));
      samples_.push_back(std::move(samples.memory));
    } catch (const DamageError&) {
      if (chains_.size() == 1) throw;
    }
  }
  return *patches_;
}

const std::vector<Spread>& Survey::spreads() {
  if (!spreads_.empty()) return spreads_;
  const auto& samples = patches();
  spreads_.resize(shape().bands);
  in_parallel(spreads_.size(), kRanked * sizeof(float), [&](size_t band, std::byte* scratch) {
    spreads_[band] = spread_of(samples, static_cast<int>(band), reinterpret_cast<float*>(scratch));
  });
  return spreads_;
}

void Survey::move_past(const MakeStages& step) {
  for (Chain& chain : chains_) {
    for (const Chain& pass : make_chains(step(chain.output()), chain.output(), {})) {
      chain.links.insert(chain.links.end(), pass.links.begin(), pass.links.end());
    }
  }
  patches_.reset();
  samples_.clear();
  spreads_.clear();
}

Survey Survey::beyond(const MakeStages& step) const {
  Survey other(shape(), means_);
  other.chains_ = chains_;
  other.move_past(step);
  return other;
}

void Survey::in_parallel(size_t count, size_t scratch_bytes,
                         const std::function<void(size_t, std::byte*)>& work) const {
  if (!means_) return;
  const auto bytes = [&](int threads) {
    return bytes_held() + std::min<size_t>(threads, count) * scratch_bytes;
  };
  const int threads = threads_within(bytes);
  if (means_->reserve) means_->reserve(bytes(threads), 0);
  Pool<HostBuffer> scratches([&] { return std::make_unique<HostBuffer>(scratch_bytes); });
  with_threads(threads, [&] {
    tbb::parallel_for(size_t{0}, count, [&](size_t index) {
      throw_if_stopped(means_->control.stop);
      work(index, scratches.borrow()->data());
    });
  });
}

void Survey::warn(const std::string& text) const {
  if (means_ && means_->warn) means_->warn(text);
}

}  // namespace halotile
