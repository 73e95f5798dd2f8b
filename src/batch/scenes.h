// Surveys the band files of a scene as one image. The noise estimate can then use what the bands
// share, and all get the same PSF. Each file is still a job of its own. It is thread-safe.
#pragma once

#include <map>
#include <mutex>

#include "src/batch/batch.h"
#include "src/job/session.h"

namespace halotile {

class Scenes {
 public:
  // Only the restorations with which the recipe begins share a survey.
  Scenes(const Recipe& recipe, const std::vector<const Item*>& items, const Options& options);

  // Returns a digest of the files on which the item's values depend, or "" if it is on its own.
  std::string context_of(const Item& item);

  struct Share {
    Recipe recipe;
    Warnings warnings;
  };

  // Returns the item's part of the survey, once. The first call for a scene makes that survey,
  // within the session that `lend` passes on.
  using Lend = std::function<void(const std::function<void(Session&)>&)>;
  std::optional<Share> take_share(const Item& item, const Lend& lend);

 private:
  struct Scene {
    std::vector<const Item*> items;
    std::mutex context_mutex;
    std::string context;
    // It is held while the survey waits for threads, so nobody who has a thread may wait for it.
    std::mutex survey_mutex;
    std::optional<std::map<const Item*, Share>> shares;
  };

  using Stack = std::vector<std::pair<const Item*, Input>>;

  Scene* scene_of(const Item& item);
  std::vector<Stack> stacks_of(const Scene& scene) const;
  void survey(Session& session, Stack stack, std::map<const Item*, Share>& shares) const;

  Recipe recipe_;
  Recipe shared_;  // The leading steps.
  const Options& options_;
  std::map<std::string, Scene> scenes_;
};

}  // namespace halotile
