#include "src/job/split.h"

#include <fcntl.h>

#include <cmath>

#include "core/error.h"
#include "core/text.h"
#include "io/disk/anywhere.h"
#include "io/disk/names.h"
#include "io/gdal/remote.h"
#include "io/tiff/encoded_blocks.h"
#include "io/tiff/tiff_writer.h"
#include "io/write/output.h"
#include "src/job/frozen_job.h"
#include "src/job/halves.h"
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

Recipe recipe_of(const SplitCall& call) {
  return call.recipe.for_output(call.output, call.options.output.format);
}

// The pieces are parts of the output, or of the first half of a job that needs the whole image.
struct PieceJob {
  BoundRecipe bound;
  Target target;
};

PieceJob piece_job_for(const SplitCall& call, const BoundRecipe& whole) {
  if (!whole.needs_whole_image()) return {whole, image_target(call.output, call.options, whole)};
  auto [bound, encoding] = first_half(whole);
  const Size size = bound.result().size;
  Target target{.driver = kTiffDriver};
  target.description.bands.resize(encoding.planes());
  const CreationOptions sparsely = {{"COMPRESS", "ZSTD"}, {"PREDICTOR", "1"}};
  target.tiff =
      TiffOptions::from(with_tiff_defaults(sparsely, size, encoding, target.description), size)
          .value();
  target.blocks = TiffWriter::layout_for(Rect::of(size), encoding, target.tiff);
  return {std::move(bound), std::move(target)};
}

// Binds the recipe with the values that the planning process chose.
BoundRecipe bind_as_agreed(Session& session, const SplitCall& call, const FrozenJob& frozen) {
  Input input = open_for(call.recipe, call.input, call.options.input);
  input.ask_servers(call.options.window);
  const std::optional<Recipe> settled = frozen.settle(recipe_of(call));
  if (!settled || !JobIdentity::of(recipe_of(call), call.options, input).matches(frozen.identity)) {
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
        pieces(piece_job_for(call, bound)),
        folder(folder_of_pieces(call.output)),
        prefix(digest(agreement)) {}

  std::filesystem::path path_of(const Rect& piece) const {
    return folder /
           fmt::format("{}-{}-{}-{}x{}.tif", prefix, piece.x, piece.y, piece.width, piece.height);
  }

  Session session;
  FrozenJob frozen;
  BoundRecipe bound;
  PieceJob pieces;
  std::filesystem::path folder;
  std::string prefix;
};

void copy_blocks(const Agreed& job, const std::vector<Rect>& pieces, const Target& target,
                 const Options& options) {
  WorkFolder folder(target.path, options.scratch);
  folder.clear();
  Receipts none;
  Output output(target, folder, none);
  Block block(target.blocks.buffer_bytes);
  for (const Rect& piece : pieces) {
    std::optional<Download> copy;
    if (is_in_bucket(job.folder)) copy.emplace(job.path_of(piece));
    EncodedBlocks blocks(copy ? copy->path() : job.path_of(piece),
                         target.blocks.encoding.masks > 0);
    blocks.grid().for_each(blocks.grid().area, [&](int64_t cell, const Rect& rect) {
      throw_if_stopped(options.stop);
      blocks.read(cell, block);
      block.pixels.rect = rect.translated(piece.x, piece.y);
      output.sink().write(block);
    });
  }
  with_threads(job.session.threads(),
               [&] { output.finish(options.stop, [](double /*share*/) {}); });
  folder.commit(options.output.overwrite, job.bound.input.files, [] {});
}

// Returns the summary of the second half.
Summary finish_whole_image(Agreed& job, const SplitCall& call, const std::vector<Rect>& pieces) {
  Options options = call.options;
  options.output.overwrite = true;
  Target joined = job.pieces.target;
  joined.path = job.folder / "joined.tif";
  copy_blocks(job, pieces, joined, options);
  options = call.options;
  // What is left is little work, unless further steps follow.
  if (job.bound.chains.back().links.empty() || job.bound.chains.size() == 1) options.device = "cpu";
  Session session(job.session, options);
  return render_to_file(
      session, second_half(job.bound, open_input(joined.path, {})),
      file_destination(call.output, options, job.bound),
      {.path = call.output, .identity = {job.prefix}, .record = job.frozen.record});
}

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
  const JobIdentity identity = JobIdentity::of(recipe_of(call), options, input);
  if (!input.pages.empty()) {  // Only one process can do such a job.
    Options planning = options;
    planning.dry_run = true;
    return {run(call.recipe, std::move(input), call.output, planning)};
  }
  const PreparedJob job = prepare_file(session, recipe_of(call), std::move(input), {call.output});
  Render render(session, job.bound, *job.destination, {call.output});
  render.plan();
  Split split{render.summary()};

  const Summary& summary = split.summary;
  FrozenJob frozen = FrozenJob::of(identity, summary);
  frozen.record = make_job_record(summary, options, job.bound.input, identity, false);
  split.agreement = frozen.to_line();
  const Grid blocks = piece_job_for(call, job.bound).target.blocks.grid;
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

  const Target& whole = job.pieces.target;
  Target target{.path = path,
                .driver = kTiffDriver,
                .description = whole.description,
                .recoding = whole.recoding};
  target.tiff = TiffOptions::from(whole.tiff.creation, piece.size()).value();
  target.blocks = TiffWriter::layout_for(piece, whole.blocks.encoding, target.tiff);
  Options options = call.options;
  options.output.overwrite = true;
  const auto leave_checksum = [&](const Summary& summary, const std::filesystem::path& result) {
    if (is_in_bucket(path)) return;
    File(checksum_file(path), O_WRONLY | O_CREAT | O_TRUNC, path)
        .write(0, std::to_string(checksum_of_file(result, summary.checked_range)));
  };
  Session session(job.session, options);
  render_to_file(session, job.pieces.bound, image_destination(target),
                 {.path = path, .identity = {job.prefix}, .before_commit = leave_checksum});
}

std::optional<Summary> join_pieces(const SplitCall& call, const std::string& agreement,
                                   const std::vector<Rect>& pieces) {
  Agreed job(call, agreement);
  std::optional<Summary> summary;
  if (job.bound.needs_whole_image()) {
    summary = finish_whole_image(job, call, pieces);
  } else {
    job.pieces.target.description.set_item(kJobRecordItem, job.frozen.record);
    copy_blocks(job, pieces, job.pieces.target, call.options);
  }
  remove_anywhere(job.folder);
  return summary;
}

}  // namespace halotile
