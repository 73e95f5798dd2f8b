// Answers the page's questions about one image. server.h brings them here.
#pragma once

#include "src/preview/display.h"
#include "src/view/controls.h"
#include "src/view/pyramid.h"

namespace halotile::view {

struct ViewCall {
  std::string recipe;
  std::string input;
  std::string stretch = kAuto;
  std::vector<std::string> job_options;  // As they were typed, for the command that the page shows.
};

struct Answer {
  Json facts = Json::object();
  Picture picture;
};

// Threads may ask at the same time.
class Viewer {
 public:
  Viewer(const ViewCall& call, const Options& options);

  // Each of these takes the JSON of a request, and throws an Error if it cannot be answered.
  Answer image(const Json& request, const std::stop_token& stop);
  Answer recipe(const Json& request, const std::stop_token& stop);
  Answer tile(const Json& request, const std::stop_token& stop);
  Answer pixel(const Json& request, const std::stop_token& stop);

 private:
  std::vector<int> bands_in(const Json& request) const;
  Pyramid before(const Json& request, const Showing* showing, const std::stop_token& stop);
  Display display_for(Pyramid& input, const std::string& stretch, int level);
  Display own_display(const Showing& showing, const Pyramid& result, const std::string& stretch,
                      const std::stop_token& stop);
  Answer result_tile(const Json& request, const Showing& showing, const TilePlace& place,
                     const std::stop_token& stop);

  ViewCall call_;
  Recipe first_;
  Workplace workplace_;
  Recent<Showing> showings_{64};
  Recent<Display> displays_{64};
};

}  // namespace halotile::view
