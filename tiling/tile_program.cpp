#include "tiling/tile_program.h"

#include <algorithm>
#include <array>

#include "kernels/convert/reveal_kernel.h"

namespace halotile {
namespace {

// Pads a plane beyond the image's edge, using the stage's border rule. A halo shorter than the
// reach also leaves pixels missing inside the image. Those are filled by reflection, which is the
// best estimate whatever the rule.
void pad_input(const Plane<float>& plane, const Link& link, const Link::Extents& extents,
               float outside, Queue queue) {
  const Rect inside = extents.padded.clipped(Rect::of(link.input.size));
  if (inside != extents.known) pad(plane.cropped(inside), extents.known, Border::reflect, 0, queue);
  if (inside != extents.padded && link.footprint.border) {
    pad(plane.cropped(extents.padded), inside, *link.footprint.border, outside, queue);
  }
}

}  // namespace

struct TileProgram::Workspace {
  const StoredTile& from;
  Census census;
  std::array<float*, 2> buffers;
  Plane<float> alpha;
  std::byte* scratch;
  Queue queue;
  StageCall last_call;
};

TileProgram::TileProgram(Chain chain, Encoding input, Encoding output, Size largest)
    : chain_(std::move(chain)),
      input_(std::move(input)),
      output_(std::move(output)),
      largest_(largest.clipped(chain_.output().size)),
      largest_input_(largest_),
      largest_extents_(chain_.links.size()) {
  const auto make_room = [&](Size size, int bands) {
    buffer_floats_ = std::max(buffer_floats_, Planes<float>::padded_elements(size, bands));
  };
  Size room = largest_;
  for (size_t i = chain_.links.size(); i-- > 0;) {
    const Link& link = chain_.links[i];
    make_room(room.grown(link.footprint.alignment - 1), link.output.bands);
    largest_extents_[i] = link.largest_extents(largest_input_);
    largest_input_ = largest_extents_[i].known.size();
    room = largest_extents_[i].padded.size();
    if (link.footprint.border) alpha_margin_ = std::max(alpha_margin_, link.footprint.reach);
  }
  largest_input_ = largest_input_.grown(chain_.margin).clipped(chain_.input.size);
  make_room(room.grown(chain_.margin), chain_.input.bands);
  if (input_.alpha) {
    alpha_floats_ = Planes<float>::padded_elements(largest_input_.grown(alpha_margin_), 1);
  }
}

size_t TileProgram::work_bytes(bool on_gpu) const {
  size_t scratch = 0;
  for (size_t i = 0; i < chain_.links.size(); ++i) {
    const Link::Extents& extents = largest_extents_[i];
    scratch = std::max(scratch, chain_.links[i].stage->scratch_bytes(
                                    extents.padded.size(), extents.output.size(), on_gpu));
  }
  return (2 * buffer_floats_ + alpha_floats_) * sizeof(float) + scratch;
}

TileNeeds TileProgram::needs() const {
  return {largest_input_, input_.bytes(largest_input_), output_.bytes(largest_), work_bytes(false),
          work_bytes(true)};
}

// Returns the result of the first `links` links over `wanted`, in planes that cover `room`.
Planes<float> TileProgram::produce(Workspace& space, size_t links, const Rect& wanted,
                                   const Rect& room) const {
  float* buffer = space.buffers.at(links % 2);
  if (links == 0) {
    const auto planes =
        Planes<float>::padded(buffer, room.united(space.from.rect), chain_.input.bands);
    unpack(space.from, planes, space.alpha, space.queue);
    return planes;
  }

  const Link& link = chain_.links[links - 1];
  const Link::Extents extents = link.extents(wanted);
  const Planes<float> input = produce(space, links - 1, extents.known, extents.padded);
  for (int band = 0; band < input.count; ++band) {
    pad_input(input[band], link, extents, static_cast<float>(0 - link.input.origin(band)),
              space.queue);
  }
  Plane<float> alpha;
  if (space.census.translucent && !link.input.derived) {
    alpha = space.alpha.cropped(extents.padded);
    pad_input(alpha, link, extents, 1, space.queue);
  }

  const auto output = Planes<float>::padded(buffer, room.united(extents.output), link.output.bands);
  space.last_call = {.input = input.cropped(extents.padded).view(),
                     .alpha = alpha.view(),
                     .output = output.cropped(extents.output),
                     .holes = space.census.holes,
                     .image = link.input.size,
                     .largest = largest_extents_[links - 1].padded.size(),
                     .scratch = space.scratch,
                     .queue = space.queue,
                     .stored = &space.from};
  link.stage->run(space.last_call);
  if (link.stage->fills_holes() && input_.alpha && !link.input.derived) {
    for (int band = 0; band < output.count; ++band)
      run_reveal({output[band].cropped(extents.output).view(), space.alpha}, space.queue);
  }
  return output;
}

void TileProgram::run(const StoredTile& from, const Census& census, const StoredTile& to,
                      std::byte* work, Queue queue) const {
  auto* floats = reinterpret_cast<float*>(work);
  float* alpha = floats + 2 * buffer_floats_;
  Workspace space{from,
                  census,
                  {floats, floats + buffer_floats_},
                  Planes<float>::padded(alpha, from.rect.grown(alpha_margin_), 1)[0],
                  reinterpret_cast<std::byte*>(alpha + alpha_floats_),
                  queue};
  pack(produce(space, chain_.links.size(), to.rect, to.rect).view(), space.alpha.view(), to, queue);
  if (chain_.reads_stored()) chain_.links.front().stage->restore_stored(space.last_call, to);
}

}  // namespace halotile
