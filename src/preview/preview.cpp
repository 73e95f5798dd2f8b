#include "src/preview/preview.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include <ranges>
#include "core/bytes.h"
#include "core/error.h"
#include "core/machine.h"
#include "core/stopwatch.h"
#include "core/text.h"
#include "io/disk/work_folder.h"
#include "io/write/output_format.h"
#include "src/job/collar.h"
#include "src/job/run.h"
#include "src/job/small_files.h"
#include "src/preview/overview.h"
#include "src/preview/panels.h"
#include "src/preview/place.h"

namespace halotile {
namespace {

constexpr Size kUsualWindow = {512, 512};
constexpr int64_t kLargestWindow = 2048;
constexpr size_t kMostSwept = 15;
constexpr size_t kWritingBytes = 64_MiB;  // The most memory that writing the page needs.

std::vector<Recipe> recipes_of(const PreviewCall& call) {
  if (call.sweep.empty()) return {parse_recipe(call.recipe)};
  if (call.sweep.size() < 2 || call.sweep.size() > kMostSwept + 1) {
    throw UsageError(
        "--sweep {}: give a parameter and 1 to {} values, as in --sweep weight 20 40 80",
        call.sweep[0], kMostSwept);
  }
  return parse_sweep(call.recipe, call.sweep[0], {call.sweep.begin() + 1, call.sweep.end()});
}

std::shared_ptr<MemoryImage> with_only(const MemoryImage& image, const std::vector<int>& bands) {
  const View view = view_of(image, bands);
  auto kept = std::make_shared<MemoryImage>(Encoding::working(static_cast<int>(view.size()), false),
                                            image.rect());
  for (int band = 0; band < std::ssize(view); ++band) {
    std::copy_n(view[band].data, image.rect().area(), kept->floats()[band].data);
  }
  return kept;
}

// Adds the automatic values that differ between the results to each result's remark. Returns the
// recipe that they share, with "..." in place of the values that differ.
std::string set_apart(std::vector<Comparand>& results) {
  Recipe shared = results[0].window_run.recipe;
  for (size_t i = 0; i < shared.steps.size(); ++i) {
    Step& step = shared.steps[i];
    for (const Parameter& parameter : step.operation->parameters) {
      const std::string& name = parameter.name;
      const auto value_in = [&](const Comparand& result) {
        const Arguments arguments = result.window_run.recipe.steps[i].arguments();
        return arguments.has(name) ? arguments.text(name) : "";
      };
      if (std::ranges::count(results, value_in(results[0]), value_in) == std::ssize(results))
        continue;
      step.files[name] = "...";
      for (Comparand& result : results) {
        if (value_in(result).empty() || result.window_run.recipe.steps[i].given.contains(name))
          continue;
        const Value& value = result.window_run.recipe.steps[i].values.at(name);
        result.remark +=
            fmt::format("{}{} {}", result.remark.empty() ? "" : ", ", name,
                        parameter.abridge_chosen ? parameter.abridge_chosen(*value.object())
                                                 : value_in(result));
      }
    }
  }
  return shared.brief();
}

class Previewer {
 public:
  Previewer(const PreviewCall& call, const Options& options)
      : tell_(options.on_warning),
        call_(call),
        options_(with_warnings_kept(options)),
        recipes_(recipes_of(call)),
        stretch_(Stretch::parse(call.stretch)),
        input_(open_input(call.input, reading_for(recipes_[0], options.input))),
        bands_(bands_to_show(input_.description, input_.layers.encoding)),
        whole_(options_),
        session_(whole_, options_) {
    for (const Recipe& recipe : recipes_)
      std::ranges::copy(recipe.files(), std::back_inserter(input_.files));
    check_output_path(call.output, input_.files, options.output.overwrite);
    if (!format_of(choose_driver(call.output, "")).holds.only_picture) {
      throw UsageError("{}: a preview is a picture; give a name that ends in .png", call.output);
    }
    if (const Rect window = region_of(options, input_.size, input_.path);
        options.window && std::max(window.width, window.height) > kLargestWindow) {
      throw UsageError("--window: a preview shows each pixel, of at most {0} x {0}",
                       kLargestWindow);
    }
  }

  Preview run() && {
    BoundRecipe blind;
    for (const Recipe& recipe : std::views::reverse(recipes_))
      blind = bind_blind(whole_, recipe, input_);
    whole_.measure_process();
    // Reserve memory for each panel: its pixels and its difference as floats, its picture, an
    // upright copy of the picture, and its area of the page.
    const Rect window = options_.window.value_or(Rect::of(kUsualWindow.clipped(input_.size)));
    whole_.memory().set_aside((recipes_.size() + 1) * window.area() * (8 * bands_.size() + 18));
    try {
      examine(session_, blind);
      input_ = blind.input;
      draw_and_write();
    } catch (const MemoryShortage& shortage) {
      // Report what the whole preview needs, with a margin: later phases have not run yet, and the
      // survey may choose values that need more memory.
      const size_t most = std::max({shortage.bytes, memory_for_window(session_, blind, window),
                                    memory_for_overview(input_), kWritingBytes});
      whole_.memory().check(most + most / 4, input_.path,
                            options_.window ? " or a smaller --window" : "");
      throw;
    }
    return std::move(preview_);
  }

 private:
  void draw_and_write() {
    has_collar_ = !options_.input.all_valid && has_untagged_collar(input_);
    if (has_collar_) options_.on_warning(collar_warning(input_));
    const std::shared_ptr<MemoryImage> pixels = choose_window();
    preview_.window = pixels->rect();
    const View before = view_of(*pixels);
    const Display display = Display::for_input(before, input_, bands_, stretch_);

    std::vector<Comparand> results;
    results.reserve(recipes_.size());
    for (size_t i = 0; i < recipes_.size(); ++i) results.push_back(try_out(i));
    give_warnings();
    const std::string recipe = set_apart(results);
    const Overview overview = make_overview(input_, bands_, session_);

    const int orientation = input_.description.exif.orientation();
    Page page{
        .overview = marked_overview(view_of(overview.image), display).upright(orientation),
        .title = std::filesystem::path(input_.path).filename(),
        .lines = {recipe, describe_window(), describe_display(display), describe_source(overview)},
        .stacks = make_panels(before, display, results)};
    for (std::string warning : column_of(preview_.warnings, &Warning::text)) {
      if (warning.starts_with(input_.path)) warning.replace(0, input_.path.size(), page.title);
      page.warnings.push_back("Warning: " + warning);
    }
    for (size_t i = 0; i < results.size(); ++i) {
      const std::string& approximation = results[i].window_run.approximation;
      std::string& remark = page.stacks[i + 1][0].remark;
      remark += (remark.empty() || approximation.empty() ? "" : "; ") + approximation;
    }
    for (auto& stack : page.stacks) {
      for (Panel& panel : stack) {
        panel.picture = panel.picture.upright(orientation);
        panel.badge = panel.badge.upright(orientation);
      }
    }
    write(draw(page));
    report(page, results, overview);
  }

  // Returns `options` with a handler that collects warnings and merges duplicates, since several
  // runs of a sweep may raise the same one.
  Options with_warnings_kept(Options options) {
    options.validate();
    options.on_warning = [this](const Warning& warning) {
      const auto earlier = std::ranges::find(warned_, warning, &Warned::warning);
      (earlier != warned_.end() ? *earlier : warned_.emplace_back(Warned{warning}))
          .values.insert(swept_);
    };
    return options;
  }

  void give_warnings() {
    for (const auto& [warning, values] : warned_) {
      const bool of_all = values.contains("") || values.size() == recipes_.size();
      preview_.warnings.push_back(
          of_all ? warning
                 : Warning(warning.code, "with {}: {}", fmt::join(values, ", "), warning.text));
      if (tell_) tell_(preview_.warnings.back());
    }
  }

  // Chooses the window to show, and returns its pixels.
  std::shared_ptr<MemoryImage> choose_window() {
    std::vector<Rect> places;
    if (options_.window) {
      places = {*options_.window};
    } else {
      with_survey(session_, input_, [&](Survey& survey) {
        places =
            likely_places(survey, bands_[bands_.size() / 2], kUsualWindow.clipped(input_.size));
      });
    }
    std::shared_ptr<MemoryImage> best;
    double most = -1;
    for (const Rect& place : places) {
      const auto pixels = with_only(*read_window(session_, input_, place), bands_);
      const double interest =
          interest_of(pixels->floats()[pixels->encoding().bands() / 2].view(), place);
      if (interest > most) std::tie(best, most) = std::tie(pixels, interest);
    }
    const Planes<float> planes = best->floats();
    if (std::none_of(planes.first.data, planes.first.data + planes.spacing * planes.count,
                     is_valid)) {
      options_.on_warning(
          {"empty-window",
           "the window has no valid pixel in the bands that are shown; try --window or --bands"});
    }
    return best;
  }

  Comparand try_out(size_t index) {
    if (!call_.sweep.empty()) swept_ = call_.sweep[0] + " " + call_.sweep[index + 1];
    WindowRun window_run =
        run_on_window(session_, bind(session_, recipes_[index], input_), preview_.window);
    if (window_run.image &&
        window_run.image->encoding().bands() == input_.layers.encoding.bands()) {
      window_run.image = with_only(*window_run.image, bands_);
    }
    return {std::move(window_run), swept_.empty() ? "after" : swept_};
  }

  // Paints the thumbnail and outlines the window on it. The window's stretch may not suit the rest
  // of the image, so the thumbnail gets its own, unless the range is fixed or a collar would
  // distort it.
  Picture marked_overview(const View& view, const Display& display) const {
    const Stretch plain{Stretch::Kind::percentiles};
    const bool has_own = display.is_from_values() && (display.is_relief() || !has_collar_);
    Picture picture =
        (has_own ? Display::for_input(view, input_, bands_, plain) : display).paint(view);
    const Size size = picture.size();
    const Rect& window = preview_.window;
    const Rect mark = Rect::between(window.x * size.width / input_.size.width,
                                    window.y * size.height / input_.size.height,
                                    ceil_div(window.right() * size.width, input_.size.width),
                                    ceil_div(window.bottom() * size.height, input_.size.height));
    const Rect seen =
        mark.grown(std::max(mark.width, mark.height) < 10 ? 4 : 0).clipped(Rect::of(size));
    picture.outline(seen.grown(1), {});
    picture.outline(seen, kMarkColour);
    picture.outline(seen.grown(-1), kMarkColour);
    return picture;
  }

  std::string describe_window() const {
    const auto [x, y, width, height] = preview_.window;
    const Encoding& encoding = input_.layers.encoding;
    return fmt::format("{} x {}, {} of {}. The panels show --window {},{},{},{}, pixel for pixel.",
                       input_.size.width, input_.size.height, counted(encoding.bands(), "band"),
                       name_of(encoding.type), x, y, width, height);
  }

  std::string describe_display(const Display& display) const {
    const Encoding& encoding = input_.layers.encoding;
    const std::vector<int>& chosen = options_.input.bands;
    std::vector<int> numbers;
    for (const int band : bands_) {
      const int plane = encoding.plane_of(band);
      numbers.push_back(chosen.empty() ? plane + 1 : chosen[plane]);
    }
    std::string subject = "Values are";
    if (const ColourSpace space = input_.description.space; space != ColourSpace::plain) {
      subject = fmt::format("The {} channels are", name_of(space));
    } else if (encoding.bands() > 1 || !chosen.empty()) {
      subject = numbers.size() == 1
                    ? fmt::format("Band {} is", numbers[0])
                    : fmt::format("Bands {} are red, green and blue,", fmt::join(numbers, ", "));
    }
    return fmt::format("{} shown {}.", subject, display.in_words());
  }

  static std::string describe_source(const Overview& overview) {
    if (overview.source != "blocks") return "";
    return fmt::format("The overview is a patchwork of {:.2g}% of the image's blocks.",
                       100 * overview.share);
  }

  void write(const Picture& picture) {
    const StridedPlanes planes{reinterpret_cast<const std::byte*>(&picture.at(0, 0)),
                               picture.size(),
                               PixelType::uint8,
                               3,
                               1,
                               3 * picture.size().width,
                               3};
    write_small_image(session_, planes, call_.output, input_.files);
  }

  void report(const Page& page, const std::vector<Comparand>& results, const Overview& overview) {
    preview_.output = call_.output;
    preview_.before = page.stacks[0][0].place;
    for (size_t i = 0; i < results.size(); ++i) {
      const WindowRun& window_run = results[i].window_run;
      auto& result = preview_.results.emplace_back(Preview::Result{
          window_run.recipe, !window_run.approximation.empty(), page.stacks[i + 1][0].place});
      if (window_run.kind == WindowRun::Kind::restored) {
        result.removed =
            (results.size() == 1 ? page.stacks.back() : page.stacks[i + 1]).back().place;
      }
    }
    preview_.overview = overview.source;
    preview_.seconds = watch_.seconds();
    preview_.peak_memory = peak_resident_memory();
  }

  Stopwatch watch_;
  Preview preview_;
  struct Warned {
    Warning warning;
    std::set<std::string> values;  // The swept values that raised the warning.
  };
  std::vector<Warned> warned_;
  std::function<void(const Warning&)> tell_;
  std::string swept_;  // The name and value of the swept parameter in the current run.
  const PreviewCall& call_;
  Options options_;
  std::vector<Recipe> recipes_;
  Stretch stretch_;
  Input input_;
  std::vector<int> bands_;
  Session whole_;
  // A child session, which never measures the process again, so every phase has the same limit.
  Session session_;
  bool has_collar_ = false;
};

}  // namespace

Preview make_preview(const PreviewCall& call, const Options& options) {
  return Previewer(call, options).run();
}

}  // namespace halotile
