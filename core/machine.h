// What the host allows this process, container limits included, and what the process has used.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>

namespace halotile {

// The limits of a process's control groups, version 1 or 2. A parent's limit binds its children.
struct ContainerLimits {
  std::optional<double> cores;
  std::optional<std::size_t> memory;
};

// `membership` is the process's list of groups, and `root` the place where groups are mounted.
ContainerLimits container_limits(const std::filesystem::path& membership = "/proc/self/cgroup",
                                 const std::filesystem::path& root = "/sys/fs/cgroup");

std::string cpu_model();
int usable_cores();
std::size_t usable_memory();

std::size_t resident_memory();
std::size_t peak_resident_memory();

}  // namespace halotile
