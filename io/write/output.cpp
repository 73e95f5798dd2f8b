#include "io/write/output.h"

#include <fcntl.h>
#include <tbb/task_arena.h>

#include <cerrno>

#include "core/error.h"
#include "io/codec/staged_pixels.h"
#include "io/gdal/gdal.h"
#include "io/tiff/cog_layout.h"
#include "io/write/trial_copy.h"

namespace halotile {
namespace {

// Detects a truncated output by reading its last pixel, since not every driver notices a failed
// write.
void check_last_pixel(const std::string& path, const std::string& label) {
  const GdalScope gdal;
  const Dataset copy(GDALOpenEx(path.c_str(), GDAL_OF_RASTER, nullptr, nullptr, nullptr));
  gdal.check(label + ": was not written in full", copy != nullptr);
  const int bands = GDALGetRasterCount(copy.get());
  if (bands == 0) return;
  double pixel = 0;
  const CPLErr status = GDALRasterIO(
      GDALGetRasterBand(copy.get(), bands), GF_Read, GDALGetRasterXSize(copy.get()) - 1,
      GDALGetRasterYSize(copy.get()) - 1, 1, 1, &pixel, 1, 1, GDT_Float64, 0, 0);
  gdal.check(label + ": was not written in full", status == CE_None);
}

Description description_for_gdal(const Target& target) {
  Description description = target.description;
  if (const auto prepare = target.format().writing.prepare_description) prepare(description);
  return description;
}

}  // namespace

Output::Output(Target target, const WorkFolder& folder, Receipts& kept, size_t ring_bytes)
    : target_(std::move(target)), folder_(folder) {
  prepare_staging(kept);
  writer_ = std::make_unique<TiffWriter>(folder_.staging(), target_.blocks, target_.tiff,
                                         !target_.copy_options, ring_bytes, kept, target_.path);
  if (target_.cog) cog_.emplace(*writer_, folder_.staging());
}

// The tags are always rewritten, since an interrupted run may have been changing them.
void Output::prepare_staging(Receipts& kept) const {
  namespace fs = std::filesystem;
  folder_.clear_result();
  if (target_.cog) undo_cog_layout(folder_);
  // GDAL names sidecars after the file that it creates. The empty TIFF therefore takes the name of
  // the result, or of the staging file if the result is a copy; those sidecars are then moved
  // beside the staging file.
  const fs::path made = folder_.result().parent_path();
  const fs::path empty =
      target_.copy_options ? made / folder_.staging().filename() : folder_.result();
  create_empty_tiff(empty, target_.blocks.grid.area.size(), target_.blocks.encoding,
                    description_for_gdal(target_), target_.tiff.creation, target_.path);
  TiffWriter::take_up(empty, folder_.staging(), kept, target_.path);
  if (!target_.copy_options) return;
  for (const fs::directory_entry& sidecar : fs::directory_iterator(made)) {
    rename_file(sidecar.path(), folder_.path() / sidecar.path().filename(), target_.path);
  }
}

void Output::finish(const std::stop_token& stop, const std::function<void(double)>& progress,
                    size_t spare_bytes, std::optional<int> gpu) {
  writer_->finish();
  if (cog_) cog_->finish(target_.path, stop);
  if (!cog_ && !target_.copy_options) blocks_ = writer_->blocks();
  writer_.reset();
  if (cog_) return lay_out_cog(folder_, cog_->overviews(), stop, progress);
  const bool has_classes = target_.description.has_classes();
  if (has_classes && target_.copy_options) Classes::recount(folder_.staging(), target_.path);
  if (target_.array) {
    write_array(folder_.staging(), folder_.result(), target_, [&](double share) {
      throw_if_stopped(stop);
      progress(share);
    });
  } else if (target_.copy_options) {
    copy_staging(stop, progress, spare_bytes, gpu);
  } else {
    // A hard link keeps the staging file, so a job that is stopped before its commit can resume.
    std::error_code error;
    std::filesystem::create_hard_link(folder_.staging(), folder_.result(), error);
    if (error) rename_file(folder_.staging(), folder_.result(), target_.path);
    if (has_classes) Classes::recount(folder_.result(), target_.path);
  }
  if (const auto add_tags = target_.format().writing.add_tags) {
    add_tags(File(folder_.result(), O_RDWR, target_.path), target_);
  }
}

void Output::copy_staging(const std::stop_token& stop, const std::function<void(double)>& progress,
                          size_t spare_bytes, std::optional<int> gpu) const {
  const Format::Writing& writing = target_.format().writing;
  const auto silently = [](double /*share*/) {};
  const auto pixels = [&] {
    const auto report = [&](double share) {
      throw_if_stopped(stop);
      progress(share);
    };
    // GDAL's cache is not in use, so its memory serves the encoder.
    return StagedPixels(folder_.staging(), target_.copy_cache_bytes + spare_bytes, report,
                        target_.path);
  };
  if (target_.is_refilled(target_.copy_options.value())) {
    // GDAL writes the tags and sidecars for an image of one pixel.
    const std::filesystem::path tags = folder_.path() / "tags.tif";
    create_empty_tiff(tags, {1, 1}, target_.blocks.encoding, description_for_gdal(target_),
                      target_.tiff.creation, target_.path);
    copy(tags, stop, silently);
    return writing.refill(folder_.result(), pixels(), target_);
  }
  if (gpu && target_.gpu_saving() > 0) {
    try {
      const std::filesystem::path codestream = folder_.path() / "codestream";
      writing.encode_on_gpu(codestream, pixels(), target_, *gpu);
      return copy(folder_.staging(), stop, silently, codestream);
    } catch (const GpuError&) {  // NOLINT(bugprone-empty-catch): GDAL encodes the same pixels.
    }
  }
  copy(folder_.staging(), stop, progress);
}

void Output::copy(const std::filesystem::path& from, const std::stop_token& stop,
                  const std::function<void(double)>& progress,
                  const std::filesystem::path& codestream) const {
  GdalScope gdal;
  gdal.set("CPL_TMPDIR", folder_.staging().parent_path());
  const Format::Writing& writing = target_.format().writing;
  if (writing.needs_sidecar != nullptr && !writing.needs_sidecar(target_) &&
      !target_.description.has_classes())
    gdal.set("GDAL_PAM_ENABLED", "NO");
  if (writing.copies_on_threads)
    gdal.set("GDAL_NUM_THREADS", std::to_string(tbb::this_task_arena::max_concurrency()));
  gdal.set("GDAL_SWATH_SIZE", std::to_string(target_.copy_cache_bytes / 4));
  const std::string failure = target_.path.string() + ": cannot be written";
  std::function<bool(double)> report = [&](double share) {
    progress(share);
    return !stop.stop_requested();
  };
  const auto on_progress = [](double share, const char* /*message*/, void* callback) -> int {
    return (*static_cast<decltype(report)*>(callback))(share) ? TRUE : FALSE;
  };

  const CopySource staging(from, target_);
  CPLStringList list = to_list(as_pairs(*target_.copy_options));
  if (!codestream.empty()) {
    // GDAL finds the codestream by the source's name. It must first have read the real sidecars.
    files_of(staging.get());
    GDALSetDescription(staging.get(), codestream.c_str());
    list.SetNameValue("USE_SRC_CODESTREAM", "YES");
  }
  errno = 0;
  Dataset copy(GDALCreateCopy(GDALGetDriverByName(target_.driver.c_str()), folder_.result().c_str(),
                              staging.get(), FALSE, list.List(), on_progress, &report));
  const bool made = copy != nullptr;
  if (made && writing.after_copy != nullptr) writing.after_copy(copy.get(), target_);
  copy.reset();  // GDAL reports a failed write only when the dataset is closed.
  const int cause = errno;
  throw_if_stopped(stop);
  if (is_disk_failure(cause)) throw_path_error(cause, target_.path, "written");
  gdal.check(failure, made);
  if (!writing.notices_failed_writes) check_last_pixel(folder_.result(), target_.path);
}

}  // namespace halotile
