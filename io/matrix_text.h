// Reads a matrix of numbers as people save one: from a spreadsheet, NumPy, MATLAB or an editor.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/rect.h"

namespace halotile {

struct Matrix {
  Size size;
  std::vector<double> values;  // Row by row, and all finite.
};

// Both throw a UsageError that begins with `context` and names the line.

// A file's bytes.
Matrix parse_matrix_file(std::string_view bytes, const std::string& context);

// "1,2;3,4", as it is typed in an option: semicolons always end rows.
Matrix parse_typed_matrix(std::string_view text, const std::string& context);

// Whether a file that begins so is text, in UTF-8, UTF-16 or a code page.
bool is_text(std::string_view bytes);

}  // namespace halotile
