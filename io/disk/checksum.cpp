#include "io/disk/checksum.h"

#include <fcntl.h>
#include <isa-l/crc.h>
#include <zlib.h>

#include <algorithm>
#include <vector>

#include "core/bytes.h"
#include "io/disk/anywhere.h"

namespace halotile {

std::uint32_t checksum_of(std::span<const std::byte> bytes, std::uint32_t before) {
  return crc32_gzip_refl(before, reinterpret_cast<const unsigned char*>(bytes.data()),
                         bytes.size());
}

std::uint32_t checksum_of(const File& file, std::uint64_t offset, std::uint64_t count,
                          std::uint32_t before) {
  std::vector<std::byte> buffer(std::min<std::uint64_t>(count, 96_KiB));
  for (std::uint64_t done = 0; done < count; done += buffer.size()) {
    buffer.resize(std::min<std::uint64_t>(buffer.size(), count - done));
    file.read(offset + done, buffer);
    before = checksum_of(buffer, before);
  }
  return before;
}

void CheckedRange::extend(std::uint64_t more, std::uint32_t their_checksum) {
  checksum = crc32_combine(checksum, their_checksum, static_cast<z_off_t>(more));
  count += more;
}

std::uint32_t checksum_of_file(const std::filesystem::path& path, const CheckedRange& known) {
  if (std::filesystem::is_directory(path)) return checksum_anywhere(path);
  const File file(path, O_RDONLY, path);
  CheckedRange start{0, known.offset, checksum_of(file, 0, known.offset)};
  start.extend(known.count, known.checksum);
  return checksum_of(file, start.count, file.size() - start.count, start.checksum);
}

}  // namespace halotile
