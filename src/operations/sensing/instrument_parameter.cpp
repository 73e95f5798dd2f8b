#include "src/operations/sensing/instrument_parameter.h"

#include <algorithm>
#include <cmath>
#include <list>

#include "core/error.h"
#include "core/text.h"
#include "io/disk/file.h"
#include "io/disk/stamp.h"
#include "src/recipe/matrix_parameter.h"

namespace halotile {
namespace {

using Kept = std::shared_ptr<const KeptInstrument>;

Kept kept_or_made(const std::string& key, const std::function<Instrument()>& make) {
  constexpr size_t kMostKept = 2;
  static std::mutex mutex;
  // The cache is never destroyed, since CUDA may shut down before its matrices could be freed.
  static auto& kept = *new std::list<std::pair<std::string, Kept>>;
  const std::scoped_lock lock(mutex);
  for (const auto& [its_key, instrument] : kept) {
    if (its_key == key) return instrument;
  }
  kept.emplace_front(key, std::make_shared<const KeptInstrument>(make()));
  if (kept.size() > kMostKept) kept.pop_back();
  return kept.front().second;
}

Instrument read_instrument(const std::string& path, const std::string& context) {
  constexpr int kMostPixels = Instrument::kLargestBlock * Instrument::kLargestBlock;
  std::optional<Matrix> matrix = read_matrix(path, kMostPixels, context);
  if (!matrix) throw UsageError("{}: there is no such file", context);
  const auto [pixels, count] = matrix->size;
  const auto block = static_cast<int>(std::lround(std::sqrt(pixels)));
  if (block * block != pixels || block < Instrument::kSmallestBlock || count > pixels) {
    throw UsageError(
        "{}: it has {} rows of {} values; give a row for each measurement, with a value for each "
        "pixel of a square block of {} to {}, and no more rows than that",
        context, count, pixels, Instrument::kSmallestBlock, Instrument::kLargestBlock);
  }
  Instrument instrument{block, static_cast<int>(count), std::move(matrix->values)};
  if (!instrument.has_independent_rows()) {
    throw UsageError("{}: one of its rows repeats what the others measure; leave that out",
                     context);
  }
  return instrument;
}

std::string file_in(const std::string& text) {
  const size_t mark = text.rfind('#');
  return is_there(text) || mark == std::string::npos ? text : text.substr(0, mark);
}

Kept instrument_from(const std::string& text, const std::string& context) {
  FilesRefused::check(context);
  const Stamp file = Stamp::of(file_in(text));
  return kept_or_made(fmt::format("{} {} {}", file.path, file.bytes, file.modified),
                      [&] { return read_instrument(file.path, context); });
}

Value::Object parse_instrument(const std::string& text, const std::string& context) {
  const Kept kept = instrument_from(text, context);
  const std::span<const double> values = kept->instrument.phi;
  std::string spelled =
      fmt::format("{}#{}", file_in(text),
                  digest({reinterpret_cast<const char*>(values.data()), values.size_bytes()}));
  if (text != file_in(text) && text != spelled) {
    throw UsageError("{}: the file has changed since that recipe was made", context);
  }
  return {spelled, kept};
}

}  // namespace

bool KeptInstrument::has_signature(const std::vector<double>& other, double tolerance) const {
  return std::ranges::equal(signature, other, [&](double a, double b) {
    return std::abs(a - b) < tolerance * signature[0];
  });
}

const Factor& KeptInstrument::transposed() const {
  const std::scoped_lock lock(mutex_);
  return transposed_ ? *transposed_ : transposed_.emplace(instrument.transposed());
}

const GreedyMatrices& KeptInstrument::greedy() const {
  const std::scoped_lock lock(mutex_);
  return greedy_ ? *greedy_ : greedy_.emplace(instrument);
}

const LinearMatrices& KeptInstrument::linear() const {
  const std::scoped_lock lock(mutex_);
  return linear_ ? *linear_ : linear_.emplace(instrument);
}

Kept seeded_instrument(int block, int count, std::uint64_t seed) {
  return kept_or_made(fmt::format("{} {} {}/", block, count, seed),
                      [&] { return Instrument::seeded(block, count, seed); });
}

Kept instrument_in(const Arguments& arguments) {
  const std::string context =
      fmt::format("{}: --matrix {}", arguments.operation(), file_in(arguments.text("matrix")));
  Kept kept = arguments.object<Kept>("matrix");
  if (arguments.has("block") && arguments.integer("block") != kept->instrument.block) {
    throw UsageError("{}: its rows have {} values, and --block {} has {} pixels", context,
                     kept->instrument.pixels(), arguments.text("block"),
                     arguments.integer("block") * arguments.integer("block"));
  }
  return kept;
}

Parameter matrix_parameter(std::string help) {
  return {.name = "matrix",
          .help = std::move(help),
          .kind = Parameter::Kind::matrix,
          .optional = true,
          .forms = "a text file or an image, with a row for each measurement",
          .parse_object = parse_instrument};
}

}  // namespace halotile
