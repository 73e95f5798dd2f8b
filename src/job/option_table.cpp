#include "src/job/option_table.h"

#include <fmt/ranges.h>
#include <algorithm>
#include <cmath>
#include <set>

#include "core/bytes.h"
#include "core/error.h"
#include "src/recipe/value.h"
#include "tiling/devices/history.h"

namespace halotile {
namespace {

// Parses `count` comma-separated integers, or any number of them if `count` is zero.
std::vector<int64_t> whole_numbers(const char* name, const std::string& text, size_t count,
                                   const char* expected) {
  std::vector<int64_t> numbers;
  const std::vector<std::string> parts = split_commas(text);
  for (const std::string& part : parts) {
    const double number = parse_number(part).value_or(NAN);
    if (number != std::floor(number) || std::abs(number) > INT32_MAX ||
        (count > 0 && parts.size() != count)) {
      throw UsageError("{} {}: give {}", name, text, expected);
    }
    numbers.push_back(static_cast<int64_t>(number));
  }
  return numbers;
}

int64_t whole_number(const char* name, const std::string& text) {
  return whole_numbers(name, text, 1, "a whole number")[0];
}

size_t parse_amount(const char* name, const std::string& text) {
  const std::optional<size_t> bytes = parse_bytes(text);
  if (!bytes) throw UsageError("{} {}: give an amount such as 512M or 2G", name, text);
  return *bytes;
}

void take_nodata(const std::string& text, InputOptions& input) {
  if (text == "none") {
    input.all_valid = true;
    return;
  }
  char* end = nullptr;
  input.nodata = std::strtold(text.c_str(), &end);
  if (text.empty() || *end != '\0')
    throw UsageError("--nodata {}: give a number, nan or none", text);
}

void take_type(const std::string& text, OutputOptions& output) {
  output.type = pixel_type_named(text);
  if (!output.type)
    throw UsageError("--type {}: give one of {}", text, fmt::join(kPixelTypeNames, ", "));
}

void take_bands(const std::string& text, InputOptions& input) {
  for (const int64_t band : whole_numbers("--bands", text, 0, "band numbers such as 1,2,3"))
    input.bands.push_back(static_cast<int>(band));
}

void take_window(const std::string& text, Options& options) {
  const auto n = whole_numbers("--window", text, 4, "X,Y,W,H in pixels");
  options.window = Rect{n[0], n[1], n[2], n[3]};
}

void take_schedule(const std::string& text, Options& options) {
  if (text != "static" && text != "dynamic")
    throw UsageError("--schedule {}: give static or dynamic", text);
  options.schedule = text == "static" ? Schedule::first_free : Schedule::first_to_finish;
}

}  // namespace

const std::vector<JobOption>& job_options() {
  using enum JobOption::Level;
  using Kind = JobOption::Kind;
  using Text = const std::string&;
  static const std::vector<JobOption> all = {
      {"format", "NAME", "Output", "The GDAL driver to write with, such as COG [by the extension]",
       Kind::text, writing, false,
       [](Options& options, Text text) { options.output.format = text; }},
      {"co", "KEY=VALUE", "Output", "A GDAL creation option, which may be repeated", Kind::pairs,
       writing, false,
       [](Options& options, Text text) { options.output.creation_options.push_back(text); }},
      {"overwrite", "", "Output", "Replace the output if it exists", Kind::flag, writing, false,
       [](Options& options, Text /*text*/) { options.output.overwrite = true; }},
      {"type", "TYPE", "Output", "The output's pixel type, from uint8 to float64 [the input's]",
       Kind::pixel_type, writing, true,
       [](Options& options, Text text) { take_type(text, options.output); }},
      {"depth", "8|16", "Output", "Rescale the values to this many bits, so that white stays white",
       Kind::integer, writing, false,
       [](Options& options, Text text) {
         options.output.depth = static_cast<int>(whole_number("--depth", text));
       }},
      {"quality", "1-100", "Output",
       "The quality of a JPEG or WebP [95, or a JPEG input's if that is higher]", Kind::integer,
       writing, false,
       [](Options& options, Text text) {
         options.output.quality = static_cast<int>(whole_number("--quality", text));
       }},
      {"save-psf", "FILE", "Output",
       "Also write the recipe's PSF, as a .txt, .csv, .png or .tif that --psf reads", Kind::path,
       writing, false, [](Options& options, Text text) { options.save_psf = text; }},
      {"save-mask", "FILE", "Output",
       "Also write what retouch found, as a .png or .tif that --mask reads", Kind::path, writing,
       false, [](Options& options, Text text) { options.save_mask = text; }},
      {"bands", "1,2,3", "Input", "Read only these bands, in this order", Kind::integers, reading,
       false, [](Options& options, Text text) { take_bands(text, options.input); }},
      {"page", "N", "Input", "Read only this page of a TIFF, counted from 1 [all]", Kind::integer,
       reading, false,
       [](Options& options, Text text) {
         options.input.page = static_cast<int>(whole_number("--page", text));
       }},
      {"variable", "NAME", "Input", "Read this variable of a netCDF, HDF or Zarr file", Kind::text,
       reading, false, [](Options& options, Text text) { options.input.variable = text; }},
      {"window", "X,Y,W,H", "Input", "Process only this rectangle of pixels", Kind::integers,
       reading, true, [](Options& options, Text text) { take_window(text, options); }},
      {"nodata", "V|none", "Input",
       "The value of invalid pixels; none ignores nodata, masks and alpha", Kind::nodata, reading,
       true, [](Options& options, Text text) { take_nodata(text, options.input); }},
      {"mask", "FILE|clouds", "Input",
       "An image whose zeros mark invalid pixels, or the clouds in the product's quality band",
       Kind::path, reading, false, [](Options& options, Text text) { options.input.mask = text; }},
      {"mask-bits", "3,4", "Input",
       "Pixels are invalid where the mask has one of these bits set, counted from 0",
       Kind::integers, reading, false,
       [](Options& options, Text text) {
         options.input.mask_bits = whole_numbers("--mask-bits", text, 0, "bit numbers such as 3,4");
       }},
      {"mask-classes", "8,9", "Input", "Pixels are invalid where the mask has one of these values",
       Kind::integers, reading, false,
       [](Options& options, Text text) {
         options.input.mask_classes =
             whole_numbers("--mask-classes", text, 0, "values such as 8,9");
       }},
      {"memory", "SIZE", "Resources",
       "The most memory to use, such as 512M or 2G [half of the machine's]", Kind::amount, reading,
       true, [](Options& options, Text text) { options.memory = parse_amount("--memory", text); }},
      {"threads", "N", "Resources", "The number of threads [one per core]", Kind::integer, reading,
       true,
       [](Options& options, Text text) {
         options.threads = static_cast<int>(whole_number("--threads", text));
       }},
      {"scratch", "DIR", "Resources",
       "The folder for data that does not fit in memory [the output's, or TMPDIR for a bucket]",
       Kind::path, reading, true, [](Options& options, Text text) { options.scratch = text; }},
      {"device", "LIST", "Resources",
       "Where to compute: auto, cpu, gpu, gpu:0,gpu:1 or cpu,gpu [auto]", Kind::text, computing,
       true, [](Options& options, Text text) { options.device = text; }},
      {"schedule", "static|dynamic", "Resources",
       "Give work to the first free device, or to the one that would finish it first [dynamic]",
       Kind::text, computing, true,
       [](Options& options, Text text) { take_schedule(text, options); }},
      {"gpu-memory", "SIZE", "Resources", "The most memory for buffers on each GPU", Kind::amount,
       computing, true,
       [](Options& options, Text text) {
         options.gpu_memory = parse_amount("--gpu-memory", text);
       }},
      {"tile", "N", "Resources", "The side of a tile, from 16 up [chosen by the planner]",
       Kind::integer, computing, true,
       [](Options& options, Text text) { options.tile = whole_number("--tile", text); }},
      {"halo", "N", "Resources",
       "The margin around a tile; one that is too short is blended [the recipe's reach]",
       Kind::integer, computing, true,
       [](Options& options, Text text) { options.halo = whole_number("--halo", text); }},
      {"quiet", "", "Report", "Print only warnings and errors", Kind::flag, reading, false,
       [](Options& options, Text /*text*/) { options.quiet = true; }},
      {"json", "", "Report", "Print the summary to stdout as JSON", Kind::flag, reading, false,
       [](Options& options, Text /*text*/) { options.json = true; }},
      {"dry-run", "", "Report", "Only plan the job, and print what it would need", Kind::flag,
       writing, false, [](Options& options, Text /*text*/) { options.dry_run = true; }},
  };
  return all;
}

const JobOption& job_option(const std::string& name) {
  const auto found = std::ranges::find(job_options(), name, &JobOption::name);
  if (found == job_options().end()) throw UsageError("--{} is no job option", name);
  return *found;
}

Options parse_job_options(const std::vector<std::string>& words) {
  Options options{.history = usual_history_file()};
  std::set<std::string> seen;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    if (!word.starts_with("--")) throw UsageError("{} is no job option; those begin with --", word);
    const size_t equals = std::min(word.find('='), word.size());
    const JobOption& option = job_option(word.substr(2, equals - 2));
    const bool has_value = equals < word.size();
    if (option.kind == JobOption::Kind::flag) {
      if (has_value) throw UsageError("{}: --{} takes no value", word, option.name);
      option.set(options, "");
      continue;
    }
    if (!has_value && i + 1 == words.size()) throw UsageError("{}: its value is missing", word);
    if (!seen.insert(option.name).second && option.kind != JobOption::Kind::pairs)
      throw UsageError("--{} is given twice", option.name);
    option.set(options, has_value ? word.substr(equals + 1) : words[++i]);
  }
  return options;
}

}  // namespace halotile
