#include "io/metadata/file_bytes.h"

#include <vector>

#include "core/bytes.h"

namespace halotile {

void insert_bytes(const File& file, size_t at, const std::string& bytes) {
  if (bytes.empty()) return;
  std::vector<std::byte> buffer(1_MiB);
  for (std::uint64_t end = file.size(); end > at;) {
    const auto piece = std::span(buffer).first(std::min<size_t>(buffer.size(), end - at));
    end -= piece.size();
    file.read(end, piece);
    file.write(end + bytes.size(), piece);
  }
  file.write(at, bytes);
}

}  // namespace halotile
