#include "io/tiff/pages.h"

#include <fcntl.h>
#include <tiff.h>

#include <set>

#include "core/bytes.h"
#include "core/error.h"
#include "io/metadata/exif.h"

namespace halotile {
namespace {

struct PageFile {
  PageFile(const std::filesystem::path& path, const std::string& label)
      : file(path, O_RDONLY, label), flavour(TiffFlavour::of(reader_of(file))) {
    const ByteReader read = reader_of(file);
    exif = Exif::from_tiff(read, flavour.first_directory(read));
    tags = first_tags_of(file);
  }

  File file;
  TiffFlavour flavour;
  Exif exif;
  TiffDirectory tags;
};

// Returns the tags of the blocks' offsets and sizes.
std::pair<std::uint16_t, std::uint16_t> block_tags_of(const TiffDirectory& tags) {
  if (tags.contains(TIFFTAG_TILEOFFSETS)) return {TIFFTAG_TILEOFFSETS, TIFFTAG_TILEBYTECOUNTS};
  return {TIFFTAG_STRIPOFFSETS, TIFFTAG_STRIPBYTECOUNTS};
}

// Copies a directory's blocks to `end`, and returns the offset after them.
std::uint64_t copy_blocks(const File& from, const TiffDirectory& tags, const File& to,
                          std::uint64_t end, const std::stop_token& stop) {
  const auto [offsets_tag, sizes_tag] = block_tags_of(tags);
  const std::vector<std::uint64_t> offsets = tags.at(offsets_tag).numbers();
  const std::vector<std::uint64_t> sizes = tags.at(sizes_tag).numbers();
  std::vector<std::byte> buffer(256_KiB);
  for (size_t block = 0; block < sizes.size(); ++block) {
    throw_if_stopped(stop);
    for (std::uint64_t done = 0; done < sizes[block]; done += buffer.size()) {
      const auto piece = std::span(buffer).first(std::min(buffer.size(), sizes[block] - done));
      from.read(offsets[block] + done, piece);
      to.write(end + done, piece);
    }
    end += sizes[block];
  }
  return end;
}

// Points a directory at the blocks that were copied to `start`, and returns the offset after them.
std::uint64_t point_at_blocks(TiffDirectory& tags, std::uint64_t start, bool big) {
  const auto [offsets_tag, sizes_tag] = block_tags_of(tags);
  const std::vector<std::uint64_t> sizes = tags.at(sizes_tag).numbers();
  std::vector<std::uint64_t> offsets;
  for (const std::uint64_t size : sizes) {
    offsets.push_back(size > 0 ? start : 0);
    start += size;
  }
  tags[offsets_tag] = TiffTag::of(offsets, big);
  tags[sizes_tag] = TiffTag::of(sizes, big);
  return start;
}

}  // namespace

std::vector<std::uint64_t> pages_of(const ByteReader& read, const std::string& label) {
  const TiffFlavour flavour = TiffFlavour::of(read);
  std::vector<std::uint64_t> pages;
  std::set<std::uint64_t> seen;
  for (std::uint64_t at = flavour.first_directory(read), next = 0; at != 0; at = next) {
    if (!seen.insert(at).second) break;
    const TiffDirectory tags = flavour.parse(read, at, flavour.offset_bytes(), &next);
    if (!tags.contains(TIFFTAG_IMAGEWIDTH)) {
      if (pages.size() < 2 && !read(at, 1).empty()) break;  // Some writers leave any value here.
      throw DamageError("{}: the file is damaged or cut short after page {}", label, pages.size());
    }
    const auto kind = tags.find(TIFFTAG_SUBFILETYPE);
    if (pages.empty() || kind == tags.end() ||
        (kind->second.numbers()[0] & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0) {
      pages.push_back(at);
    }
  }
  return pages;
}

std::uint64_t mask_of_page(const ByteReader& read, std::uint64_t page) {
  const TiffFlavour flavour = TiffFlavour::of(read);
  std::uint64_t next = 0;
  flavour.parse(read, page, 0, &next);
  const std::vector<std::uint64_t> kind =
      flavour.parse(read, next, 4)[TIFFTAG_SUBFILETYPE].numbers();
  return !kind.empty() && (kind[0] & (FILETYPE_MASK | FILETYPE_REDUCEDIMAGE)) == FILETYPE_MASK
             ? next
             : 0;
}

TiffDirectory first_tags_of(const File& file) {
  const ByteReader read = reader_of(file);
  const TiffFlavour flavour = TiffFlavour::of(read);
  return flavour.parse(read, flavour.first_directory(read), file.size());
}

std::string name_of_page(const std::string& file, std::uint64_t offset) {
  return fmt::format("GTIFF_DIR:off:{}:{}", offset, file);
}

void join_tiffs(const std::vector<std::filesystem::path>& pages, const File& joined,
                const EditPage& edit, const std::string& label, const std::stop_token& stop) {
  constexpr std::uint64_t kLongestHeader = 16;
  constexpr std::uint64_t kLargestClassic = 4'000'000'000;
  TiffFlavour flavour;
  std::uint64_t end = kLongestHeader;
  std::uint64_t bytes_in_all = 0;
  for (const std::filesystem::path& path : pages) {
    const PageFile page(path, label);
    bytes_in_all += page.file.size();
    flavour = {page.flavour.swapped,
               flavour.big || page.flavour.big || bytes_in_all > kLargestClassic};
    end = copy_blocks(page.file, page.tags, joined, end, stop);
  }

  // Each directory is written once the place of the next is known.
  end += end % 2;
  std::uint64_t blocks = kLongestHeader;
  TiffDirectory earlier;
  std::uint64_t earlier_place = 0;
  for (size_t index = 0; index < pages.size(); ++index) {
    PageFile page(pages[index], label);
    blocks = point_at_blocks(page.tags, blocks, flavour.big);
    std::string bytes;
    for (auto& [number, tag] : page.exif.place(flavour, end, bytes))
      page.tags[number] = std::move(tag);
    joined.write(end, bytes);
    end += bytes.size();
    edit(index, page.tags);
    joined.write(earlier_place,
                 index == 0 ? flavour.header(end) : flavour.serialise(earlier, earlier_place, end));
    earlier = std::move(page.tags);
    earlier_place = end;
    end += flavour.serialise(earlier, end).size();
  }
  joined.write(earlier_place, flavour.serialise(earlier, earlier_place));
}

}  // namespace halotile
