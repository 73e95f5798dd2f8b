#include "src/job/small_files.h"

#include <fcntl.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "core/error.h"
#include "core/text.h"
#include "io/disk/work_folder.h"
#include "src/job/run.h"

namespace halotile {
namespace {

std::string extension_of(const std::string& path) {
  std::string extension = std::filesystem::path(path).extension();
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return extension;
}

void write_text(const Matrix& psf, const char* separator, const Options& options,
                const std::vector<std::string>& inputs) {
  std::string text;
  for (auto row = psf.values.begin(); row != psf.values.end(); row += psf.size.width) {
    text += fmt::format("{}\n", fmt::join(row, row + psf.size.width, separator));
  }
  WorkFolder folder(options.save_psf);
  folder.clear_result();
  File(folder.result(), O_WRONLY | O_CREAT | O_TRUNC, options.save_psf).write(0, text);
  folder.commit(options.output.overwrite, inputs, [] {});
}

template <typename T>
void write_image(Session& session, const std::vector<T>& values, Size size, PixelType type,
                 const std::vector<std::string>& inputs) {
  constexpr auto kBytes = static_cast<int64_t>(sizeof(T));
  write_small_image(session,
                    {reinterpret_cast<const std::byte*>(values.data()), size, type, 1,
                     kBytes * size.area(), kBytes * size.width, kBytes},
                    session.options().save_psf, inputs);
}

}  // namespace

void write_small_image(Session& session, const StridedPlanes& planes, const std::string& path,
                       const std::vector<std::string>& inputs) {
  Encoding encoding{.type = planes.type};
  encoding.nodata.resize(planes.count);
  Input image = input_in_memory(path, planes.size, {encoding, {make_memory_reader(planes)}},
                                planes.count == 3);
  image.files = inputs;
  const Options options{.device = "cpu",
                        .output = {.overwrite = session.options().output.overwrite},
                        .owns_process = session.options().owns_process,
                        .stop = session.options().stop};
  Session writing(session, options);
  const BoundRecipe bound = bind(writing, {}, std::move(image));
  // Identify the job by the pixels, so that a journal of another image is never resumed.
  const auto* bytes = reinterpret_cast<const char*>(planes.data);
  render_to_file(writing, bound, file_destination(path, options, bound),
                 {.path = path,
                  .identity = {digest({bytes, bytes + planes.row_step * planes.size.height})},
                  .record = ""});
}

void check_second_file(const char* flag, const std::string& path,
                       const std::vector<std::string>& known, const Recipe& recipe,
                       const Options& options, std::vector<std::string> others) {
  if (std::ranges::count(known, extension_of(path)) == 0) {
    throw UsageError("{} {}: give a name that ends in one of {}", flag, path,
                     fmt::join(known, ", "));
  }
  std::ranges::copy(recipe.files(), std::back_inserter(others));
  std::error_code ignored;
  for (const std::string& other : others) {
    if (std::filesystem::weakly_canonical(std::filesystem::absolute(other, ignored), ignored) ==
        std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored)) {
      throw UsageError("{} {}: the job reads or writes that file; give another name", flag, path);
    }
  }
  check_output_path(path, others, options.output.overwrite);
}

void check_psf_file(const Recipe& recipe, const Options& options, std::vector<std::string> others) {
  if (std::ranges::count_if(recipe.steps,
                            [](const Step& step) { return bool(step.operation->psf); }) != 1) {
    throw UsageError("--save-psf needs a recipe with exactly one step that has a PSF");
  }
  check_second_file("--save-psf", options.save_psf, {".txt", ".csv", ".png", ".tif", ".tiff"},
                    recipe, options, std::move(others));
}

void save_psf(Session& session, const Recipe& recipe, const std::vector<std::string>& inputs) {
  const Matrix psf = recipe.psf().value();
  const std::string extension = extension_of(session.options().save_psf);
  if (extension == ".txt" || extension == ".csv") {
    return write_text(psf, extension == ".csv" ? "," : " ", session.options(), inputs);
  }
  if (extension != ".png") {
    const std::vector<float> values(psf.values.begin(), psf.values.end());
    return write_image(session, values, psf.size, PixelType::float32, inputs);
  }
  const auto [least, most] = std::ranges::minmax(psf.values);
  if (least < 0) {
    throw JobError(
        "{}: the PSF has negative values, which a PNG cannot hold; give a .tif or a .txt",
        session.options().save_psf);
  }
  std::vector<std::uint16_t> values;
  values.reserve(psf.values.size());
  for (const double value : psf.values) values.push_back(std::lround(value / most * UINT16_MAX));
  write_image(session, values, psf.size, PixelType::uint16, inputs);
}

}  // namespace halotile
