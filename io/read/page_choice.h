// Decides which page of an input to open.
#pragma once

#include <memory>
#include <vector>

#include "io/gdal/gdal.h"
#include "io/read/input.h"

namespace halotile {

struct PageChoice {
  // GDAL's names for the chosen page and for its mask. They are empty for the first page.
  std::string name;
  std::string mask;
  std::vector<std::uint64_t> pages;           // See Input::pages.
  std::shared_ptr<const StackLayout> layout;  // See Description::layout.
};

// `first` is the first page, or null if the file is not GDAL's to read or a later page's place is
// known. Throws a UsageError if there is no such page, and a JobError if pages would be missed.
PageChoice choose_page(const Input& input, const InputOptions& options, GDALDatasetH first);

}  // namespace halotile
