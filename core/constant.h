// Floats that a kernel only reads, such as a matrix, on whichever device it runs.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "core/gpu.h"

namespace halotile {

class Constant {
 public:
  Constant() = default;
  explicit Constant(std::vector<float> values)
      : copies_(std::make_unique<Copies>(std::move(values))) {}

  // The first call for a GPU copies them there, and waits for that. Threads may call it at once.
  const float* on(Queue queue) const;

 private:
  struct Copies {
    explicit Copies(std::vector<float> values) : host(std::move(values)) {}

    std::vector<float> host;
    std::mutex mutex;
    std::map<int, std::shared_ptr<const float>> on_gpus;
  };

  std::unique_ptr<Copies> copies_;
};

}  // namespace halotile
