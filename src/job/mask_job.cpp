#include "src/job/mask_job.h"

#include <algorithm>

#include "core/error.h"
#include "io/write/output_format.h"
#include "src/job/run.h"
#include "src/job/small_files.h"

namespace halotile {

MaskJob::MaskJob(const Recipe& recipe, Input input, const Options& options,
                 const std::vector<std::string>& others)
    : path_(options.save_mask), input_(std::move(input)), options_(options) {
  const auto finds_damage = [](const Step& step) { return !step.operation->mask_flag.empty(); };
  if (std::ranges::count_if(recipe.steps, finds_damage) != 1)
    throw UsageError("--save-mask needs a recipe with exactly one step of retouch");
  const auto finder = std::ranges::find_if(recipe.steps, finds_damage);
  recipe_.steps.assign(recipe.steps.begin(), finder);
  Texts texts = finder->given;
  texts[finder->operation->mask_flag] = "yes";
  recipe_.append(make_step(*finder->operation, texts));

  check_second_file("--save-mask", path_, {".png", ".tif", ".tiff"}, recipe, options, others);
  options_.save_mask.clear();
  options_.save_psf.clear();
  options_.output = {.overwrite = options.output.overwrite};
  options_.on_warning = {};  // The main job gives the same ones.
  if (!input_.pages.empty() && choose_driver(path_, "") != "GTiff")
    throw UsageError("--save-mask {}: the input has several pages; give a .tif", path_);
}

void MaskJob::write() const { run(recipe_, input_, path_, options_); }

}  // namespace halotile
