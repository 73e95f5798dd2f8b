#include "io/name_list.h"

#include <fstream>
#include <sstream>

#include "core/error.h"
#include "io/file.h"
#include "io/gdal.h"
#include "io/matrix_text.h"

namespace halotile {
namespace {

// As Windows saves "Unicode" text.
std::string from_utf16(std::string_view bytes) {
  const size_t low = bytes[0] == '\xFF' ? 0 : 1;
  std::wstring wide;
  for (size_t at = 2; at + 1 < bytes.size(); at += 2) {
    wide += static_cast<wchar_t>(static_cast<unsigned char>(bytes[at + low]) +
                                 256 * static_cast<unsigned char>(bytes[at + 1 - low]));
  }
  const GdalScope gdal;
  const std::unique_ptr<char, decltype(&VSIFree)> text(
      CPLRecodeFromWChar(wide.c_str(), "UTF-16LE", CPL_ENC_UTF8), VSIFree);
  return text.get();
}

std::string bare(std::string line) {
  line.erase(line.find_last_not_of(" \t,;") + 1);  // A spreadsheet's empty cells too.
  line.erase(0, line.find_first_not_of(" \t"));
  if (line.size() > 1 && (line[0] == '"' || line[0] == '\'') && line.back() == line[0]) {
    return line.substr(1, line.size() - 2);
  }
  return line.starts_with('#') ? "" : line;
}

}  // namespace

std::vector<std::string> read_name_list(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file || std::filesystem::is_directory(path)) {
    throw UsageError("@{}: the list cannot be read: {}", path,
                     describe_errno(file ? EISDIR : errno));
  }
  std::string text = (std::ostringstream() << file.rdbuf()).str();
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) text = from_utf16(text);
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);

  const std::string_view ends = text.ends_with('\0') ? std::string_view("\0", 1) : "\r\n\x1A";
  std::vector<std::string> names;
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find_first_of(ends, start), text.size());
    std::string name = text.substr(start, end - start);
    start = end + 1;
    if (!is_text(name)) throw UsageError("@{}: it is no list of names, one on each line", path);
    if (!is_there(name)) name = bare(name);
    if (!name.empty()) names.push_back(std::move(name));
  }
  return names;
}

}  // namespace halotile
