#include "src/view/viewer.h"

#include <fmt/ranges.h>

#include <filesystem>

#include "core/text.h"
#include "src/preview/marks.h"
#include "src/view/request_recipe.h"

namespace halotile::view {
namespace {

int64_t coordinate(const Json& number) {
  return static_cast<int64_t>(std::clamp<double>(number, -1, kMaxSide));
}

Rect rect_in(const Json& four) {
  return {coordinate(four.at(0)), coordinate(four.at(1)), coordinate(four.at(2)),
          coordinate(four.at(3))};
}

Json names_of_bands(const Input& input, const std::vector<int>& chosen) {
  const Encoding& encoding = input.layers.encoding;
  Json names = Json::array();
  for (int band = 0; band < encoding.bands(); ++band) {
    const int plane = encoding.plane_of(band);
    const std::string& name = input.description.bands[plane].name;
    names.push_back(fmt::format("{}{}{}", plane < std::ssize(chosen) ? chosen[plane] : plane + 1,
                                name.empty() ? "" : ": ", name));
  }
  return names;
}

std::vector<Point> points_in(const Plane<const float>& marks) {
  std::vector<Point> points;
  for (int64_t y = marks.rect.y; y < marks.rect.bottom(); ++y) {
    for (int64_t x = marks.rect.x; x < marks.rect.right(); ++x) {
      if (*marks.at(x, y) > 0) points.push_back({y, x});
    }
  }
  return points;
}

// Returns a pixel's values, with null for an invalid one.
Json values_at(const Pyramid& pyramid, const View& view, int64_t x, int64_t y) {
  Json values = Json::array();
  for (int band = 0; band < std::ssize(view); ++band)
    values.push_back(pyramid.origin(band) + *view[band].at(x, y));
  return values;
}

}  // namespace

Viewer::Viewer(const ViewCall& call, const Options& options)
    : call_(call), first_(parse_recipe(call.recipe)), workplace_(call.input, first_, options) {
  Stretch::parse(call.stretch);
}

Answer Viewer::image(const Json& /*request*/, const std::stop_token& stop) {
  const Input& input = workplace_.input();
  const Pyramid pyramid(workplace_, input, {}, stop);
  const Size size = pyramid.orientation().upright_size();
  return {{{"name", std::filesystem::path(input.path).filename()},
           {"width", size.width},
           {"height", size.height},
           {"type", name_of(input.layers.encoding.type)},
           {"crs", input.description.crs_name()},
           {"bandNames", names_of_bands(input, workplace_.session().options().input.bands)},
           {"bands", bands_to_show(input.description, input.layers.encoding)},
           {"bandsAreFixed", input.description.space != ColourSpace::plain},
           {"reading", reading_of(input)},
           {"stretch", call_.stretch},
           {"tileSide", kTileSide},
           {"topLevel", pyramid.top_level()},
           {"lastResultLevel", kLastResultLevel},
           {"operations", describe_operations()},
           {"steps", describe_steps(first_)}}};
}

Answer Viewer::recipe(const Json& request, const std::stop_token& stop) {
  const Recipe asked = recipe_in(request.at("steps"), first_);
  const auto like = showings_.find(request.value("like", ""));
  Showing showing;
  try {
    showing = show(workplace_, asked, like.get(), stop);
  } catch (const UsageError& error) {
    blame_control(error, asked);
    throw;
  }
  const BoundRecipe& bound = showing.bound;
  Warnings warnings = bound.input.notes;
  std::ranges::copy(bound.warnings, std::back_inserter(warnings));
  constexpr std::array kKinds = {"restored", "derived", "lines", "points"};
  // A job's own survey might not choose the values that were kept, so those are spelled out.
  const std::string spelled = like ? bound.recipe.resolved() : asked.as_asked();
  Answer answer{{{"id", showing.id},
                 {"kind", kKinds.at(static_cast<size_t>(showing.kind))},
                 {"reading", reading_of(bound.input)},
                 {"approximation", showing.approximation},
                 {"steps", describe_steps(bound.recipe)},
                 {"warnings", column_of(warnings, &Warning::text)},
                 {"command", command_for(asked, spelled, {bound.input.path, call_.job_options})}}};
  if (const auto psf = bound.recipe.psf(); psf && psf->size.area() > 1) {
    answer.facts["psf"] = {psf->size.width, psf->size.height};
    answer.picture = psf_picture(*psf).upright(bound.input.description.exif.orientation());
  }
  showings_.add(answer.facts["id"], std::move(showing));
  return answer;
}

std::vector<int> Viewer::bands_in(const Json& request) const {
  const Input& input = workplace_.input();
  if (input.description.space != ColourSpace::plain)
    return bands_to_show(input.description, input.layers.encoding);
  const std::vector<int> bands = request.at("bands");
  const auto exists = [&](int band) { return band >= 0 && band < input.layers.encoding.bands(); };
  if ((bands.size() != 1 && bands.size() != 3) || !std::ranges::all_of(bands, exists))
    throw UsageError("give one or three of the image's bands");
  return bands;
}

// The input is shown as the recipe reads it, unless that gives it other bands.
Pyramid Viewer::before(const Json& request, const Showing* showing, const std::stop_token& stop) {
  const Input& first = workplace_.input();
  const bool is_alike = showing != nullptr && showing->bound.input.layers.encoding.bands() ==
                                                  first.layers.encoding.bands();
  return {workplace_, is_alike ? showing->bound.input : first, bands_in(request), stop};
}

// One display serves all tiles. It is chosen from the tile that covers the whole image.
Display Viewer::display_for(Pyramid& input, const std::string& stretch, int level) {
  const std::string key =
      fmt::format("{} {} {}", reading_of(input.input()), input.bands(), stretch);
  auto display = displays_.find(key);
  if (!display) {
    const Stretch parsed = Stretch::parse(stretch);
    const Pyramid::Tile whole = input.at({input.top_level()});
    display = displays_.add(
        key, Display::for_input(view_of(*whole), input.input(), input.bands(), parsed));
  }
  return display->for_pixels_of(std::ldexp(1.0F, level - input.top_level()));
}

// A result such as a gradient has a range of its own, which is measured on the survey's samples.
Display Viewer::own_display(const Showing& showing, const Pyramid& result,
                            const std::string& stretch, const std::stop_token& stop) {
  const std::vector<int>& bands = result.bands();
  if (const Stretch given = Stretch::parse(stretch); given.kind == Stretch::Kind::given)
    return Display::between(given.low, given.high, bands.size());
  const std::string key = fmt::format("{} {}", showing.id, bands);
  auto display = displays_.find(key);
  if (display) return *display;
  const auto measure = [&](const std::vector<Planes<float>>& patches) {
    std::vector<View> views;
    for (const Planes<float>& patch : patches) {
      View& view = views.emplace_back();
      for (const int band : bands) view.push_back(patch[band].view());
    }
    display = displays_.add(key, views.empty() ? Display::between(0, 1, bands.size())
                                               : Display::spanning(views, false));
  };
  workplace_.rendering().run(stop, [&](Session& session) {
    display = displays_.find(key);
    if (!display) with_result_samples(session, showing.bound, measure);
  });
  return *display;
}

Answer Viewer::tile(const Json& request, const std::stop_token& stop) {
  const TilePlace place{static_cast<int>(coordinate(request.at("level"))),
                        coordinate(request.at("column")), coordinate(request.at("row"))};
  const auto showing = showings_.find(request.value("recipe", ""));
  if (request.at("layer") != "before") {
    if (!showing) throw UsageError("another page has displaced this recipe; change a value");
    return result_tile(request, *showing, place, stop);
  }
  Pyramid input = before(request, showing.get(), stop);
  const Pyramid::Tile tile = input.at(place);
  const Display display = display_for(input, request.at("stretch"), place.level);
  return {{{"shown", display.in_words()}, {"isPatchwork", tile->is_patchwork}},
          display.paint(view_of(*tile))};
}

Answer Viewer::result_tile(const Json& request, const Showing& showing, const TilePlace& place,
                           const std::stop_token& stop) {
  using enum WindowRun::Kind;
  Pyramid input = before(request, &showing, stop);
  Pyramid result = input.after(showing, rect_in(request.at("onScreen")));
  const Pyramid::Tile tile = result.at(place);
  const View after = view_of(*tile);
  const bool is_like_input = showing.kind == restored && after.size() == input.bands().size();
  if (!is_like_input && !showing.is_overlay()) {
    const Display own = own_display(showing, result, request.at("stretch"), stop);
    return {{{"shown", own.in_words()}}, own.paint(after)};
  }
  const Display display = display_for(input, request.at("stretch"), place.level);
  if (is_like_input && request.at("layer") == "after")
    return {Json::object(), display.paint(after)};

  const Pyramid::Tile original = input.at(place);
  if (is_like_input) {
    const Display steep = display.for_differences(std::clamp<float>(request.at("gain"), 1, 1000));
    return {{{"shown", steep.in_words()}},
            steep.paint(view_of(removed_from(view_of(*original), *tile).image))};
  }
  Picture picture = display.paint(view_of(*original));
  if (showing.kind == map) {
    draw_edges(picture, after[0]);
  } else {
    draw_points(picture, tile->rect(), points_in(after[0]));
  }
  return {Json::object(), std::move(picture)};
}

Answer Viewer::pixel(const Json& request, const std::stop_token& stop) {
  const int64_t x = coordinate(request.at("x"));
  const int64_t y = coordinate(request.at("y"));
  const auto showing = showings_.find(request.value("recipe", ""));
  const Pyramid original = before(request, showing.get(), stop);
  const Input& input = original.input();
  if (!Rect::of(original.orientation().upright_size()).contains(x, y))
    throw UsageError("the pixel is outside the image");

  const Rect stored = original.orientation().stored({x, y, 1, 1});
  Json facts = {{"column", stored.x}, {"row", stored.y}};
  if (const auto& t = input.description.geotransform) {
    const double column = static_cast<double>(stored.x) + 0.5;
    const double row = static_cast<double>(stored.y) + 0.5;
    facts["place"] = {(*t)[0] + (*t)[1] * column + (*t)[2] * row,
                      (*t)[3] + (*t)[4] * column + (*t)[5] * row};
  }
  workplace_.reading().run(stop, [&](Session& session) {
    const auto read = read_window(session, input, stored);
    facts["before"] = values_at(original, view_of(*read, original.bands()), stored.x, stored.y);
  });
  // Pointing at a pixel starts no job.
  if (!showing || showing->is_overlay()) return {facts};
  Pyramid after = original.after(*showing);
  if (const Pyramid::Tile tile = after.made({0, x / kTileSide, y / kTileSide}))
    facts["after"] = values_at(after, view_of(*tile), x, y);
  return {facts};
}

}  // namespace halotile::view
