// Sorts a batch's sheets into mosaics: one for each CRS and, among products, for each band.
#pragma once

#include <deque>

#include "src/batch/mosaic.h"

namespace halotile {

class Mosaics {
 public:
  // Images of flags or classes are no sheets, if `copies_flags`. The names of hidden files begin
  // with `hidden_stem`.
  Mosaics(const Recipe& recipe, const std::vector<const Item*>& items, bool copies_flags,
          Session& session, std::filesystem::path hidden_stem);

  // Returns the recipe with its values, if there is only one mosaic.
  std::optional<Recipe> shared_recipe() const;

  // Returns null for an item that is no sheet or cannot be opened. check() throws a JobError for
  // one that is damaged.
  const Mosaic* of(const Item& item) const;
  void check(const Item& item) const;

  void do_shared_work(const std::vector<const Item*>& owed);
  void tidy_up() const;  // Removes the hidden files. Call it after the last sheet.

 private:
  std::filesystem::path hidden_stem_;
  std::deque<Mosaic> mosaics_;
  std::map<const Item*, Mosaic*> by_item_;
  std::map<const Item*, std::string> damaged_;
};

}  // namespace halotile
