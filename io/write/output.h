// An output image while it is being written in a work folder.
#pragma once

#include <functional>
#include <memory>
#include <stop_token>

#include "io/disk/work_folder.h"
#include "io/tiff/cog_writer.h"
#include "io/write/target.h"

namespace halotile {

class Output {
 public:
  // Resumes from the blocks in `kept`, which an earlier run of the same job wrote, and removes from
  // that list any that cannot be recovered. `ring_bytes` is the target's ring buffer size if the
  // budget has room for it, and otherwise zero.
  Output(Target target, const WorkFolder& folder, Receipts& kept, size_t ring_bytes = 0);

  BlockSink& sink() { return cog_ ? static_cast<BlockSink&>(*cog_) : *writer_; }

  // Produces the folder's result, once every block is written. If that needs a copy, `progress` is
  // called with the fraction done. The copy may take `spare_bytes` more than the target asks for,
  // to keep the threads of the caller's arena busy. If `gpu` is given, it may do the encoding.
  void finish(const std::stop_token& stop, const std::function<void(double)>& progress,
              size_t spare_bytes = 0, std::optional<int> gpu = {});

  // Returns the byte range of the finished result whose checksum is known without reading it back.
  const CheckedRange& checked_range() const { return blocks_; }

 private:
  void prepare_staging(Receipts& kept) const;
  void copy_staging(const std::stop_token& stop, const std::function<void(double)>& progress,
                    size_t spare_bytes, std::optional<int> gpu) const;
  void copy(const std::filesystem::path& from, const std::stop_token& stop,
            const std::function<void(double)>& progress,
            const std::filesystem::path& codestream = {}) const;

  Target target_;
  const WorkFolder& folder_;
  std::unique_ptr<TiffWriter> writer_;
  std::optional<CogWriter> cog_;
  CheckedRange blocks_;
};

}  // namespace halotile
