#include "io/metadata/exif.h"

#include <tiff.h>

#include <algorithm>
#include <cstring>

#include "core/bytes.h"
#include "io/metadata/file_bytes.h"

namespace halotile {
namespace {

constexpr std::uint16_t kInteroperabilityTag = 40965;
constexpr size_t kEntryBytes = 12;

// The tags of an image's directory that describe the photo. GDAL's metadata carries the first two
// kinds.
constexpr auto kPlainTexts =
    std::to_array<int>({TIFFTAG_DOCUMENTNAME, TIFFTAG_IMAGEDESCRIPTION, TIFFTAG_SOFTWARE,
                        TIFFTAG_DATETIME, TIFFTAG_ARTIST, TIFFTAG_HOSTCOMPUTER, TIFFTAG_COPYRIGHT});
constexpr auto kResolutionTags =
    std::to_array<int>({TIFFTAG_XRESOLUTION, TIFFTAG_YRESOLUTION, TIFFTAG_RESOLUTIONUNIT});
// The numbers are Windows's ratings and texts.
constexpr auto kOtherTags = std::to_array<int>(
    {TIFFTAG_MAKE, TIFFTAG_MODEL, TIFFTAG_PAGENAME, TIFFTAG_CAMERASERIALNUMBER, TIFFTAG_LENSINFO,
     TIFFTAG_ORIGINALRAWFILENAME, 18246, 18249, 40091, 40092, 40093, 40094, 40095});
// These mean something in a TIFF only. GDAL carries the last three for an RGB image.
constexpr auto kPositionTags = std::to_array<int>({TIFFTAG_XPOSITION, TIFFTAG_YPOSITION});
constexpr auto kColourTags = std::to_array<int>(
    {TIFFTAG_WHITEPOINT, TIFFTAG_PRIMARYCHROMATICITIES, TIFFTAG_TRANSFERFUNCTION});

// Such a text may hold a microscope's settings. Unlike a maker's other tags, it has no offsets, and
// so can be moved.
bool is_makers_text(int number, const TiffTag& tag) {
  constexpr int kGeoTiffTexts = 34737;
  return tag.type == TIFF_ASCII && number >= 32768 && number < TIFFTAG_DNGVERSION &&
         number != kGeoTiffTexts && number != TIFFTAG_GDAL_METADATA &&
         number != TIFFTAG_GDAL_NODATA && number != TIFFTAG_RICHTIFFIPTC &&
         number != TIFFTAG_PHOTOSHOP && number != TIFFTAG_ICCPROFILE &&
         number != TIFFTAG_IMAGESOURCEDATA;
}

bool describes_photo(const TiffDirectory::value_type& entry) {
  return std::ranges::count(kOtherTags, entry.first) > 0 ||
         is_makers_text(entry.first, entry.second);
}

// Many RAW files have the exposure there too, as TIFF/EP allows. Others look for it among the
// camera's.
bool is_exposure_tag(int tag) {
  constexpr int kTimeZone = 34858;
  constexpr int kSelfTimer = 34859;
  constexpr int kImageNumber = 37393;
  constexpr int kSensingMethod = 37399;
  constexpr auto kSingle =
      std::to_array<int>({EXIFTAG_EXPOSURETIME, EXIFTAG_FNUMBER, EXIFTAG_EXPOSUREPROGRAM,
                          EXIFTAG_ISOSPEEDRATINGS, kTimeZone, kSelfTimer, EXIFTAG_DATETIMEORIGINAL,
                          EXIFTAG_DATETIMEDIGITIZED, kImageNumber, kSensingMethod});
  return std::ranges::count(kSingle, tag) > 0 ||
         (tag >= EXIFTAG_SHUTTERSPEEDVALUE && tag <= EXIFTAG_FOCALLENGTH);
}

// Notes that begin thus count their offsets from their own start, and so can be moved.
constexpr auto kMovableNotes = std::to_array<std::string_view>(
    {{"Nikon\0\2", 7}, "Apple iOS", {"OLYMPUS\0", 8}, "OM SYSTEM", "FUJIFILM", "PENTAX "});
constexpr size_t kLargestMovedNotes = 40_KiB;

std::uint64_t number_in(const TiffDirectory& directory, std::uint16_t tag) {
  const auto found = directory.find(tag);
  return found == directory.end() ? 0 : found->second.numbers()[0];
}

// Overwrites with zeros every JPEG among the bytes. Makers' notes hide previews in many ways, and
// some spoil the first byte.
void blank_jpegs(std::string& bytes) {
  constexpr size_t kStartOfScanMarker = 0xFFDA;
  for (size_t start = 0; (start = bytes.find("\xD8\xFF", start)) != std::string::npos; ++start) {
    size_t at = start + 1;
    while (number_at(bytes, at, 1) == 0xFF && number_at(bytes, at, 2) != kStartOfScanMarker)
      at += 2 + number_at(bytes, at + 2, 2);
    if (at == start + 1 || number_at(bytes, at, 2) != kStartOfScanMarker) continue;
    const size_t end = std::min(bytes.find("\xFF\xD9", at), bytes.size() - 2) + 2;
    std::fill_n(bytes.data() + start, end - start, '\0');
  }
}

// The second directory is the thumbnail's.
void remove_thumbnail(std::string& blob) {
  const ByteReader read = reader_of(blob);
  const TiffFlavour flavour = TiffFlavour::of(read);
  const std::uint64_t first = flavour.first_directory(read);
  std::uint64_t second = 0;
  flavour.parse(read, first, 0, &second);
  const TiffDirectory thumbnail = flavour.parse(read, second, 4_KiB);
  const size_t link = first + 2 + kEntryBytes * flavour.number_at(read, first, 2);
  if (first >= 8 && link + 4 <= blob.size()) blob.replace(link, 4, 4, '\0');

  for (const auto& [offsets, sizes] : {std::pair{TIFFTAG_JPEGIFOFFSET, TIFFTAG_JPEGIFBYTECOUNT},
                                       {TIFFTAG_STRIPOFFSETS, TIFFTAG_STRIPBYTECOUNTS}}) {
    if (!thumbnail.contains(offsets) || !thumbnail.contains(sizes)) continue;
    const std::vector<std::uint64_t> starts = thumbnail.at(offsets).numbers();
    const std::vector<std::uint64_t> counts = thumbnail.at(sizes).numbers();
    for (size_t i = std::min(starts.size(), counts.size()); i-- > 0;) {
      if (starts[i] <= link || starts[i] >= blob.size()) continue;
      const size_t count = std::min(counts[i], blob.size() - starts[i]);
      if (blob.find_first_not_of('\0', starts[i] + count) == std::string::npos) {
        blob.resize(starts[i]);
      } else {
        blob.replace(starts[i], count, count, '\0');
      }
    }
  }
}

}  // namespace

Exif::Exif(Directories directories) : tags_(std::move(directories)) {
  constexpr std::uint16_t kKodakNotes = 33424;
  has_fixed_notes_ = tags_.image.contains(kKodakNotes);
  for (const auto& entry : tags_.image) {
    if (is_exposure_tag(entry.first)) tags_.camera.insert(entry);
  }
  std::erase_if(tags_.image, [](const auto& entry) {
    const auto& [number, tag] = entry;
    if (number == TIFFTAG_ORIENTATION) return tag.type != TIFF_SHORT;
    if (std::ranges::count(kPlainTexts, number) > 0) return tag.type != TIFF_ASCII;
    return is_exposure_tag(number) ||
           (!describes_photo(entry) && std::ranges::count(kResolutionTags, number) +
                                               std::ranges::count(kPositionTags, number) +
                                               std::ranges::count(kColourTags, number) ==
                                           0);
  });
  tags_.camera.erase(kInteroperabilityTag);
  const auto notes = tags_.camera.find(EXIFTAG_MAKERNOTE);
  if (notes == tags_.camera.end()) return;
  std::string& bytes = notes->second.bytes;
  blank_jpegs(bytes);
  const bool is_fixed =
      bytes.size() > kLargestMovedNotes ||
      std::ranges::none_of(kMovableNotes, [&](auto start) { return bytes.starts_with(start); });
  if (is_fixed) tags_.camera.erase(notes);
  has_fixed_notes_ = has_fixed_notes_ || is_fixed;
}

Exif Exif::from_tiff(const ByteReader& read, std::uint64_t directory) {
  const TiffFlavour flavour = TiffFlavour::of(read);
  const auto below = [&](const TiffDirectory& parent, std::uint16_t tag) {
    return flavour.parse(read, number_in(parent, tag), kMostValueBytes);
  };
  Directories all{flavour.parse(read, directory, 128_KiB)};
  all.camera = below(all.image, TIFFTAG_EXIFIFD);
  all.gps = below(all.image, TIFFTAG_GPSIFD);
  all.interoperability = below(all.camera, kInteroperabilityTag);
  return Exif(std::move(all));
}

Exif Exif::from_blob(std::string blob) {
  if (blob.size() < 8 || TiffFlavour::of(reader_of(blob)).big) return {};
  remove_thumbnail(blob);
  blank_jpegs(blob);
  const ByteReader read = reader_of(blob);
  Exif exif = from_tiff(read, TiffFlavour::of(read).first_directory(read));
  exif.blob_ = std::move(blob);
  return exif;
}

bool Exif::empty() const {
  return blob_.empty() && tags_.camera.empty() && tags_.gps.empty() && orientation() == 1 &&
         std::ranges::none_of(tags_.image, describes_photo);
}

bool Exif::has_tags_for_tiff() const {
  const auto has = [&](int tag) { return tags_.image.contains(tag); };
  return !empty() || std::ranges::any_of(kPositionTags, has) ||
         std::ranges::any_of(kColourTags, has);
}

int Exif::orientation() const {
  const std::uint64_t value = number_in(tags_.image, TIFFTAG_ORIENTATION);
  return value >= 1 && value <= 8 ? static_cast<int>(value) : 1;
}

std::optional<std::array<double, 2>> Exif::resolution() const {
  const std::uint64_t unit = number_in(tags_.image, TIFFTAG_RESOLUTIONUNIT);
  const auto per_inch = [&](std::uint16_t tag) {
    const std::uint64_t fraction = number_in(tags_.image, tag);
    const auto below = static_cast<double>(fraction >> 32U);
    const double factor = unit == RESUNIT_CENTIMETER ? 2.54 : 1;
    return below > 0 ? factor * static_cast<double>(fraction & UINT32_MAX) / below : 0;
  };
  const std::array both = {per_inch(TIFFTAG_XRESOLUTION), per_inch(TIFFTAG_YRESOLUTION)};
  return unit != RESUNIT_NONE && both[0] >= 1 && both[1] >= 1 ? std::optional(both) : std::nullopt;
}

bool Exif::is_adobe_rgb() const {
  return number_in(tags_.camera, EXIFTAG_COLORSPACE) != 1 && tags_.interoperability.contains(1) &&
         tags_.interoperability.at(1).bytes.starts_with("R03");
}

bool Exif::loses_maker_notes(size_t most_bytes) const {
  return has_fixed_notes_ && (blob_.empty() || blob_.size() > most_bytes);
}

void Exif::set_number(bool of_camera, std::uint16_t tag, std::uint32_t value) {
  TiffDirectory& directory = of_camera ? tags_.camera : tags_.image;
  if (!directory.contains(tag)) return;
  const TiffTag& changed = directory[tag] =
      value > UINT16_MAX ? TiffTag::of(value)
                         : TiffTag::of_shorts({static_cast<std::uint16_t>(value)});
  if (blob_.empty()) return;
  const ByteReader read = reader_of(blob_);
  const TiffFlavour flavour = TiffFlavour::of(read);
  std::uint64_t at = flavour.first_directory(read);
  if (of_camera) at = number_in(flavour.parse(read, at, 4), TIFFTAG_EXIFIFD);
  const std::string entry = flavour.serialise({{tag, changed}}, 0).substr(2, kEntryBytes);
  size_t left = flavour.number_at(read, at, 2);
  for (at += 2; left-- > 0 && at + kEntryBytes <= blob_.size(); at += kEntryBytes) {
    if (flavour.number_at(read, at, 2) == tag) blob_.replace(at, kEntryBytes, entry);
  }
}

void Exif::set_upright() { set_number(false, TIFFTAG_ORIENTATION, 1); }

void Exif::set_size(Size size) {
  for (const int tag : kPositionTags) tags_.image.erase(tag);
  set_number(true, EXIFTAG_PIXELXDIMENSION, size.width);
  set_number(true, EXIFTAG_PIXELYDIMENSION, size.height);
}

void Exif::set_srgb() {
  for (const int tag : kColourTags) tags_.image.erase(tag);
  set_number(true, EXIFTAG_COLORSPACE, 1);
  if (tags_.interoperability.contains(1) && !tags_.interoperability.at(1).bytes.starts_with("R98"))
    tags_.interoperability.clear();
}

bool Exif::add_text(std::uint16_t tag, const std::string& text) {
  if (!blob_.empty()) return false;
  tags_.image.erase(tag);
  if (!text.empty()) tags_.image[tag] = TiffTag::of_bytes(TIFF_ASCII, text + '\0');
  return true;
}

TiffDirectory Exif::place(const TiffFlavour& flavour, std::uint64_t start,
                          std::string& bytes) const {
  Directories all = tags_;
  const auto link = [&](TiffDirectory& parent, std::uint16_t tag, const TiffDirectory& child) {
    if (child.empty()) return;
    const std::uint64_t offset = start + bytes.size();
    parent[tag] = TiffTag::of({&offset, 1}, flavour.big);
    bytes += flavour.serialise(child, offset);
  };
  link(all.camera, kInteroperabilityTag, all.interoperability);
  link(all.image, TIFFTAG_EXIFIFD, all.camera);
  link(all.image, TIFFTAG_GPSIFD, all.gps);
  return all.image;
}

std::string Exif::to_blob(size_t most_bytes) const {
  if (!blob_.empty() && blob_.size() <= most_bytes) return blob_;
  if (empty() &&
      std::ranges::none_of(kPlainTexts, [&](int tag) { return tags_.image.contains(tag); }))
    return {};
  const TiffFlavour flavour;
  std::string blob = flavour.header(0);
  const TiffDirectory image = place(flavour, 0, blob);
  blob.replace(0, 8, flavour.header(blob.size()));
  blob += flavour.serialise(image, blob.size());
  if (blob.size() <= most_bytes) return blob;

  // Only a damaged file has such large values. The longest go first.
  Exif fewer = *this;
  const std::array directories = {&fewer.tags_.image, &fewer.tags_.camera, &fewer.tags_.gps,
                                  &fewer.tags_.interoperability};
  size_t longest = 0;
  for (const TiffDirectory* directory : directories) {
    for (const auto& [number, tag] : *directory) longest = std::max(longest, tag.bytes.size());
  }
  for (TiffDirectory* directory : directories)
    std::erase_if(*directory,
                  [&](const auto& entry) { return entry.second.bytes.size() == longest; });
  return fewer.to_blob(most_bytes);
}

}  // namespace halotile
