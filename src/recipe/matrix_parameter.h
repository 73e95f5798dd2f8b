// Reads and writes option values that are small matrices. A matrix is typed on the command line, or
// stored in a text file or an image.
#pragma once

#include <optional>
#include <string>

#include "io/read/matrix_text.h"

namespace halotile {

// Returns the matrix that `text` spells out or names, or nullopt if `text` is neither a matrix nor
// an existing file. Throws a UsageError that begins with `context` if the matrix is malformed or
// has a side above `largest_side`.
std::optional<Matrix> read_matrix(const std::string& text, int64_t largest_side,
                                  const std::string& context);

// While this object exists, a value that its thread parses may name no file. No file is looked
// for, so the refusal does not tell whether there is one.
class FilesRefused {
 public:
  FilesRefused();
  ~FilesRefused();
  FilesRefused(const FilesRefused&) = delete;
  FilesRefused& operator=(const FilesRefused&) = delete;

  // Throws a UsageError that begins with `context` if files are refused. Call it before a value is
  // taken as a path.
  static void check(const std::string& context);
};

// Returns the sum of the matrix's values, or exactly zero if they cancel to within rounding.
double sum_to_divide_by(const Matrix& matrix);

// Returns the matrix as text that parse_typed_matrix() reads back bit for bit.
std::string spell_matrix(const Matrix& matrix);

}  // namespace halotile
