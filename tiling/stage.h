// The interface between the engine and an operation. A stage declares how far it looks from a
// pixel, and computes any requested rectangle of its output. The engine handles tiling, padding,
// transfers and stitching.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <map>
#include "core/gpu.h"
#include "core/linear_response.h"
#include "core/pixel_type.h"
#include "core/plane.h"
#include "kernels/convert/convert.h"

namespace halotile {

class PassStore;
class ResultStorage;

struct ImageShape {
  Size size;
  int bands = 0;                        // The number of bands, excluding alpha.
  PixelType type = PixelType::float32;  // The stored type, unless the user chooses another.
  // Whether the pixels hold a different quantity from the input's, such as gradients or edges. If
  // so, the input's alpha, nodata value, units and band names do not carry over.
  bool derived = false;

  // Properties of the values, taken from the input file.
  double largest = 0;  // The largest value that the integer pixels can hold. Zero for floats.
  bool rgb = false;
  bool photo = false;           // The values are encoded for display, not in linear light.
  bool placed = false;          // The image is georeferenced.
  bool may_have_holes = false;  // The image has nodata, a mask or alpha.

  std::string name;  // The input's name, for messages.

  // An operation that encodes an image describes the encoding in metadata items, whose names begin
  // with HALOTILE_. They are stored with the pixels, for the operation that decodes them.
  std::map<std::string, std::string> items;
  bool decoded = false;  // The image is derived, but reconstructs the one that was encoded.
  const ResultStorage* storage = nullptr;  // Set if the result is not stored as an ordinary image.

  // Per-band offsets that are subtracted before stages see the values. See Encoding::origins.
  std::vector<double> origins;
  // The bands that have no valid pixels, or few compared with the other bands.
  std::vector<int> sparse_bands;
  std::optional<Rect> extent;  // If set, every pixel outside this rectangle is invalid.
  // How the filters so far affect the input's scale and offset. Unset if those no longer apply.
  std::optional<LinearResponse> response = LinearResponse{};

  // The pixels may have any value of their type, even the nodata value or a NaN.
  bool has_any_value = false;

  double origin(int band) const { return origins.empty() ? 0 : origins[band]; }

  ImageShape derive(int new_bands, PixelType new_type = PixelType::float32) const {
    return {.size = size,
            .bands = new_bands,
            .type = new_type,
            .derived = true,
            .may_have_holes = may_have_holes,
            .name = name,
            .extent = extent,
            .response = std::nullopt};
  }

  // Returns the shape after each band is filtered linearly with weights that sum to `gain`. A
  // result that still has a non-zero origin is stored as float64, to preserve its precision.
  ImageShape filtered(double gain) const {
    ImageShape shape = derive(bands);
    shape.sparse_bands = sparse_bands;
    if (response) shape.response = {response->gain * gain, response->is_magnitude};
    for (const double own : origins) {
      shape.origins.push_back(own * gain);
      if (own * gain != 0) shape.type = PixelType::float64;
    }
    return shape;
  }
};

// Describes which input pixels an output pixel depends on.
struct Footprint {
  // How far the stage looks from a pixel, in input pixels. If `bounded` is false, the true reach is
  // unlimited, and this is the distance beyond which the effect is negligible. The stage's tiles
  // then lie on a grid fixed to the image, and are feathered.
  int64_t reach = 0;
  bool bounded = true;

  // Whether it is meaningful to average the results of overlapping tiles. If not, the stage's halo
  // is always its full reach.
  bool blends = true;

  // The preferred tile size for the feathered grid, if some sizes suit the stage better than
  // others.
  std::optional<Size> tile;

  // Tiles are blended across the inner half of the halo, but no further than this from their cores.
  int64_t widest_feather = INT64_MAX;

  // The rule for padding beyond the image's edge. With a rule, the stage's input always covers its
  // whole reach. Without one, the input stops at the edge.
  std::optional<Border> border;

  // Output rectangles begin and end on multiples of this, or at the image's edge.
  int64_t alignment = 1;

  // The resampling ratio: along each side, `input_pixels` input pixels become `output_pixels`
  // output pixels. If the two differ, the output must be marked as derived.
  int64_t input_pixels = 1;
  int64_t output_pixels = 1;
};

// The arguments for running a stage on one tile. Rectangles are in the image's coordinates, and all
// memory belongs to the queue's device.
struct StageCall {
  Planes<const float> input;
  // Covers the same rectangle as `input`. Null if every valid pixel there is opaque.
  Plane<const float> alpha;
  Planes<float> output;
  // False guarantees that no input pixel is invalid. This is only a hint for speed, and must not
  // change the result.
  bool holes = false;
  Size image;    // The size of the stage's whole input image.
  Size largest;  // The largest input size of any call to this stage in the pass.
  std::byte* scratch = nullptr;
  Queue queue;
  const StoredTile* stored = nullptr;  // The pass's input, which covers `input`.
};

class Stage {
 public:
  virtual ~Stage() = default;

  virtual ImageShape output_shape(const ImageShape& input) const { return input; }
  virtual Footprint footprint() const = 0;

  // Returns the bytes of scratch memory needed by any call up to these input and output sizes.
  virtual size_t scratch_bytes(Size /*input*/, Size /*output*/, bool /*on_gpu*/) const { return 0; }

  // Estimates the nanoseconds that one CPU core spends per pixel of one band. The estimate guides
  // the planner's choice of tile size, and whether a GPU is worth starting.
  virtual double cost() const = 0;

  // Returns the stage's own pass store, or null if it needs none. A stage whose result depends on
  // the whole image computes what it can within each tile, and leaves the rest to this store. Such
  // a stage ends its pass. A survey sees only the per-tile part of the result.
  virtual std::shared_ptr<const PassStore> pass_store() const { return nullptr; }

  // Returns whether the stage needs values with no origin subtracted. Most stages do not, because
  // adding a constant to their input only shifts their result by that constant. If any stage of a
  // job returns true, the job subtracts no origins.
  virtual bool needs_true_values() const { return false; }

  // Returns whether the stage uses ImageShape::sparse_bands, which can only be filled in by
  // sampling the pixels.
  virtual bool merges_bands() const { return false; }

  // Returns whether the stage removes noise and means to keep everything else. A later step's
  // survey can then look at the image before it, where the noise still shows how much detail is
  // real.
  virtual bool denoises() const { return false; }

  // Returns whether the stage gives values to invalid pixels that have valid ones within its reach.
  // A transparent pixel then becomes opaque.
  virtual bool fills_holes() const { return false; }

  // Returns whether the stage takes its values from StageCall::stored, so that float32 loses none
  // of their digits. Such a stage is the only one of its pass.
  virtual bool reads_stored() const { return false; }
  // For such a stage, corrects the result after it was packed from `call.output`.
  virtual void restore_stored(const StageCall& /*call*/, const StoredTile& /*to*/) const {}

  // Loads the libraries that the stage needs on a GPU. Called in the background, to save time
  // later.
  virtual void prepare_for_gpu() const {}

  // Computes `call.output`, and is called from many threads at the same time. It must not allocate
  // anything except FFT plans and constants, which are cached, and on a GPU it must not wait for
  // the stream. An invalid pixel must affect no other pixel, and stay invalid unless the stage
  // fills holes. A valid pixel must come out finite.
  virtual void run(const StageCall& call) const = 0;
};

using Stages = std::vector<std::shared_ptr<const Stage>>;

}  // namespace halotile
