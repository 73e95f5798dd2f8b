// The inputs of a batch as the sheets of one image. Each output is a window of one job on it all.
//
// A step that depends on the whole image is run once for all the sheets: edges into a hidden file
// from which they are cut, and corners to find the greatest response.
#pragma once

#include <map>
#include <set>

#include "io/sheets.h"
#include "src/batch/inputs.h"
#include "src/job.h"

namespace halotile {

class Mosaic {
 public:
  // Surveys it. Throws a UsageError that names the sheets which do not share a grid. Damaged ones
  // are left out, and fail in their turn.
  Mosaic(const Recipe& recipe, const std::vector<Item>& items, const Options& options,
         Workshop& workshop, std::filesystem::path hidden_file);

  const Recipe& recipe() const { return recipe_; }
  const std::string& context() const { return context_; }

  // Before the first sheet is made, and with all of the workshop's memory.
  void do_shared_work();
  void tidy_up() const;  // After the last.

  // These throw a JobError if the sheet is damaged. A neighbour that turns out to be is left out.
  void check(const std::string& sheet) const;
  void make_sheet(const Input& sheet, const std::string& output, const Options& options,
                  Arrangement arrangement) const;

 private:
  void lay_out();
  template <typename Work>
  void without_damaged_sheets(const Work& work);
  void settle();

  Recipe recipe_;
  const Options& options_;
  Workshop& workshop_;
  std::filesystem::path hidden_file_;
  std::string context_;
  std::vector<Sheet> sound_;
  std::map<std::string, std::string> damaged_;  // With the error of each.
  std::optional<Sheets> sheets_;
  std::map<std::string, Rect> places_;

  ImageShape result_;
  int64_t margin_ = 0;  // How far around a sheet its job may read.
  size_t steps_shared_ = 0;
  float greatest_ = 0;
};

}  // namespace halotile
