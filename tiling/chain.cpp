#include "tiling/chain.h"

#include <algorithm>
#include <ranges>

#include "core/error.h"

namespace halotile {
namespace {

Rect in_input_pixels(const Rect& rect, const Footprint& footprint) {
  const int64_t in = footprint.input_pixels;
  const int64_t out = footprint.output_pixels;
  return Rect::between(floor_div(rect.x * in, out), floor_div(rect.y * in, out),
                       ceil_div(rect.right() * in, out), ceil_div(rect.bottom() * in, out));
}

// Returns the margin of real input around the computed rectangle. A feathered result extends into
// the halo, which reduces the margin by the same distance.
int64_t margin_of(const Link& link) {
  return link.halo - link.feather * link.footprint.input_pixels / link.footprint.output_pixels;
}

}  // namespace

Link::Extents Link::extents(const Rect& wanted) const {
  const Rect computed = wanted.aligned(footprint.alignment).clipped(Rect::of(output.size));
  const Rect under = in_input_pixels(computed, footprint);
  const Rect known = under.grown(margin_of(*this)).clipped(Rect::of(input.size));
  return {computed, known, footprint.border ? under.grown(footprint.reach).united(known) : known};
}

Link::Extents Link::largest_extents(Size wanted) const {
  const auto in_cells = [&](int64_t side) {
    return round_up(side - 1, footprint.alignment) + footprint.alignment;
  };
  const Size computed = Size{in_cells(wanted.width), in_cells(wanted.height)}.clipped(output.size);
  const Size under = in_input_pixels(Rect::of(computed), footprint)
                         .size()
                         .grown(footprint.output_pixels > 1 ? 1 : 0);
  const Size known = under.grown(margin_of(*this)).clipped(input.size);
  const Size padded = footprint.border ? under.grown(std::max(footprint.reach, halo)) : known;
  return {Rect::of(computed), Rect::of(known), Rect::of(padded)};
}

int64_t Chain::halo() const {
  int64_t total = 0;
  for (const Link& link : links) total += link.halo;
  return total;
}

int64_t Chain::overlap() const {
  int64_t total = 0;
  for (const Link& link : std::views::reverse(links)) {
    total = round_up(total, link.footprint.alignment) + link.halo;
  }
  return total;
}

int64_t Chain::alignment() const {
  int64_t widest = 1;
  for (const Link& link : links) widest = std::max(widest, link.footprint.alignment);
  return widest;
}

int64_t Chain::shrinkage() const {
  int64_t in = 1;
  int64_t out = 1;
  for (const Link& link : links) {
    in *= link.footprint.input_pixels;
    out *= link.footprint.output_pixels;
  }
  return ceil_div(in, out);
}

double Chain::cost() const {
  double total = 0;
  for (const Link& link : links) {
    total += link.stage->cost() * link.input.bands * static_cast<double>(link.input.size.area());
  }
  return total / static_cast<double>(output().size.area());
}

int64_t Chain::widest_feather() const {
  if (exact()) return 0;
  const Link& last = links.back();
  const Footprint& own = last.footprint;
  return std::min(last.halo * own.output_pixels / own.input_pixels / 2, own.widest_feather);
}

Chain Chain::with_feather(int64_t feather) const {
  Chain chain = *this;
  if (!exact()) chain.links.back().feather = feather;
  return chain;
}

Rect Chain::reads(Rect wanted) const {
  for (const Link& link : std::views::reverse(links)) wanted = link.extents(wanted).known;
  return margin > 0 ? wanted.grown(margin).clipped(Rect::of(input.size)) : wanted;
}

std::vector<Chain> make_chains(const Stages& stages, const ImageShape& input,
                               std::optional<int64_t> halo) {
  std::vector<Chain> chains = {{input, {}}};
  for (const auto& stage : stages) {
    const ImageShape shape = chains.back().output();
    if (!chains.back().exact()) chains.push_back({shape, {}});

    Link link{stage, stage->footprint(), shape, stage->output_shape(shape)};
    const Footprint& footprint = link.footprint;
    ensure(link.output.derived || (!shape.derived && link.output.size == shape.size &&
                                   link.output.bands == shape.bands),
           "a stage that changes the image's size or bands marks its output as derived");
    link.halo = footprint.blends ? halo.value_or(footprint.reach) : footprint.reach;
    if (footprint.bounded) link.halo = std::min(link.halo, footprint.reach);
    // A halo that spans the whole image is equivalent to the full reach.
    if (footprint.bounded && link.halo >= std::max(shape.size.width, shape.size.height)) {
      link.halo = footprint.reach;
    }
    chains.back().links.push_back(link);
    if (stage->pass_store()) chains.push_back({link.output, {}});
  }
  return chains;
}

}  // namespace halotile
