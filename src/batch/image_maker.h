// Applies the recipe to one image of a batch: decides whether that is needed, chooses its values
// and its share of the machine, and enters the result in the ledger. It is thread-safe.
#pragma once

#include "src/batch/ledger.h"
#include "src/batch/mosaics.h"
#include "src/batch/scenes.h"
#include "src/batch/shared_survey.h"
#include "src/batch/shares.h"
#include "src/batch/sources.h"

namespace halotile {

// The least memory given to a job.
inline constexpr size_t kLeastShare = size_t{48} << 20U;

class ImageMaker {
 public:
  struct Means {
    const BatchOptions& batch;
    Session& session;
    Shares& shares;
    Ledger& ledger;
    Surroundings& surroundings;
  };

  // Makes the survey of --mosaic or --shared-survey. Every shard does so over the whole listing,
  // and so finds the same values.
  ImageMaker(Recipe recipe, const Listing& listing, const Means& means,
             const std::filesystem::path& hidden_stem);

  std::optional<Recipe> shared_recipe() const;
  Mosaics* mosaics() { return mosaics_ ? &*mosaics_ : nullptr; }

  // Returns the digest that a current ledger entry has for this item.
  std::string call_for(const Item& item);

  Input open(const Item& item) const;

  struct Turn {
    int64_t company;  // About how many images will be in work at the same time.
    bool is_alone;    // The batch has no other work.
    std::optional<Shares::Share>& opening;  // Is released before any work.
    std::function<void(double)> on_progress;
    std::function<void(const std::filesystem::path&)> on_result;  // Just before the commit.
  };
  void make(const Item& item, Input input, const Turn& turn, Outcome& outcome);

  // Marks an output as skipped, and clears the work folder that a run leaves behind if it is killed
  // just after the commit.
  void mark_skipped(Outcome& outcome, const std::string& recipe) const;

 private:
  struct Job;

  const Mosaic* mosaic_of(const Item& item) const {
    return mosaics_ ? mosaics_->of(item) : nullptr;
  }
  const Recipe& recipe_for(const Item& item) const;
  std::string context_for(const Item& item);
  Options options_for(const Item& item, const Input& input) const;
  void with_share(Options options, int threads, bool is_alone,
                  const std::function<void(Session&)>& work) const;
  void run_job(Session& session, const Job& job, Outcome& outcome) const;
  void enter(Ledger::Entry& entry, const Outcome& outcome, bool durable) const;

  Means means_;
  const Options& options_;
  Recipe recipe_;
  bool makes_plain_images_;  // Not vectors or measurements.
  std::optional<Mosaics> mosaics_;
  std::optional<SharedSurvey> survey_;
  std::optional<Scenes> scenes_;
};

}  // namespace halotile
