// What the values of a class map mean: its attribute table, category names and palette.
#pragma once

#include <memory>
#include <string>
#include <vector>

namespace halotile {

class Classes {
 public:
  // Returns null unless the GDALRasterBandH has category names, or a table that says more of its
  // values than how often they occur.
  static std::shared_ptr<const Classes> of(void* band);

  bool has_palette() const { return palette_ != nullptr; }
  void write(void* band) const;

  // If the table of the image at `path` counts pixels, brings those counts up to date.
  static void recount(const std::string& path, const std::string& label);

 private:
  std::vector<std::string> names_;
  std::shared_ptr<void> table_;
  std::shared_ptr<void> palette_;
};

}  // namespace halotile
