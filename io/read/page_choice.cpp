#include "io/read/page_choice.h"

#include "core/error.h"
#include "core/text.h"
#include "io/formats/format.h"
#include "io/metadata/stack_layout.h"
#include "io/tiff/pages.h"
#include "io/tiff/tiff_file.h"

namespace halotile {
namespace {

PageChoice later_page(const std::string& source, std::uint64_t directory) {
  const VsiFile file(source);
  const std::uint64_t mask = mask_of_page(reader_of(file), directory);
  return {name_of_page(source, directory), mask != 0 ? name_of_page(source, mask) : ""};
}

}  // namespace

PageChoice choose_page(const Input& input, const InputOptions& options, GDALDatasetH first) {
  const int page = options.page.value_or(1);
  if (options.page_directory != 0)
    return page == 1 ? PageChoice{} : later_page(input.source, options.page_directory);

  const bool is_tiff = first != nullptr && format_of(driver_of(first)).reading.is_tiff;
  const auto tiff = is_tiff ? TiffFile::behind(GDALGetRasterBand(first, 1)) : nullptr;
  // Otherwise the name is GDAL's for one page, or the file has none.
  const bool has_pages = tiff && tiff->name() == input.source;
  std::vector<std::uint64_t> pages;
  if (has_pages) pages = pages_of(reader_of(VsiFile(input.source)), input.path);
  const int64_t count = std::max<int64_t>(std::ssize(pages), 1);
  if (page > count)
    throw UsageError("--page {}: {} has {}", page, input.path, counted(count, "page"));
  if (page > 1) return later_page(input.source, pages[page - 1]);
  if (!has_pages) return {};

  auto layout = std::make_shared<const StackLayout>(input.source, tiff->directory_offset());
  if (!options.page && layout->has_unlisted_images(pages.size())) {
    throw JobError(
        "{}: it is a stack that lists only its first image, as ImageJ's over 4 GB do; save it as "
        "OME-TIFF, or take that image with --page 1",
        input.path);
  }
  if (count == 1) return {.layout = layout->is_of_one_plane() ? std::move(layout) : nullptr};
  return options.page ? PageChoice{} : PageChoice{.pages = std::move(pages)};
}

}  // namespace halotile
