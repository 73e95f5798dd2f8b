// Treats the inputs of a batch as the sheets of one image. Each output is a window of a single job
// on that whole image.
//
// Some work is done once for each island of neighbouring sheets, and stored in a hidden file from
// which the outputs are cut. This applies to edges, which must be joined across sheets, and to
// feathered tiles that are much larger than a sheet. Corner detection needs an extra pass to find
// the greatest response.
//
// Sheets that overlap may differ there, and each output must come from its own sheet's pixels. Such
// a sheet lies on top for its own job, and is never cut from a hidden file.
#pragma once

#include <map>
#include <set>

#include "io/read/sheets.h"
#include "src/batch/inputs.h"
#include "src/job/run.h"

namespace halotile {

class Mosaic {
 public:
  // Lays out the sheets and surveys the mosaic. Throws a UsageError that names any sheets which do
  // not share a grid. Damaged sheets are left out, and fail when the batch reaches them. `context`
  // is a digest of all the sheets. The names of hidden files begin with `hidden_stem`.
  Mosaic(const Recipe& recipe, std::vector<Sheet> sheets, std::string context, Session& session,
         std::filesystem::path hidden_stem);

  const Recipe& recipe() const { return recipe_; }
  const std::string& context() const { return context_; }

  // Does the work that the `owed` sheets (those still to be made) share. Call it before making any
  // of them, because it may use all of the session's memory.
  void do_shared_work(const std::vector<const Item*>& owed);

  // Both functions throw a JobError if the sheet is damaged. make_sheet() leaves out any neighbour
  // that turns out to be damaged.
  void check(const std::string& sheet) const;
  void make_sheet(Session& job, Input sheet, const OutputFile& file) const;

 private:
  struct Island {
    Rect sheets;
    Rect area;                   // The area that the hidden file covers.
    std::filesystem::path file;  // The hidden file, or empty if there is none.
  };

  void lay_out();
  template <typename Work>
  void without_damaged_sheets(const Work& work);
  void settle();

  Input open(const Sheets::View& view, const std::string& name) const;
  Input open_hidden(const Island& island) const;
  bool repays_sharing(const Island& island, const std::vector<const Item*>& owed) const;
  Recipe recipe_for(bool hidden) const;
  void make_hidden_file(Island& island, size_t number);
  void add_peaks(const Island& island, PeakTally& tally);

  Recipe recipe_;
  const Options& options_;
  Session& session_;
  std::filesystem::path hidden_stem_;
  std::string context_;
  std::vector<Sheet> sound_;
  std::map<std::string, std::string> damaged_;  // Each damaged sheet's path and error.
  std::optional<Sheets> sheets_;
  std::map<std::string, Rect> places_;
  std::set<std::string> overlapping_;

  ImageShape input_;
  Warnings notes_;           // Warnings about the whole mosaic.
  ImageShape shared_;        // The shape after the steps whose result a hidden file holds.
  size_t steps_shared_ = 0;  // The number of those steps: all but a final one that finds points.
  ImageShape result_;
  int64_t margin_ = 0;  // How far around a sheet its job may read, in pixels.
  bool has_own_store_ = false;
  Size feathered_tile_;  // The size of a feathered tile. Empty if no step is feathered.
  std::vector<Island> islands_;
  float greatest_ = 0;
};

}  // namespace halotile
