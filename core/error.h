// The exceptions that end a job early. Each message is one sentence that names the file or option,
// the cause and, if there is one, the remedy. Credentials are removed from every message, including
// text that came from a library.
#pragma once

#include <fmt/format.h>

#include <cerrno>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <system_error>
#include <utility>

#include "core/bucket_kinds.h"
#include "core/credentials.h"

namespace halotile {

class Error : public std::runtime_error {
 public:
  template <typename... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(with_bucket_urls(
            without_credentials(fmt::format(format, std::forward<Args>(args)...)))) {}
};

// The request is invalid, and would fail on any machine.
class UsageError : public Error {
 public:
  using Error::Error;
};

// The request is valid, but failed because of a file, a resource budget or a device.
class JobError : public Error {
 public:
  using Error::Error;
};

// A GPU failed, so the job may still succeed on the CPU.
class GpuError : public JobError {
 public:
  GpuError(std::string its_cause, std::string_view advice)
      : JobError("{}; {}", its_cause, advice), cause(std::move(its_cause)) {}

  // The message without its advice, which does not apply if the job continues on another device.
  std::string cause;
};

// The GPU works but ran out of memory, so smaller tiles may still fit.
class GpuMemoryError : public GpuError {
 public:
  using GpuError::GpuError;
};

// A call to the file system failed. `code` is its errno.
class PathError : public JobError {
 public:
  template <typename... Args>
  PathError(int its_errno, fmt::format_string<Args...> format, Args&&... args)
      : JobError(format, std::forward<Args>(args)...), code(its_errno) {}

  int code;
};

// An input's pixels cannot be read.
class DamageError : public JobError {
 public:
  using JobError::JobError;
};

// An input was rewritten while it was being read.
class ChangedInputError : public JobError {
 public:
  using JobError::JobError;
};

// Converting the input to float32, the working type, would lose significant digits.
class PrecisionError : public JobError {
 public:
  using JobError::JobError;
};

// The caller asked for the job to stop.
class Interrupted : public Error {
 public:
  using Error::Error;
  Interrupted() : Error("interrupted; nothing was written") {}
};

// Throws std::logic_error unless `holds` is true. A failure is a bug in halotile, never a user
// error.
inline void ensure(bool holds, const char* expectation) {
  if (!holds) throw std::logic_error(fmt::format("expected that {}", expectation));
}

inline void throw_if_stopped(const std::stop_token& stop) {
  if (stop.stop_requested()) throw Interrupted();
}

inline std::string describe_errno(int code) { return std::generic_category().message(code); }

// Throws a PathError that says "`name`: cannot be `action`: cause". `action` is a past participle,
// such as "written".
[[noreturn]] inline void throw_path_error(int code, const std::string& name, const char* action) {
  throw PathError(code, "{}: cannot be {}: {}", name, action, describe_errno(code));
}

// Returns whether an errno value means a full or failing disk. Libraries report such failures in
// their own words.
inline bool is_disk_failure(int code) {
  return code == ENOSPC || code == EDQUOT || code == EFBIG || code == EIO;
}

}  // namespace halotile
