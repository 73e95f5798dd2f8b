// Deblurring a tile with the network as the prior, on either device. training/deblurring.py is the
// same method.
//
// The estimate starts as the softened input. Each round blurs it, takes its misfit to the input,
// and adds the change that a Wiener filter finds in that misfit. The network then removes the noise
// and ringing that came with the change, and restores what the PSF had erased. The filters'
// strengths were trained together with the network. Red, green and blue share each run of it.
#pragma once

#include "core/grid.h"
#include "kernels/deblur/prior_steps.h"
#include "kernels/deblur/schedule.h"
#include "kernels/deblur/spectral.h"
#include "kernels/deblur/tile_ends.h"

namespace halotile::deblur::prior {

// `Stored` is the type of the network's buffers.
template <typename Stored>
struct Workspace {
  static constexpr bool kOnGpu = sizeof(Stored) == 2;
  // The network runs on blocks up to this size, which limits its memory. An FFT of 1024 needs one
  // block's width, wherever it begins.
  static constexpr Size kBlock = kOnGpu ? Size{2080, 2080} : Size{1056, 1056};

  Size size;
  int64_t spacing;  // From one band's array to the next.
  float* data;
  float* trust;
  float* u;
  float* misfit;
  float* spare;
  Complex* psf;
  float* power;
  std::array<Complex*, 2> spectra;
  float* squared_sines;
  float* fading;
  float* levels;
  std::byte* fft_work;
  std::byte* block;  // Holds a Block.

  struct Block {
    unet::Workspace<Stored> network;
    Plane<float> coarse;
    Plane<float> rows;
    Planes<float> means;

    static Block in(Scratch& scratch, const Rect& pixels, int bands) {
      const Rect cells = unet::cells_over(pixels, 0);
      return {unet::Workspace<Stored>::in(scratch, pixels),
              scratch.plane<float>(cells.grown(SmoothCells::kRadius)),
              scratch.plane<float>(cells.grown(SmoothCells::kRadius)),
              Planes<float>::padded(
                  scratch.array<float>(Planes<float>::padded_elements(cells.size(), bands)), cells,
                  bands)};
    }
  };

  // The pixels that the network sees when it computes `block`.
  static Rect seen_from(const Rect& block) {
    return block.aligned(unet::kAlignment).grown(unet::kReach).aligned(unet::kLargestCell);
  }

  static Workspace in(Scratch& scratch, Size size, int bands) {
    Workspace space{size, size.area() + 2 * Scratch::kAlignment};
    for (float** array : {&space.data, &space.trust, &space.u, &space.misfit})
      *array = scratch.array<float>(space.spacing * bands);
    space.spare = scratch.array<float>(size.area());
    space.psf = scratch.array<Complex>(spectrum_size(size).area());
    space.power = scratch.array<float>(spectrum_size(size).area());
    for (Complex*& array : space.spectra)
      array = scratch.array<Complex>(spectrum_size(size).area());
    space.squared_sines = scratch.array<float>(size.width + size.height);
    space.fading = scratch.array<float>(size.width + size.height);
    space.levels = scratch.array<float>(bands);
    space.fft_work = scratch.array<std::byte>(Fft::work_bytes(size, kOnGpu));
    const Size largest = seen_from(Rect::of(kBlock)).size().clipped(size);
    space.block = scratch.array<std::byte>(scratch_bytes_of<Block>(Rect::of(largest), bands));
    return space;
  }
};

// `Device` is as in kernels/network/features.h.
template <typename Device>
class Tile {
  using Space = Workspace<typename Device::Stored>;

 public:
  // The caller must put the PSF's taps in the spare array.
  Tile(const Device& device, const Deblur& task, const Space& space)
      : device_(device),
        task_(task),
        space_(space),
        fft_(Fft::of(space.size, device.loop.queue)),
        unknown_(unknown_around(task.input.rect(), task.psf->size)),
        place_{unknown_.x - kGap, unknown_.y - kGap, space.size.width, space.size.height},
        ends_(device.loop, task, place_),
        at_{space.psf,
            space.power,
            space.squared_sines,
            space.fading,
            spectrum_size(space.size).width,
            space.size.width,
            1 / static_cast<float>(space.size.area())} {
    loop()(Rect::of(space.size), WrapPsf{space.spare, task.psf->size, space.size, space.u});
    fft_.forward(space.u, space.psf, space.fft_work, loop().queue);
    const Rect spectrum{0, 0, frequencies().area(), 1};
    loop()(spectrum, AddPower{space.psf, true, space.power});
    const Blunting blunting = blunting_of(*task.psf);
    for (const bool down : {false, true}) {
      loop()(Rect::of(space.size), Lever{space.u, space.size, down, blunting, space.spare});
      fft_.forward(space.spare, space.spectra[0], space.fft_work, loop().queue);
      loop()(spectrum, AddPower{space.spectra[0], false, space.power});
    }
    loop()(sides(), SquaredSines{space.size, space.squared_sines});
  }

  template <int Bands>
  void deblur(int first) const {
    loop()(sides(), Fading{space_.squared_sines, 1, space_.fading});
    for (int band = 0; band < Bands; ++band) {
      const BandArrays own = arrays_of(band);
      ends_.load(first + band, own, {space_.misfit, space_.spare, &space_.spectra[0]->real});
      filter(own.u, Soften{at_, space_.spectra[0]}, own.u);
    }
    const Schedule schedule(task_.bands[first], Bands);
    loop()(sides(), Fading{space_.squared_sines, schedule.decay(), space_.fading});
    const auto range = static_cast<float>(task_.bands[first].range);
    const float white = task_.method.light.white;
    const Units<Bands> units{schedule.unit(), white > 0 ? range / white : 0, space_.levels,
                             1 / range};

    for (int round = 0; round < rounds_for(Bands); ++round) {
      for (int band = 0; band < Bands; ++band) find_misfit(band, schedule, round);
      turn<Bands, false>(space_.misfit, place_);
      turn<Bands, false>(space_.u, place_);
      add_changes(Bands, schedule, round);
      const bool is_last = round + 1 == rounds_for(Bands);
      const Rect wanted = task_.output.rect().grown(is_last ? 0 : cleaned_margin());
      clean(units, round, wanted.clipped(unknown_), is_last);
      turn<Bands, true>(space_.u, is_last ? wanted : place_);
    }
    for (int band = 0; band < Bands; ++band) ends_.store(first + band, arrays_of(band));
  }

 private:
  const typename Device::Loop& loop() const { return device_.loop; }
  Rect sides() const { return {0, 0, space_.size.width + space_.size.height, 1}; }
  Rect frequencies() const { return Rect::of(spectrum_size(space_.size)); }
  Rect all() const { return {0, 0, space_.size.area(), 1}; }

  // In the outer part of the halo the changed estimate is good enough, since it leaves next to no
  // misfit. The network works only this far from the output.
  int64_t cleaned_margin() const {
    const Rect& input = task_.input.rect();
    const Rect& output = task_.output.rect();
    const int64_t halo = std::max({task_.reach, output.x - input.x, input.right() - output.right(),
                                   output.y - input.y, input.bottom() - output.bottom()});
    return std::max(halo * 3 / 5,
                    kRim + 32 + std::max(task_.psf->size.width, task_.psf->size.height) / 2);
  }

  BandArrays arrays_of(int band) const {
    const int64_t offset = band * space_.spacing;
    return {space_.data + offset, space_.trust + offset, space_.u + offset, space_.levels + band};
  }
  Planes<float> planes(float* first, int bands) const {
    return {ends_.placed(first), space_.spacing, bands};
  }

  template <typename Step>
  void filter(const float* from, const Step& step, float* to) const {
    fft_.forward(from, space_.spectra[0], space_.fft_work, loop().queue);
    loop()(frequencies(), step);
    fft_.inverse(space_.spectra[0], to, space_.fft_work, loop().queue);
  }

  template <int Bands, bool kBack>
  void turn(float* first, const Rect& area) const {
    if constexpr (Bands == 3) loop()(area, TurnColours<kBack>{planes(first, Bands)});
  }

  void find_misfit(int band, const Schedule& schedule, int round) const {
    const BandArrays own = arrays_of(band);
    float* misfit = space_.misfit + band * space_.spacing;
    filter(own.u, MultiplySpectrum{space_.spectra[0], space_.psf, at_.stride, at_.scale, 1},
           misfit);
    loop()(all(), FindMisfit{own.data, own.trust, misfit});
    for (const float step : schedule.fill_steps(round)) {
      filter(misfit, Explain{at_, schedule.penalty(round, Filter::fill), space_.spectra[0]},
             space_.spare);
      loop()(all(), FillMisfit{space_.spare, own.trust, step, misfit});
    }
  }

  // Replaces each component's misfit by its changed estimate. The spare array gets the luma's
  // bolder change.
  void add_changes(int parts, const Schedule& schedule, int round) const {
    const auto [spectrum, bolder] = space_.spectra;
    for (int part = 0; part < parts; ++part) {
      float* misfit = space_.misfit + part * space_.spacing;
      if (part == 0) {
        filter(misfit,
               Deconvolve<true>{at_, schedule.penalty(round, Filter::luma), spectrum,
                                schedule.penalty(round, Filter::bold), bolder},
               misfit);
        fft_.inverse(bolder, space_.spare, space_.fft_work, loop().queue);
      } else {
        filter(misfit, Deconvolve<false>{at_, schedule.penalty(round, Filter::chroma), spectrum},
               misfit);
      }
      loop()(all(), AddTo{arrays_of(part).u, misfit});
    }
  }

  template <int Bands>
  void clean(const Units<Bands>& units, int round, const Rect& wanted, bool is_last) const {
    // Blocks read the old luma around them, so it is copied to where the first spectrum was.
    const Planes<float> before = planes(&space_.spectra[0]->real, 1);
    loop()(Space::seen_from(wanted).clipped(unknown_),
           Copy{ends_.placed(space_.u).view(), before[0]});
    for (int part = 0; part < Bands && !is_last; ++part) {
      for (const Rect& side : unet::frame_between(unknown_, wanted))
        loop()(side,
               Copy{planes(space_.misfit, Bands)[part].view(), planes(space_.u, Bands)[part]});
    }
    const float progress = static_cast<float>(2 * round) / (rounds_for(Bands) - 1) - 1;
    const Rect area = wanted.aligned(unet::kAlignment);
    const auto evened = [](int64_t length, int64_t most) {
      return round_up(ceil_div(length, ceil_div(length, most)), unet::kAlignment);
    };
    const Grid blocks{
        area, {evened(area.width, Space::kBlock.width), evened(area.height, Space::kBlock.height)}};
    for (int64_t index = 0; index < blocks.count(); ++index) {
      const Rect pixels = blocks.at(index).clipped(unknown_);
      Scratch scratch(space_.block);
      const auto block =
          Space::Block::in(scratch, Space::seen_from(pixels).clipped(unknown_), Bands);
      const unet::Regions regions(pixels, block.network.domain);
      const Evidence<Bands> evidence{before.view(),
                                     planes(space_.misfit, Bands).view(),
                                     ends_.placed(space_.spare).view(),
                                     planes(space_.trust, Bands).view(),
                                     block.means.view(),
                                     units};
      for (int part = 0; part < Bands; ++part)
        find_means(evidence.after[part], block, block.means[part].cropped(regions.features));
      using Number = typename Device::Number;
      const auto cells = unet::cells_of<Number>(block.network);
      loop()(regions.features, Features<Number, Bands>{evidence, progress, cells});
      device_.run_network(round == 0 ? Network::deblur : Network::deblur_later, regions,
                          block.network);
      loop()(unet::cells_over(pixels, 0),
             Clean<Number, Bands>{evidence, cells, planes(space_.u, Bands)});
    }
  }

  void find_means(const Plane<const float>& values, const typename Space::Block& block,
                  const Plane<float>& means) const {
    const Rect around = means.rect.grown(SmoothCells::kRadius);
    loop()(around, Coarsen{values, unet::cells_over(unknown_, 0), block.coarse});
    loop()(Rect{means.rect.x, around.y, means.rect.width, around.height},
           SmoothCells{block.coarse.view(), 1, block.rows});
    loop()(means.rect, SmoothCells{block.rows.view(), block.rows.stride, means});
  }

  const Device& device_;
  const Deblur& task_;
  const Space& space_;
  const Fft& fft_;
  Rect unknown_;
  Rect place_;
  TileEnds<typename Device::Loop> ends_;
  Frequencies at_;
};

// `put_taps` copies the PSF's taps to the address that it is given.
template <typename Device, typename PutTaps>
void deblur_tile(const Device& device, const Deblur& task, const PutTaps& put_taps) {
  Scratch scratch(task.scratch);
  const bool colour = task.method.prior == DeblurPrior::learned_colour;
  const auto space = Workspace<typename Device::Stored>::in(scratch, task.domain, colour ? 3 : 1);
  put_taps(space.spare);
  const Tile tile(device, task, space);
  if (colour) tile.template deblur<3>(0);
  for (int band = colour ? 3 : 0; band < task.input.count; ++band) tile.template deblur<1>(band);
}

void run_gpu(const Deblur& task, Queue queue);

}  // namespace halotile::deblur::prior
