#include "core/constant.h"

#if HALOTILE_HAS_CUDA
#include "core/cuda.h"
#endif

namespace halotile {

const float* Constant::on([[maybe_unused]] Queue queue) const {
#if HALOTILE_HAS_CUDA
  if (queue.on_gpu()) {
    const std::scoped_lock lock(copies_->mutex);
    std::shared_ptr<const float>& copy = copies_->on_gpus[queue.gpu];
    if (!copy) {
      const size_t bytes = copies_->host.size() * sizeof(float);
      const auto buffer = std::make_shared<GpuBuffer>(bytes);
      upload(buffer->data(), copies_->host.data(), bytes, queue);
      Event copied;
      copied.record(queue);
      copied.wait();
      copy = {buffer, reinterpret_cast<const float*>(buffer->data())};
    }
    return copy.get();
  }
#endif
  return copies_->host.data();
}

}  // namespace halotile
