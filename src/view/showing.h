// A recipe that is bound to the viewer's image, so that any tile of the job's result can be made.
#pragma once

#include "src/preview/window_run.h"
#include "src/view/workplace.h"

namespace halotile::view {

struct Showing {
  std::string id;  // The same for all recipes that have the same values.
  BoundRecipe bound;
  WindowRun::Kind kind = WindowRun::Kind::restored;
  // How the tiles may differ from the job's result. Empty if they are exact.
  std::string approximation;

  bool is_overlay() const {
    return kind == WindowRun::Kind::map || kind == WindowRun::Kind::points;
  }
};

// Returns a text that differs between two readings of an image if their pixels do. A restoration
// hides untagged fill, for example, and a filter does not.
std::string reading_of(const Input& input);

// If `like` is given, its automatic values and its warnings are kept, and no survey is needed.
Showing show(Workplace& workplace, const Recipe& recipe, const Showing* like,
             const std::stop_token& stop);

struct Rendered {
  std::shared_ptr<MemoryImage> image;
  bool is_packed = false;  // Otherwise it holds floats, relative to the origins of its encoding.
};

// Returns a window of the result, in stored coordinates. Points become pixels of 255.
Rendered render_window(Session& session, const Showing& showing, const Rect& window);

}  // namespace halotile::view
