#include "io/write/tag_losses.h"

#include <fmt/ranges.h>

namespace halotile {
namespace {

// GDAL reports EXIF tags as text too. Such a copy would keep a photo's place after the user has
// removed the GPS tags.
void drop_exif_text(Description& description) {
  description.metadata.erase("EXIF");
  if (!description.exif.is_embedded()) return;
  std::erase_if(description.metadata[""],
                [](const std::string& line) { return line.starts_with("EXIF_"); });
}

}  // namespace

void fit_tags_to_format(Target& target, const CreationOptions& options, const Encoding& encoding) {
  Description& description = target.description;
  const PhotoExtras& extras = description.extras;
  const Format& format = target.format();
  const Format::Holds& holds = format.holds;
  if (extras.profile_implied_in == target.driver) description.set_profile("");
  if (holds.exif_bytes && !description.exif.empty()) drop_exif_text(description);

  const auto lose = [&](const char* code, bool applies, const char* what, const char* better) {
    if (applies)
      add_warning(target.notes, code, "{} cannot hold {}; {}", target.driver, what, better);
  };
  constexpr const char* kUsual = ".tif, .jpg and .png can";
  const Exif& exif = description.exif;
  lose("orientation-lost", exif.orientation() != 1 && !holds.exif_bytes,
       "the tag that says that the photo is stored turned or mirrored", kUsual);
  lose("exif-lost", !exif.empty() && !holds.exif_bytes, "the photo's EXIF tags", kUsual);
  lose("xmp-lost", !description.xmp().empty() && !holds.xmp, "the XMP packet", kUsual);
  lose("iptc-lost", !extras.iptc.empty() && !holds.iptc, "the photo's IPTC record", kUsual);
  lose("profile-dropped", !description.profile().empty() && !holds.profile, "the colour profile",
       kUsual);
  lose("hdr-lost", extras.is_hdr && !holds.hdr,
       "the tag that marks HDR, so highlights will show dimmed", "a .png can");
  if (holds.exif_bytes && exif.loses_maker_notes(*holds.exif_bytes)) {
    add_warning(target.notes, "maker-notes-lost",
                "the camera maker's own notes cannot be moved; the other EXIF tags are kept");
  }
  if (!extras.left_out.empty()) {
    add_warning(target.notes, "extras-dropped",
                "only the main picture is written, without the input's {}",
                fmt::join(extras.left_out, " and "));
  }
  const auto can_refill = format.writing.can_refill;
  if (format.writing.takes_quality && can_refill != nullptr && extras.chroma &&
      extras.chroma->area() < 4 && encoding.bands() == 3 &&
      (encoding.masks > 0 || !can_refill(options))) {
    add_warning(target.notes, "chroma-subsampled",
                "with a mask or these --co options, the colour is stored at half the resolution");
  }
}

}  // namespace halotile
