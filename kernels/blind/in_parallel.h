#pragma once

#include <cstddef>
#include <functional>

namespace halotile {

// Calls work(index, scratch) for each index below `count`, in any order and on any threads.
using InParallel =
    std::function<void(size_t count, const std::function<void(size_t, std::byte*)>& work)>;

}  // namespace halotile
