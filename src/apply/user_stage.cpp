#include "src/apply/user_stage.h"

#include "core/error.h"
#include "core/text.h"
#include "kernels/convert/stored_kernel.h"
#include "kernels/scratch.h"

#if HALOTILE_HAS_CUDA
#include "core/cuda.h"
#endif

namespace halotile {
namespace {

Encoding plain_encoding(const ResultKind& kind) {
  return {.type = kind.type, .nodata = std::vector<std::optional<PixelValue>>(kind.bands)};
}

RawPlanes one_plane(const RawPlanes& planes, int index) {
  return {planes.data + index * planes.plane_bytes(), planes.rect, planes.type, 1};
}

void copy_part(const RawPlanes& from, const RawPlanes& to, Queue queue,
               const Planes<const float>& only_where = {}) {
  StridedPlanes source = StridedPlanes::of(from);
  source.data = from.at(0, to.rect.x, to.rect.y);
  run_copy_stored({source, to, only_where}, queue);
}

class UserStage final : public Stage {
 public:
  UserStage(UserFunction function, const ResultKind& result, const ImageShape& input)
      : function_(std::move(function)), given_{input.bands, input.type}, result_(result) {}

  ImageShape output_shape(const ImageShape& input) const override {
    ImageShape shape = is_derived() ? input.derive(result_.bands, result_.type) : input;
    shape.has_any_value = true;
    return shape;
  }
  Footprint footprint() const override {
    return {.reach = function_.halo, .bounded = !function_.feather, .blends = function_.feather};
  }
  size_t scratch_bytes(Size input, Size output, bool /*on_gpu*/) const override {
    Scratch counting(nullptr);
    workspace_in(counting, Rect::of(input), Rect::of(output));
    return counting.bytes();
  }
  double cost() const override { return 50; }  // A guess, which only weighs the halo.
  bool needs_true_values() const override { return true; }
  bool reads_stored() const override { return true; }

  void run(const StageCall& call) const override {
    const Workspace space = workspace_of(call);
    fill(space.tile, call);
    space.tile.wait();
    function_.call(space.tile, [&](const ResultKind& kind) {
      if (kind == result_) return space.result;
      throw UsageError("the function gave {} of {} for {}, and {} of {} for the first",
                       counted(kind.bands, "band"), name_of(kind.type), space.tile.place(),
                       counted(result_.bands, "band"), name_of(result_.type));
    });
    copy_part(space.result, space.core, call.queue);
    const Encoding encoding = plain_encoding(result_);
    unpack({&encoding, space.core.data, space.core.rect}, call.output, {}, call.queue);
    for (int band = 0; call.holes && band < result_.bands; ++band) {
      run_keep_holes({is_derived() ? call.input : call.input.part(band, 1), call.output[band]},
                     call.queue);
    }
  }

  // Packing has rounded wide types, and has moved valid pixels away from the nodata value.
  void restore_stored(const StageCall& call, const StoredTile& to) const override {
    const Encoding& encoding = *to.encoding;
    if (encoding.masks == 1)
      run_mark_valid({call.output.view(), to.masks().plane<std::uint8_t>(0), 255}, call.queue);
    const bool is_recoded = encoding.type != result_.type || encoding.bits > 0 ||
                            encoding.premultiplied || encoding.white;
    const bool only_nodata_marks = encoding.masks == 0 && !encoding.untagged;
    if (is_recoded || (only_nodata_marks && !exceeds_float32(encoding.type))) return;
    const RawPlanes core = workspace_of(call).core;
    for (int band = 0; band < result_.bands; ++band) {
      copy_part(one_plane(core, band), one_plane(to.values(), encoding.plane_of(band)), call.queue,
                call.output.view().part(band, 1));
    }
  }

 private:
  struct Workspace {
    UserTile tile;
    RawPlanes result;
    RawPlanes core;  // The result without its halo.
  };

  bool is_derived() const { return function_.derived || result_ != given_; }

  Workspace workspace_in(Scratch& scratch, const Rect& input, const Rect& output) const {
    const auto planes = [&](const ResultKind& kind, const Rect& rect) {
      RawPlanes made{nullptr, rect, kind.type, kind.bands};
      made.data = scratch.array<std::byte>(static_cast<int64_t>(made.bytes()));
      return made;
    };
    const ResultKind marks{function_.wants_validity ? given_.bands : 0, PixelType::uint8};
    return {{planes(given_, input), planes(marks, input)},
            planes(result_, input),
            planes(result_, output)};
  }

  Workspace workspace_of(const StageCall& call) const {
    Scratch scratch(call.scratch);
    Workspace space = workspace_in(scratch, call.input.rect(), call.output.rect());
    space.tile.queue = call.queue;
    return space;
  }

  void fill(const UserTile& tile, const StageCall& call) const {
    const Encoding& stored = *call.stored->encoding;
    const Encoding straight = plain_encoding(given_);
    if (stored.premultiplied)
      pack(call.input, {}, {&straight, tile.pixels.data, tile.pixels.rect}, call.queue);
    for (int band = 0; !stored.premultiplied && band < given_.bands; ++band) {
      copy_part(one_plane(call.stored->values(), stored.plane_of(band)),
                one_plane(tile.pixels, band), call.queue);
    }
    for (int band = 0; band < tile.valid.count; ++band)
      run_mark_valid({call.input.part(band, 1), tile.valid.plane<std::uint8_t>(band)}, call.queue);
  }

  UserFunction function_;
  ResultKind given_;
  ResultKind result_;
};

}  // namespace

std::string UserTile::place() const {
  const auto [x, y, width, height] = pixels.rect;
  return fmt::format("the tile of {} x {} pixels at column {}, row {}", width, height, x, y);
}

void UserTile::wait() const {
#if HALOTILE_HAS_CUDA
  if (!queue.on_gpu()) return;
  Event done;
  done.record(queue);
  done.wait();
#endif
}

std::shared_ptr<const Stage> user_stage(UserFunction function, const ResultKind& result,
                                        const ImageShape& input) {
  return std::make_shared<UserStage>(std::move(function), result, input);
}

}  // namespace halotile
