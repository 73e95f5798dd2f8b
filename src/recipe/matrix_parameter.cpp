#include "src/recipe/matrix_parameter.h"

#include <fmt/ranges.h>

#include <cmath>
#include <filesystem>
#include <fstream>
#include <span>

#include "core/bytes.h"
#include "core/error.h"
#include "core/text.h"
#include "io/read/input.h"
#include "tiling/scan.h"

namespace halotile {
namespace {

void check_size(Size size, int64_t largest_side, const std::string& context) {
  if (std::max(size.width, size.height) <= largest_side) return;
  throw UsageError("{}: it has {} x {} values, and the limit is {} a side", context, size.width,
                   size.height, largest_side);
}

// Reads an image as a matrix. Each element is the mean of a pixel's bands, multiplied by its alpha.
// Nodata counts as zero.
Matrix read_image(const std::string& path, int64_t largest_side, const std::string& context) {
  const Input input = open_input(path, {});
  const Rect all = Rect::of(input.size);
  check_size(input.size, largest_side, context);
  input.verify(all, {});
  const Encoding& encoding = input.layers.encoding;
  const bool can_hide = encoding.has_nodata() || encoding.alpha || encoding.masks > 0;

  Matrix matrix{input.size, std::vector<double>(all.area())};
  Scan({input.layers}, input.size, all, 0, 0, {.memory = SIZE_MAX})
      .run("", {}, [&](const ScanTile& tile) {
        const Planes<const float>& bands = tile.images[0];
        for (int64_t i = 0; i < tile.core.area() * bands.count; ++i) {
          const int64_t x = tile.core.x + i % tile.core.width;
          const int64_t y = tile.core.y + i / tile.core.width % tile.core.height;
          const float value = *bands[static_cast<int>(i / tile.core.area())].at(x, y);
          if (is_valid(value)) {
            matrix.values[y * all.width + x] +=
                (encoding.alpha ? *bands[bands.count].at(x, y) : 1.0) * value / bands.count;
          } else if (!can_hide) {
            throw UsageError("{}: row {} has a value that is not finite", context, y + 1);
          }
        }
      });
  return matrix;
}

Matrix read_file(const std::string& path, int64_t largest_side, const std::string& context) {
  const size_t most_bytes = std::max<size_t>(16_MiB, 8 * largest_side * largest_side);
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  for (std::string piece(64_KiB, '\0');
       file && bytes.size() <= most_bytes && is_text(decode_text(bytes.substr(0, 4096)));) {
    file.read(piece.data(), std::ssize(piece));
    bytes.append(piece, 0, file.gcount());
  }
  if (bytes.empty() && !file.eof()) {
    throw UsageError("{}: it cannot be read: {}", context, describe_errno(errno));
  }
  // FITS, VRT, PGM and PPM files are images, although they begin with text.
  const bool is_image = bytes.starts_with("SIMPLE  =") || bytes.starts_with("<VRT") ||
                        bytes.starts_with("P5\n") || bytes.starts_with("P6\n");
  if (is_image || !is_text(decode_text(bytes.substr(0, 4096))))
    return read_image(path, largest_side, context);
  if (bytes.size() > most_bytes) {
    throw UsageError("{}: it is too long for a matrix of up to {} a side", context, largest_side);
  }
  return parse_matrix_file(bytes, context);
}

thread_local int refusals = 0;

}  // namespace

FilesRefused::FilesRefused() { ++refusals; }
FilesRefused::~FilesRefused() { --refusals; }

void FilesRefused::check(const std::string& context) {
  if (refusals == 0) return;
  throw UsageError("{}: this is no known form, and only the command line can name a file", context);
}

std::optional<Matrix> read_matrix(const std::string& text, int64_t largest_side,
                                  const std::string& context) {
  std::error_code ignored;
  Matrix matrix;
  if (text.find_first_of(",; ") != std::string::npos &&
      text.find_first_not_of("0123456789eE+-./,;[] \t\n") == std::string::npos) {
    matrix = parse_typed_matrix(text, context);
  } else {
    FilesRefused::check(context);
    if (!std::filesystem::exists(text, ignored)) return std::nullopt;
    matrix = read_file(text, largest_side, context);
  }
  check_size(matrix.size, largest_side, context);
  return matrix;
}

double sum_to_divide_by(const Matrix& matrix) {
  double sum = 0;
  double magnitude = 0;
  for (const double value : matrix.values) {
    sum += value;
    magnitude += std::abs(value);
  }
  // A kernel that should sum to zero may have a small sum, if it was rounded when it was saved.
  return std::abs(sum) <= 1e-3 * magnitude ? 0 : sum;
}

std::string spell_matrix(const Matrix& matrix) {
  std::vector<std::string> rows;
  for (int64_t row = 0; row < matrix.size.height; ++row) {
    const auto values =
        std::span(matrix.values).subspan(row * matrix.size.width, matrix.size.width);
    rows.push_back(fmt::format("{}", fmt::join(values, ",")));
  }
  // A 1 x 1 matrix ends in ";", since a lone number would be read back as a file name.
  return fmt::format("{}{}", fmt::join(rows, ";"), matrix.size.area() == 1 ? ";" : "");
}

}  // namespace halotile
