#include "io/metadata/photo_description.h"

#include <fmt/format.h>
#include <tiff.h>

#include <algorithm>
#include <cctype>

#include "core/bytes.h"
#include "io/metadata/jpeg_segments.h"
#include "io/metadata/photoshop.h"
#include "io/metadata/stack_layout.h"
#include "io/metadata/xmp.h"

namespace halotile {
namespace {

// GDAL's items for a TIFF's texts, which EXIF has under the same numbers.
constexpr auto kTextItems = std::to_array<std::pair<std::string_view, std::uint16_t>>(
    {{"TIFFTAG_DOCUMENTNAME", TIFFTAG_DOCUMENTNAME},
     {"TIFFTAG_IMAGEDESCRIPTION", TIFFTAG_IMAGEDESCRIPTION},
     {"TIFFTAG_SOFTWARE", TIFFTAG_SOFTWARE},
     {"TIFFTAG_DATETIME", TIFFTAG_DATETIME},
     {"TIFFTAG_ARTIST", TIFFTAG_ARTIST},
     {"TIFFTAG_HOSTCOMPUTER", TIFFTAG_HOSTCOMPUTER},
     {"TIFFTAG_COPYRIGHT", TIFFTAG_COPYRIGHT}});

// Returns the name of the item that GDAL makes of a PNG's text.
std::string item_name_of(std::string key) {
  std::ranges::replace_if(key, [](char c) { return c == ' ' || c == '=' || c == ':'; }, '_');
  return key;
}

void take_resolution(const std::optional<std::array<double, 2>>& given, Description& description) {
  const auto resolution = given ? given : description.exif.resolution();
  if (!resolution) return;
  description.set_item("TIFFTAG_XRESOLUTION", fmt::format("{:.6g}", resolution->at(0)));
  description.set_item("TIFFTAG_YRESOLUTION", fmt::format("{:.6g}", resolution->at(1)));
  description.set_item("TIFFTAG_RESOLUTIONUNIT", "2 (pixels/inch)");
}

void drop_previews(Description& description) {
  description.extras.iptc = without_iptc_preview(description.extras.iptc);
  description.set_xmp(without_pictures(description.xmp(), description.extras.left_out));
  // The pictures that an Ultra HDR file lists are its gain map.
  if (!description.extras.left_out.contains("HDR gain map")) return;
  for (const char* vague : {"further pictures", "gain map or mattes"})
    description.extras.left_out.erase(vague);
}

}  // namespace

void take_photo_tags(PhotoTags tags, Description& description) {
  description.extras = std::move(tags.extras);
  if (!tags.exif.empty()) description.exif = Exif::from_blob(std::move(tags.exif));
  if (!tags.xmp.empty()) description.set_xmp(tags.xmp);
  drop_previews(description);
  take_resolution(tags.resolution, description);

  // Only the profile counts. GDAL's items for a PNG's other colour chunks would have it write them.
  description.set_profile(tags.profile.empty() ? description.profile() : tags.profile);
  if (description.profile().empty() && description.exif.is_adobe_rgb()) {
    description.set_profile(adobe_rgb_profile());
    description.extras.profile_implied_in = "JPEG";
  }

  // These items are copies of binary tags, with whatever previews those hold.
  std::erase_if(description.metadata[""], [](const std::string& line) {
    return line.starts_with("EXIF_MakerNote=") || line.starts_with("Raw_profile_type_") ||
           line.starts_with("XML_com.adobe.xmp=");
  });
  for (const TextItem& text : description.extras.texts) {
    if (!text.key.empty()) description.set_item(item_name_of(text.key), text.value);
  }
}

void take_tiff_tags(const ByteReader& read, std::uint64_t directory, Description& description) {
  description.exif = Exif::from_tiff(read, directory);
  const TiffFlavour flavour = TiffFlavour::of(read);
  for (const auto& [item, tag] : kTextItems) {
    description.exif.add_text(tag, "");
    // Where a small number comes first under the same tag, libtiff takes that for the text.
    const std::string text = description.item(std::string(item));
    if (text.size() != 1 || std::iscntrl(static_cast<unsigned char>(text[0])) == 0) continue;
    const TiffTag own = flavour.parse(read, directory, 4_KiB)[tag];
    description.set_item(std::string(item),
                         own.type == TIFF_ASCII ? own.bytes.substr(0, own.bytes.find('\0')) : "");
  }
  take_resources(flavour.stored_bytes(read, directory, TIFFTAG_PHOTOSHOP, kMostTagBytes),
                 description.extras);
  const std::string iptc =
      flavour.stored_bytes(read, directory, TIFFTAG_RICHTIFFIPTC, kMostTagBytes);
  if (!iptc.empty()) description.extras.iptc = iptc;
  if (flavour.has_tag(read, directory, TIFFTAG_IMAGESOURCEDATA))
    description.extras.left_out.insert("Photoshop layers");
  drop_previews(description);
}

void mark_upright(Size size, Description& description) {
  description.exif.set_upright();
  description.exif.set_size(size);
  description.set_xmp(without_properties(description.xmp(), {"tiff:Orientation"}));
}

bool needs_sidecar(const Description& description) {
  return description.georeferenced() || description.crs ||
         description.metadata.contains("GEOLOCATION") ||
         std::ranges::any_of(description.bands, [](const BandDescription& band) {
           return band.scale || band.offset || !band.name.empty() || !band.unit.empty() ||
                  band.metadata.contains("");
         });
}

PhotoTags photo_tags_of(const Description& description, bool for_jpeg) {
  PhotoTags tags{.xmp = description.xmp(),
                 .profile = description.profile(),
                 .resolution = description.resolution(),
                 .record = description.item(kJobRecordItem),
                 .extras = description.extras};
  Exif exif = description.exif;
  const bool has_sidecar = needs_sidecar(description);
  const auto items = description.items();
  // GDAL makes a JPEG's EXIF of such items, if that is all there is.
  const bool has_gdals_exif =
      for_jpeg && exif.empty() &&
      std::ranges::any_of(items, [](const auto& item) { return item.first.starts_with("EXIF_"); });
  const auto is_stored = [&](const std::string& key) {
    return has_sidecar || key == kJobRecordItem || key == "AREA_OR_POINT" ||
           (key.starts_with("TIFFTAG_") && key.find("RESOLUTION") != std::string::npos) ||
           (key.starts_with("EXIF_") && (for_jpeg || !description.exif.empty())) ||
           (key == "COMMENT" && !tags.extras.comments.empty()) ||
           std::ranges::any_of(description.extras.texts,
                               [&](const TextItem& text) { return item_name_of(text.key) == key; });
  };
  for (const auto& [key, value] : items) {
    const auto* text =
        std::ranges::find(kTextItems, key, [](const auto& item) { return item.first; });
    if (!has_gdals_exif && text != kTextItems.end() && exif.add_text(text->second, value)) continue;
    if (is_stored(key)) continue;
    if (key == "COMMENT") {
      tags.extras.comments.push_back(value);
    } else {
      tags.extras.texts.push_back({key, value});
    }
  }
  tags.exif = exif.to_blob(for_jpeg ? kMostJpegExifBytes : SIZE_MAX);
  return tags;
}

void add_to_tiff(const File& file, const Description& description, bool is_rescaled) {
  const PhotoExtras& extras = description.extras;
  const ColourSpace space = description.space;
  if (!description.exif.has_tags_for_tiff() && extras.iptc.empty() && extras.photoshop.empty() &&
      space == ColourSpace::plain && !description.layout) {
    return;
  }
  const ByteReader read = reader_of(file);
  const TiffFlavour flavour = TiffFlavour::of(read);
  std::uint64_t next = 0;
  TiffDirectory image = flavour.parse(read, flavour.first_directory(read), file.size(), &next);
  const std::uint64_t start = file.size() + file.size() % 2;
  std::string bytes;
  TiffDirectory own = description.exif.place(flavour, start, bytes);
  // This curve has an entry for each value of a sample, once or for each of three colours.
  if (const auto curve = own.find(TIFFTAG_TRANSFERFUNCTION); curve != own.end()) {
    const std::vector<std::uint64_t> bits = image.at(TIFFTAG_BITSPERSAMPLE).numbers();
    const std::uint64_t entries = std::uint64_t{1} << std::min<std::uint64_t>(bits[0], 32);
    const std::uint64_t count = curve->second.count;
    if (count != entries && (count != 3 * entries || bits.size() < 3)) own.erase(curve);
  }
  image.merge(own);
  if (!extras.iptc.empty())
    image[TIFFTAG_RICHTIFFIPTC] = TiffTag::of_bytes(TIFF_UNDEFINED, extras.iptc);
  if (!extras.photoshop.empty())
    image[TIFFTAG_PHOTOSHOP] = TiffTag::of_bytes(TIFF_BYTE, extras.photoshop);
  if (space != ColourSpace::plain) {
    const std::uint16_t lab = space == ColourSpace::lab ? PHOTOMETRIC_CIELAB : PHOTOMETRIC_ICCLAB;
    image[TIFFTAG_PHOTOMETRIC] = TiffTag::of_shorts(
        {space == ColourSpace::cmyk ? std::uint16_t{PHOTOMETRIC_SEPARATED} : lab});
    // In a grey image, all bands but the first are extra.
    const std::vector<std::uint64_t> kinds = image[TIFFTAG_EXTRASAMPLES].numbers();
    image.erase(TIFFTAG_EXTRASAMPLES);
    if (std::ssize(kinds) >= colours_in(space))
      image[TIFFTAG_EXTRASAMPLES] =
          TiffTag::of_shorts({kinds.begin() + colours_in(space) - 1, kinds.end()});
  }
  if (description.layout) {
    StackLayout::Changes changes{.is_rescaled = is_rescaled};
    description.layout->compare({}, image, changes);
    description.layout->describe(image, changes);
  }
  const std::uint64_t offset = start + bytes.size();
  file.write(start, bytes + flavour.serialise(image, offset, next));
  file.write(0, flavour.header(offset));
}

}  // namespace halotile
