// An output in the making. It appears under its name only when commit() returns.
#pragma once

#include <functional>
#include <memory>
#include <stop_token>

#include "io/target.h"
#include "io/tiff_writer.h"
#include "io/work_folder.h"

namespace halotile {

class Output {
 public:
  explicit Output(Target target);

  BlockSink& sink() { return *writer_; }

  // Once every block is written. If GDAL has to copy, `progress` hears the share that is done.
  void commit(const std::stop_token& stop, const std::function<void(double)>& progress);

 private:
  void copy(const CreationOptions& options, const std::stop_token& stop,
            const std::function<void(double)>& progress) const;
  void add_photo_tags() const;

  Target target_;
  WorkFolder folder_;
  std::unique_ptr<TiffWriter> writer_;
};

}  // namespace halotile
