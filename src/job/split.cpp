#include "src/job/split.h"

#include <fcntl.h>

#include <cmath>

#include "core/error.h"
#include "core/text.h"
#include "io/disk/anywhere.h"
#include "io/disk/names.h"
#include "io/gdal/remote.h"
#include "io/tiff/encoded_blocks.h"
#include "io/write/output.h"
#include "src/job/frozen_job.h"
#include "src/job/record.h"
#include "src/job/run.h"

namespace halotile {
namespace {

constexpr int64_t kFewestPieces = 16;
constexpr int64_t kMostPieces = 100'000;
constexpr int64_t kLargestPieceSide = 16384;

// Returns the default side of a piece, in pixels. A feathered tile that only touches a piece is
// still computed in full, so a piece should span several tiles.
int64_t usual_side(const Rect& area, const JobPlan& plan) {
  auto side = static_cast<int64_t>(std::sqrt(area.area() / kFewestPieces));
  for (const Size tile : plan.grids()) side = std::max({side, 4 * tile.width, 4 * tile.height});
  return std::min(side, kLargestPieceSide);
}

std::vector<Rect> cut_into_pieces(const Grid& blocks, int64_t side) {
  const int64_t width = std::min(round_up(side, blocks.cell.width), blocks.area.width);
  const Grid cells{blocks.area,
                   {width, round_up(ceil_div(side * side, width), blocks.cell.height)}};
  if (cells.count() > kMostPieces) {
    throw UsageError("pieces of {} a side would number {}, and the limit is {}", side,
                     cells.count(), kMostPieces);
  }
  std::vector<Rect> pieces;
  cells.for_each(cells.area, [&](int64_t /*index*/, const Rect& cell) { pieces.push_back(cell); });
  return pieces;
}

// Binds the recipe with the values that the planning process chose.
BoundRecipe bind_as_agreed(Session& session, const SplitCall& call, const FrozenJob& frozen) {
  Input input = open_for(call.recipe, call.input, call.options.input);
  input.ask_servers(call.options.window);
  const std::optional<Recipe> settled = frozen.settle(call.recipe);
  if (!settled || !JobIdentity::of(call.recipe, call.options, input).matches(frozen.identity)) {
    throw JobError(
        "{}: it or the recipe has changed since the job began, or is not the same for every worker",
        call.input);
  }
  BoundRecipe bound = bind(session, *settled, std::move(input));
  bound.grids = frozen.grids;
  return bound;
}

// The pieces wait beside the output, where every worker can reach them.
std::filesystem::path folder_of_pieces(std::filesystem::path output) {
  if (!is_in_bucket(output)) return WorkFolder::path_for(output, {}) += "-pieces";
  return output.replace_filename(fmt::format(".{}.halotile-pieces", output.filename().native()));
}

// The planned job, as a worker rebuilds it from the agreement.
struct Agreed {
  Agreed(const SplitCall& call, const std::string& agreement)
      : session(call.options),
        frozen(FrozenJob::from_line(agreement).value_or(FrozenJob{})),
        bound(bind_as_agreed(session, call, frozen)),
        target(image_target(call.output, call.options, bound)),
        folder(folder_of_pieces(call.output)),
        prefix(digest(agreement)) {}

  std::filesystem::path path_of(const Rect& piece) const {
    return folder /
           fmt::format("{}-{}-{}-{}x{}.tif", prefix, piece.x, piece.y, piece.width, piece.height);
  }

  Session session;
  FrozenJob frozen;
  BoundRecipe bound;
  Target target;
  std::filesystem::path folder;
  std::string prefix;
};

}  // namespace

Split plan_split(const SplitCall& call, std::optional<int64_t> side) {
  if (side && (*side < 1 || *side > kMaxSide)) {
    throw UsageError("piece {}: give a side from 1 to {} pixels", *side, kMaxSide);
  }
  const Options& options = call.options;
  if (!options.save_psf.empty()) throw UsageError("--save-psf works only in one process");
  if (!options.save_mask.empty()) throw UsageError("--save-mask works only in one process");
  Session session(options);
  Input input = open_for(call.recipe, call.input, options.input);
  input.ask_servers(options.window);
  const JobIdentity identity = JobIdentity::of(call.recipe, options, input);
  if (!input.pages.empty()) {  // Only one process can do such a job.
    Options planning = options;
    planning.dry_run = true;
    return {run(call.recipe, std::move(input), call.output, planning)};
  }
  const PreparedJob job =
      prepare_file(session, call.recipe.for_output(call.output, options.output.format),
                   std::move(input), {call.output});
  Render render(session, job.bound, *job.destination, {call.output});
  render.plan();
  Split split{render.summary()};
  if (job.bound.needs_whole_image()) return split;

  const Summary& summary = split.summary;
  FrozenJob frozen = FrozenJob::of(identity, summary);
  frozen.record = make_job_record(summary, options, job.bound.input, identity, false);
  split.agreement = frozen.to_line();
  const Grid& blocks = job.destination->needs().blocks.grid;
  split.pieces = cut_into_pieces(
      blocks, side.value_or(std::max<int64_t>(usual_side(blocks.area, summary.plan), 1)));
  return split;
}

void make_piece(const SplitCall& call, const std::string& agreement, const Rect& piece) {
  Agreed job(call, agreement);
  const std::filesystem::path path = job.path_of(piece);
  // Trust an existing piece only if its checksum matches. It may have been on disk for days, and
  // joining copies its blocks without decoding them.
  const auto checksum_file = [](std::filesystem::path file) { return file += ".crc"; };
  const auto is_sound = [&] {
    return exists_anywhere(checksum_file(path)) &&
           read_text_file(checksum_file(path)) == std::to_string(checksum_of_file(path));
  };
  // An object is whole, and its store looks after it.
  if (exists_anywhere(path) && (is_in_bucket(path) || is_sound())) return;
  make_folders(job.folder);

  Target target{.path = path,
                .driver = kTiffDriver,
                .description = job.target.description,
                .recoding = job.target.recoding};
  target.tiff = TiffOptions::from(job.target.tiff.creation, piece.size()).value();
  target.blocks = TiffWriter::layout_for(piece, job.target.blocks.encoding, target.tiff);
  Options options = call.options;
  options.output.overwrite = true;
  const auto leave_checksum = [&](const Summary& summary, const std::filesystem::path& result) {
    if (is_in_bucket(path)) return;
    File(checksum_file(path), O_WRONLY | O_CREAT | O_TRUNC, path)
        .write(0, std::to_string(checksum_of_file(result, summary.checked_range)));
  };
  Session session(job.session, options);
  render_to_file(session, job.bound, image_destination(target),
                 {.path = path, .identity = {job.prefix}, .before_commit = leave_checksum});
}

void join_pieces(const SplitCall& call, const std::string& agreement,
                 const std::vector<Rect>& pieces) {
  Agreed job(call, agreement);
  job.target.description.set_item(kJobRecordItem, job.frozen.record);
  const BlockLayout& layout = job.target.blocks;
  WorkFolder folder(call.output, call.options.scratch);
  folder.clear();
  Receipts none;
  Output output(job.target, folder, none);
  Block block(layout.buffer_bytes);
  for (const Rect& piece : pieces) {
    std::optional<Download> copy;
    if (is_in_bucket(job.folder)) copy.emplace(job.path_of(piece));
    EncodedBlocks blocks(copy ? copy->path() : job.path_of(piece), layout.encoding.masks > 0);
    blocks.grid().for_each(blocks.grid().area, [&](int64_t cell, const Rect& rect) {
      throw_if_stopped(call.options.stop);
      blocks.read(cell, block);
      block.pixels.rect = rect.translated(piece.x, piece.y);
      output.sink().write(block);
    });
  }
  with_threads(job.session.threads(),
               [&] { output.finish(call.options.stop, [](double /*share*/) {}); });
  folder.commit(call.options.output.overwrite, job.bound.input.files, [] {});
  remove_anywhere(job.folder);
}

}  // namespace halotile
