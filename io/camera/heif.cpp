#include "io/camera/heif.h"

#include <libheif/heif.h>

#include <algorithm>
#include <mutex>

#include "core/bytes.h"
#include "core/error.h"
#include "io/camera/heif_boxes.h"
#include "io/codec/png_format.h"
#include "io/gdal/gdal.h"
#include "io/metadata/file_bytes.h"
#include "io/metadata/photo_description.h"

namespace halotile {
namespace {

class HeifFile {
 public:
  HeifFile(const std::string& source, std::string name) : name_(std::move(name)) {
    static std::once_flag started;
    std::call_once(started, [] { heif_init(nullptr); });
    context_.reset(heif_context_alloc(), heif_context_free);
    const VsiFile file(source);
    bytes_ = file.read(0, file.size());
    check(heif_context_read_from_memory_without_copy(context_.get(), bytes_.data(), bytes_.size(),
                                                     nullptr));
    heif_image_handle* handle = nullptr;
    check(heif_context_get_primary_image_handle(context_.get(), &handle));
    handle_.reset(handle, heif_image_handle_release);
  }

  CameraImage describe() const {
    const heif_image_handle* handle = handle_.get();
    PhotoTags tags = read_tags();
    read_colour(tags);
    tags.extras.note_trailer(bytes_);
    if (heif_context_get_number_of_top_level_images(context_.get()) > 1)
      tags.extras.left_out.insert("further pictures");
    if (bytes_.compare(8, 4, "avis") == 0 || bytes_.compare(8, 4, "msf1") == 0)
      tags.extras.left_out.insert("animation");
    if (heif_image_handle_has_depth_image(handle) != 0) tags.extras.left_out.insert("depth map");
    constexpr int kOthers =
        LIBHEIF_AUX_IMAGE_FILTER_OMIT_ALPHA | LIBHEIF_AUX_IMAGE_FILTER_OMIT_DEPTH;
    if (heif_image_handle_get_number_of_auxiliary_images(handle, kOthers) > 0)
      tags.extras.left_out.insert("gain map or mattes");

    CameraImage image{
        .name = name_,
        .size = {heif_image_handle_get_width(handle), heif_image_handle_get_height(handle)},
        .type = is_deep() ? PixelType::uint16 : PixelType::uint8,
        .premultiplied = has_alpha() && heif_image_handle_is_premultiplied_alpha(handle) != 0};
    if (image.size.area() <= 0) throw DamageError("{}: the file is damaged: it has no size", name_);
    // A colour profile needs three bands.
    const bool grey =
        tags.profile.empty() ? is_monochrome() : kind_of_profile(tags.profile) == "GRAY";
    describe_bands(grey, has_alpha(), image.description);
    take_photo_tags(std::move(tags), image.description);
    mark_upright(image.size, image.description);
    // libheif holds up to four copies, in its steps from the codec's planes to turned RGB.
    image.decoding_bytes = 32_MiB + 2 * bytes_.size() +
                           4 * image.size.area() * (has_alpha() ? 4 : 3) * size_of(image.type);
    return image;
  }

  CameraImage::Pixels decode(int threads) const {
    heif_context_set_max_decoding_threads(context_.get(), threads > 1 ? threads : 0);
    const heif_chroma deep =
        has_alpha() ? heif_chroma_interleaved_RRGGBBAA_LE : heif_chroma_interleaved_RRGGBB_LE;
    const heif_chroma plain =
        has_alpha() ? heif_chroma_interleaved_RGBA : heif_chroma_interleaved_RGB;
    heif_image* decoded = nullptr;
    check(heif_decode_image(handle_.get(), &decoded, heif_colorspace_RGB, is_deep() ? deep : plain,
                            nullptr));
    const std::shared_ptr<const heif_image> owner(decoded, heif_image_release);
    constexpr heif_channel kAll = heif_channel_interleaved;
    int stride = 0;
    const std::uint8_t* data = heif_image_get_plane_readonly(decoded, kAll, &stride);
    return {owner,
            data,
            {heif_image_get_width(decoded, kAll), heif_image_get_height(decoded, kAll)},
            has_alpha() ? 4 : 3,
            static_cast<size_t>(stride),
            is_deep() ? std::clamp(heif_image_get_bits_per_pixel_range(decoded, kAll), 8, 16) : 8};
  }

 private:
  bool is_deep() const { return heif_image_handle_get_luma_bits_per_pixel(handle_.get()) > 8; }
  bool has_alpha() const { return heif_image_handle_has_alpha_channel(handle_.get()) != 0; }

  bool is_monochrome() const {
    heif_item_id primary = 0;
    check(heif_context_get_primary_image_ID(context_.get(), &primary));
    return is_monochrome_heif(bytes_, primary);
  }

  PhotoTags read_tags() const {
    const heif_image_handle* handle = handle_.get();
    std::vector<heif_item_id> blocks(
        heif_image_handle_get_number_of_metadata_blocks(handle, nullptr));
    heif_image_handle_get_list_of_metadata_block_IDs(handle, nullptr, blocks.data(),
                                                     static_cast<int>(blocks.size()));
    PhotoTags tags;
    for (const heif_item_id block : blocks) {
      std::string bytes(heif_image_handle_get_metadata_size(handle, block), '\0');
      check(heif_image_handle_get_metadata(handle, block, bytes.data()));
      const std::string type = heif_image_handle_get_metadata_type(handle, block);
      if (type == "Exif") {  // It begins with the offset of the structure.
        tags.exif = bytes.substr(std::min(4 + number_at(bytes, 0, 4), bytes.size()));
      } else if (type == "iptc") {
        tags.extras.iptc = bytes;
      } else if (EQUAL(heif_image_handle_get_metadata_content_type(handle, block),
                       "application/rdf+xml")) {
        tags.xmp = bytes;
      }
    }
    return tags;
  }

  void read_colour(PhotoTags& tags) const {
    tags.profile.resize(heif_image_handle_get_raw_color_profile_size(handle_.get()));
    if (!tags.profile.empty())
      check(heif_image_handle_get_raw_color_profile(handle_.get(), tags.profile.data()));
    heif_color_profile_nclx* codes = nullptr;
    if (heif_image_handle_get_nclx_color_profile(handle_.get(), &codes).code != heif_error_Ok)
      return;
    const int primaries = codes->color_primaries;
    const int transfer = codes->transfer_characteristics;
    heif_nclx_color_profile_free(codes);
    if (tags.profile.empty()) tags.profile = coded_profile(primaries, transfer);
    if (!is_hdr_transfer(transfer)) return;
    // A PNG can say that it is HDR: these codes, for RGB that uses its whole range.
    tags.extras.png_colour =
        png::chunk("cICP", big_endian(primaries, 1) + big_endian(transfer, 1) + big_endian(1, 2));
    tags.extras.is_hdr = true;
  }

  void check(const heif_error& error) const {
    if (error.code == heif_error_Ok) return;
    std::string reason = error.message;
    reason.erase(reason.find_last_not_of(".\n ") + 1);
    if (error.code == heif_error_Invalid_input || error.code == heif_error_Decoder_plugin_error) {
      throw DamageError("{}: the file is damaged or cut short, or too new for libheif {}: {}",
                        name_, heif_get_version(), reason);
    }
    throw JobError("{}: libheif {} cannot decode it: {}", name_, heif_get_version(), reason);
  }

  std::string name_;
  std::string bytes_;
  std::shared_ptr<heif_context> context_;
  std::shared_ptr<const heif_image_handle> handle_;
};

}  // namespace

bool is_heif(const std::string& source, bool /*has_extension*/) {
  constexpr std::array kBrands = {"heic", "heix", "heim", "heis", "hevc", "hevx",
                                  "mif1", "mif2", "mif3", "msf1", "avif", "avis"};
  const std::string head = VsiFile(source).read(4, 8);
  return head.starts_with("ftyp") && std::ranges::count(kBrands, head.substr(4)) > 0;
}

CameraImage open_heif(const std::string& source, const std::string& name) {
  CameraImage image = HeifFile(source, name).describe();
  image.decode = [source, name](int threads) { return HeifFile(source, name).decode(threads); };
  return image;
}

}  // namespace halotile
