#include "io/gdal/memory_vrt.h"

#include <fmt/format.h>

#include <atomic>

#include "io/gdal/gdal.h"

namespace halotile {
namespace {

// Wraps a reader, and keeps the in-memory VRT alive for as long as the reader may open it.
class VrtReader final : public ChunkReader {
 public:
  VrtReader(std::shared_ptr<const std::string> name, std::shared_ptr<ChunkReader> reader)
      : name_(std::move(name)), reader_(std::move(reader)) {}

  ChunkLayout layout() const override { return reader_->layout(); }
  void read(const RawPlanes& chunk) override { reader_->read(chunk); }
  void release() override { reader_->release(); }

 private:
  std::shared_ptr<const std::string> name_;
  std::shared_ptr<ChunkReader> reader_;
};

}  // namespace

std::string for_xml(const std::string& text) {
  const std::unique_ptr<char, decltype(&VSIFree)> escaped(
      CPLEscapeString(text.c_str(), -1, CPLES_XML), VSIFree);
  return escaped.get();
}

Input open_vrt_text(const std::string& xml, const InputOptions& options) {
  static std::atomic<int64_t> opened = 0;
  const GdalScope gdal;
  const std::shared_ptr<const std::string> file(
      new std::string(fmt::format("/vsimem/halotile-{}/mosaic.vrt", opened++)),
      [](const std::string* path) {
        VSIUnlink(path->c_str());
        delete path;
      });
  VSIFCloseL(VSIFileFromMemBuffer(file->c_str(), reinterpret_cast<GByte*>(CPLStrdup(xml.c_str())),
                                  xml.size(), TRUE));
  Input input = open_input(*file, options);
  std::erase(input.files, *file);
  for (auto& reader : input.layers.readers) reader = std::make_shared<VrtReader>(file, reader);
  return input;
}

}  // namespace halotile
