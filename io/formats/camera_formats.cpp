// The format table's entries for what cameras and phones write, and GDAL reads badly or not at all.
#include "io/camera/heif.h"
#include "io/camera/raw.h"
#include "io/formats/format.h"
#include "io/read/read_traits.h"

namespace halotile {

std::vector<Format> camera_formats() {
  return {{.driver = "HEIF",
           .extensions = {".heic", ".heif", ".hif", ".avif"},
           // GDAL still reads those that a VRT names.
           .reading = {.is_photo = true,
                       .recognises = is_heif,
                       .open = open_heif,
                       .add_traits = decode_at_once}},
          {.driver = "LibRaw",
           .extensions = {".3fr", ".arq", ".arw", ".bay", ".cr2", ".cr3", ".crw", ".dcr", ".dcs",
                          ".dng", ".erf", ".fff", ".gpr", ".iiq", ".k25", ".kdc", ".mdc", ".mef",
                          ".mos", ".mrw", ".nef", ".nrw", ".orf", ".ori", ".pef", ".raf", ".raw",
                          ".rw2", ".rwl", ".sr2", ".srf", ".srw", ".x3f"},
           .reading = {.is_photo = true, .recognises = is_raw, .open = open_raw}}};
}

}  // namespace halotile
