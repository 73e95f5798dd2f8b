#include "src/survey/survey.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <map>
#include <utility>

#include "core/error.h"
#include "core/pool.h"
#include "src/survey/scattered_holes.h"
#include "tiling/engine.h"

namespace halotile {

std::vector<Rect> overlapping_windows(const Rect& patch) {
  const Size size = Size{kPatchSide, kPatchSide}.clipped(patch.size());
  const Size spare{patch.width - size.width, patch.height - size.height};
  const Size steps{ceil_div(2 * spare.width, kPatchSide), ceil_div(2 * spare.height, kPatchSide)};
  std::vector<Rect> windows;
  for (int64_t y = 0; y <= steps.height; ++y) {
    for (int64_t x = 0; x <= steps.width; ++x) {
      windows.push_back({patch.x + spare.width * x / std::max<int64_t>(steps.width, 1),
                         patch.y + spare.height * y / std::max<int64_t>(steps.height, 1),
                         size.width, size.height});
    }
  }
  return windows;
}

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

bool Survey::has_room_for(size_t bytes) const {
  return means_ && bytes_held() + bytes + kThreadBytes <= means_->memory;
}

int Survey::threads_within(const std::function<size_t(int)>& bytes) const {
  int threads = means_->threads;
  while (threads > 1 && bytes(threads) + threads * kThreadBytes > means_->memory) --threads;
  return threads;
}

const Layers& Survey::layers_of_image(size_t image) const {
  return image == 0 ? means_->input : means_->more[image - 1].first;
}

Samples Survey::take(const Sampler& sampler, size_t other_bytes) {
  const auto bytes = [&](int threads) {
    return bytes_held() + other_bytes + sampler.memory(threads);
  };
  const int threads = threads_within(bytes);
  const size_t later = bytes_held() + sampler.sample_bytes() + std::exchange(expected_bytes_, 0);
  if (means_->reserve)
    means_->reserve(std::max(bytes(threads), later), sampler.gdal_cache(threads));
  return sampler.take(threads, means_->control);
}

std::vector<Spread> Survey::clean(const std::vector<Planes<float>>& patches,
                                  size_t other_bytes) const {
  std::vector<Spread> spreads(shape().bands);
  const auto clean_band = [&](size_t index, std::byte* scratch) {
    const auto band = static_cast<int>(index);
    spreads[band] = remove_outliers(patches, band, scratch);
    if (!fills_holes_) return;
    for (const Planes<float>& patch : patches) halotile::fill_scattered_holes(patch[band]);
  };
  in_parallel(spreads.size(), outlier_scratch_bytes(), clean_band, other_bytes);
  return spreads;
}

const std::vector<Planes<float>>& Survey::untouched_patches() {
  if (taken_) return *taken_;
  taken_.emplace();
  for (size_t i = 0; means_ && i < chains_.size(); ++i) {
    try {
      Samples samples = take(Sampler(layers_of_image(i), chains_[i], std::ssize(chains_)), 0);
      images_.insert(images_.end(), samples.patches.size(), i);
      std::ranges::copy(samples.patches, std::back_inserter(*taken_));
      samples_.push_back(std::move(samples.memory));
    } catch (const DamageError&) {
      if (chains_.size() == 1) throw;
    }
  }
  return *taken_;
}

const std::vector<Planes<const float>>& Survey::patches() {
  spreads();
  return patches_;
}

const std::vector<Spread>& Survey::spreads() {
  if (!spreads_.empty()) return spreads_;
  const std::vector<Planes<float>>& taken = untouched_patches();
  spreads_ = clean(taken, 0);
  for (const Planes<float>& patch : taken) patches_.push_back(patch.view());
  return spreads_;
}

Rect Survey::widened(const Place& place, int64_t side) const {
  const Size image = chains_[images_[place.patch]].output().size;
  const Size size = Size{side, side}.clipped(image);
  const Rect& rect = place.rect;
  return {
      std::clamp<int64_t>(rect.x + (rect.width - size.width) / 2, 0, image.width - size.width),
      std::clamp<int64_t>(rect.y + (rect.height - size.height) / 2, 0, image.height - size.height),
      size.width, size.height};
}

void Survey::visit_places(const std::vector<Place>& places, size_t other_bytes,
                          const std::function<void(size_t, const Planes<const float>&)>& visit) {
  std::map<size_t, std::vector<size_t>> unread;  // For each image.
  for (size_t i = 0; i < places.size(); ++i) {
    const Planes<const float>& patch = patches()[places[i].patch];
    if (patch.rect().contains(places[i].rect)) {
      visit(i, patch.cropped(places[i].rect));
    } else {
      unread[images_[places[i].patch]].push_back(i);
    }
  }
  for (const auto& [image, indices] : unread) {
    std::vector<Rect> rects;
    for (const size_t i : indices) rects.push_back(places[i].rect);
    Samples samples;
    try {
      samples = take(Sampler(layers_of_image(image), chains_[image], rects), other_bytes);
    } catch (const DamageError&) {
      if (chains_.size() == 1) throw;
    }
    clean(samples.patches, other_bytes + samples.memory.size());
    for (const Planes<float>& patch : samples.patches) {
      visit(indices[std::ranges::find(rects, patch.rect()) - rects.begin()], patch.view());
    }
  }
}

void Survey::move_past(const MakeStages& step) {
  chains_before_last_step_ = chains_;
  for (Chain& chain : chains_) {
    for (const Chain& pass : make_chains(step(chain.output()), chain.output(), {})) {
      chain.links.insert(chain.links.end(), pass.links.begin(), pass.links.end());
    }
  }
  taken_.reset();
  images_.clear();
  fills_holes_ = false;
  patches_.clear();
  samples_.clear();
  spreads_.clear();
}

void Survey::replace_last_step(const MakeStages& step) {
  chains_ = chains_before_last_step_;
  move_past(step);
}

Survey Survey::beyond(const MakeStages& step) const {
  Survey other(shape(), means_);
  other.chains_ = chains_;
  other.move_past(step);
  return other;
}

std::optional<Survey> Survey::before_denoising() const {
  Survey other(shape(), means_);
  other.chains_ = chains_;
  for (Chain& chain : other.chains_) {
    while (!chain.links.empty() && chain.links.back().stage->denoises()) chain.links.pop_back();
  }
  if (other.chains_[0].links.size() == chains_[0].links.size()) return std::nullopt;
  return other;
}

void Survey::in_parallel(size_t count, size_t scratch_bytes,
                         const std::function<void(size_t, std::byte*)>& work,
                         size_t other_bytes) const {
  with_loops(count, scratch_bytes, [&](const Loop& loop) { loop(count, work); }, other_bytes);
}

void Survey::with_loops(size_t most, size_t scratch_bytes,
                        const std::function<void(const Loop&)>& loops, size_t other_bytes) const {
  if (!means_) return;
  const auto bytes = [&](int threads) {
    return bytes_held() + other_bytes + std::min<size_t>(threads, most) * scratch_bytes;
  };
  const int threads = threads_within(bytes);
  if (means_->reserve) means_->reserve(bytes(threads), 0);
  Pool<HostBuffer> scratches([&] { return std::make_unique<HostBuffer>(scratch_bytes); });
  with_threads(threads, [&] {
    loops([&](size_t count, const auto& work) {
      tbb::parallel_for(size_t{0}, count, [&](size_t index) {
        throw_if_stopped(means_->control.stop);
        work(index, scratches.borrow()->data());
      });
    });
  });
}

void Survey::warn(const Warning& warning) const {
  if (means_ && means_->warn) means_->warn(warning);
}

}  // namespace halotile
