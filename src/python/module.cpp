// The private extension module halotile._core, on which the package in python/ is built.
// python/halotile/_core.pyi describes it. File names are passed as bytes, since they need not be
// UTF-8, and summaries are returned as JSON.
#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "core/error.h"
#include "core/text.h"
#include "src/apply/user_step.h"
#include "src/batch/inputs.h"
#include "src/batch/report.h"
#include "src/job/option_table.h"
#include "src/job/split.h"
#include "src/python/arrays.h"
#include "src/python/call.h"
#include "src/python/declarations.h"
#include "src/python/tiles.h"
#include "src/report/report.h"
#include "tiling/devices/history.h"

namespace halotile::python {
namespace {

namespace nb = nanobind;
using namespace nb::literals;
using Name = const nb::bytes&;
using Names = const std::vector<nb::bytes>&;
using Box = std::array<int64_t, 4>;
// An Item's input, its role, and its other texts.
using Items = std::vector<std::tuple<nb::bytes, int, std::vector<nb::bytes>>>;
constexpr std::array kItemTexts = {&Item::name, &Item::product, &Item::scene, &Item::band,
                                   &Item::format};

std::string text_of(Name bytes) { return {bytes.c_str(), bytes.size()}; }
nb::bytes bytes_of(const std::string& text) { return nb::bytes(text.data(), text.size()); }

std::vector<std::string> texts_of(Names names) {
  std::vector<std::string> texts(names.size());
  std::ranges::transform(names, texts.begin(), text_of);
  return texts;
}

template <typename Work>
auto without_gil(const Work& work) {
  const nb::gil_scoped_release released;
  return work();
}

Recipe recipe_in(Name recipe) {
  return without_gil([text = text_of(recipe)] { return parse_recipe(text); });
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  const auto message = [](const std::exception& error) {
    return nb::str(as_utf8(error.what()).c_str());
  };
  try {
    std::rethrow_exception(thrown);
  } catch (const UsageError& error) {
    PyErr_SetObject(PyExc_ValueError, message(error).ptr());
  } catch (const PathError& error) {
    PyErr_SetObject(PyExc_OSError, nb::make_tuple(error.code, message(error)).ptr());
  } catch (const Interrupted& error) {
    PyErr_SetObject(PyExc_InterruptedError, message(error).ptr());
  } catch (const JobError& error) {
    PyErr_SetObject(PyExc_OSError, message(error).ptr());
  } catch (const std::filesystem::filesystem_error& error) {
    PyErr_SetObject(PyExc_OSError, nb::make_tuple(error.code().value(), message(error)).ptr());
  }
}

// A call's recipe, or the step that its function makes.
struct Job : SplitCall {
  Job(const Call& call, Name text, std::function<Input()> open)
      : SplitCall{.options = call.options()} {
    if (const std::optional<UserFunction>& function = call.function()) {
      step.emplace(*function, options, std::move(open));
      recipe = step->recipe();
      options = step->options();
    } else {
      recipe = recipe_in(text);
    }
  }

  Job(const Call& call, Name text, Name from, Name to)
      : Job(call, text, [this] { return open_input(input, options.input); }) {
    input = text_of(from);
    output = text_of(to);
  }

  std::optional<UserStep> step;
};

std::string run_files(const Call& call, Name recipe, Name input, Name output) {
  const Job job(call, recipe, input, output);
  return without_gil([&] { return to_json(run(job.recipe, job.input, job.output, job.options)); });
}

nb::tuple run_array(const Call& call, Name text, const Array& values,
                    const std::optional<Array>& holes, bool rgb) {
  const Input input = input_of(values, holes, rgb, call.options().input);
  const Job job(call, text, [&] { return Input(input); });
  const MemoryResult result =
      without_gil([&] { return run_in_memory(job.recipe, input, job.options); });
  return nb::make_tuple(to_json(result.summary), arrays_of(result));
}

// Returns the items, and the number of files that were ignored.
std::pair<Items, int64_t> list_files(const Call& call, Name text, Names inputs, Name to,
                                     Names excludes, Name extension, Names copies) {
  const Recipe recipe = recipe_in(text);
  const BatchOptions batch{text_of(to), texts_of(excludes), text_of(extension), texts_of(copies)};
  const Listing listing = without_gil(
      [&, words = texts_of(inputs)] { return list_batch(recipe, words, batch, call.options()); });
  Items items;
  for (const Item& item : listing.items) {
    auto& [input, role, texts] = items.emplace_back(
        bytes_of(item.input), static_cast<int>(item.role), std::vector<nb::bytes>());
    for (const auto member : kItemTexts) texts.push_back(bytes_of(item.*member));
  }
  return {items, listing.ignored};
}

std::string run_listed(const Call& call, Name text, const std::pair<Items, int64_t>& listed,
                       Name to, Names copies, bool shared_survey, bool mosaic,
                       std::optional<std::pair<int64_t, int64_t>> shard) {
  const Recipe recipe = recipe_in(text);
  BatchOptions batch{.to = text_of(to),
                     .copies = texts_of(copies),
                     .shared_survey = shared_survey,
                     .mosaic = mosaic};
  if (shard) batch.shard = {shard->first, shard->second};
  Listing listing{.ignored = listed.second};
  for (const auto& [input, role, texts] : listed.first) {
    Item& item = listing.items.emplace_back(
        Item{.input = text_of(input), .role = static_cast<Item::Role>(role)});
    for (size_t i = 0; i < kItemTexts.size(); ++i) item.*kItemTexts.at(i) = text_of(texts.at(i));
  }
  return without_gil(
      [&] { return to_json(run_batch(recipe, std::move(listing), batch, call.options())); });
}

std::tuple<std::string, std::string, std::vector<Box>> plan(const Call& call, Name recipe,
                                                            Name input, Name output,
                                                            std::optional<int64_t> side) {
  const Job job(call, recipe, input, output);
  const Split split = without_gil([&] { return plan_split(job, side); });
  std::vector<Box> pieces;
  pieces.reserve(split.pieces.size());
  for (const auto& [x, y, width, height] : split.pieces) pieces.push_back({x, y, width, height});
  return {to_json(split.summary), split.agreement, pieces};
}

Rect rect_of(const Box& box) { return {box[0], box[1], box[2], box[3]}; }

void piece(const Call& call, Name recipe, Name input, Name output, const std::string& agreement,
           const Box& box) {
  const Job job(call, recipe, input, output);
  without_gil([&] { make_piece(job, agreement, rect_of(box)); });
}

// Returns the summary of the work that was left for the join, or "{}".
std::string join(const Call& call, Name recipe, Name input, Name output,
                 const std::string& agreement, const std::vector<Box>& boxes) {
  const Job job(call, recipe, input, output);
  std::vector<Rect> pieces(boxes.size());
  std::ranges::transform(boxes, pieces.begin(), rect_of);
  const auto rest = without_gil([&] { return join_pieces(job, agreement, pieces); });
  return rest ? to_json(*rest) : "{}";
}

// Returns the recipe with absolute file paths, for a process in another working directory, and
// whether any step needs the whole image.
std::pair<nb::bytes, bool> portable(Name text) {
  Recipe recipe = recipe_in(text);
  const bool whole = without_gil([&] {
    return BoundRecipe{.recipe = recipe, .chains = usual_chains(recipe)}.needs_whole_image();
  });
  for (Step& step : recipe.steps) {
    for (const auto& [name, file] : step.files) step.given[name] = std::filesystem::absolute(file);
  }
  return {bytes_of(recipe.as_asked()), whole};
}

}  // namespace

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  nb::register_exception_translator(translate);
  module.attr("version") = HALOTILE_VERSION;
  module.def("declarations", declarations_to_json);
  module.def("portable", portable);
  module.def("merge_reports", [](Name to, int64_t count) {
    without_gil([&, folder = text_of(to)] { merge_reports(folder, count); });
  });
  module.def("count_gpus", [] { return without_gil([] { return count_gpus().count; }); });
  bind_tiles(module);
  nb::class_<Call>(module, "Call")
      .def("__init__",
           [](Call* call, const std::vector<std::pair<std::string, nb::bytes>>& given,
              bool has_one_gpu, bool prefers_gpu) {
             Options options{.history = usual_history_file(),
                             .has_one_gpu = has_one_gpu,
                             .prefers_gpu = prefers_gpu};
             for (const auto& [name, value] : given) job_option(name).set(options, text_of(value));
             new (call) Call(std::move(options));
           })
      .def("stop", &Call::stop)
      .def("use_function",
           [](Call& call, int64_t halo, bool feather, bool derived, bool wants_validity,
              const std::string& version) {
             call.use_function({{}, {}, halo, feather, wants_validity, derived, version});
           })
      .def("fetch_tile",
           [](Call& call, double seconds) {
             return without_gil([&] { return call.desk().fetch(seconds); });
           })
      .def("news",
           [](Call& call) {
             const Call::News news = call.take_news();
             return std::tuple(news.phase, news.share, news.warnings);
           })
      .def("run_files", run_files)
      .def("run_array", run_array, "recipe"_a, "values"_a.noconvert(), "holes"_a.noconvert().none(),
           "rgb"_a)
      .def("list_files", list_files)
      .def("run_listed", run_listed, "recipe"_a, "listed"_a, "to"_a, "copies"_a, "shared_survey"_a,
           "mosaic"_a, "shard"_a.none())
      .def("plan", plan, "recipe"_a, "src"_a, "dst"_a, "side"_a.none())
      .def("piece", piece)
      .def("join", join);
}

}  // namespace halotile::python
