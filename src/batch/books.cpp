#include "src/batch/books.h"

#include <fcntl.h>
#include <unistd.h>

#include <set>

#include "core/error.h"
#include "io/disk/anywhere.h"
#include "io/disk/names.h"
#include "src/batch/ledger.h"
#include "src/batch/report.h"

namespace halotile {

Books::Books(std::filesystem::path to, std::string suffix, const Options& options)
    : to_(std::move(to)), suffix_(std::move(suffix)) {
  if (!is_in_bucket(to_)) return;
  const std::string trial = options.dry_run ? fmt::format(" of trial {}", gettid()) : "";
  copy_.emplace(to_ / (Report::file_name(suffix_) + trial), options.scratch);
  copy_->keep(is_there(folder() / Ledger::file_name(suffix_)));
  fetch_ledgers();
}

void Books::fetch_ledgers() {
  const std::string own = Ledger::file_name(suffix_);
  std::set<std::string> names;
  if (exists_anywhere(to_ / own)) names.insert(own);
  // A listing that fails looks like one that is empty.
  std::optional<ObjectList> listed;
  for (int attempt = 0; attempt < 4 && !listed; ++attempt)
    listed = try_to_list(bucket_path(to_), {.prefix = std::string(Ledger::kPrefix)});
  for (const auto& [name, info] : listed.value_or(ObjectList{})) names.insert(name);

  for (const std::string& name : names) {
    const std::filesystem::path path = folder() / name;
    std::string lines = read_text_file(to_ / name);
    if (name == own && is_there(path)) lines += '\n' + read_text_file(path);
    File(path, O_WRONLY | O_CREAT | O_TRUNC, path).write(0, lines);
  }
}

void Books::upload() {
  if (!copy_) return;
  const double began = watch_.seconds();
  next_upload_ = began + 30;
  copy_->keep(true);
  for (const std::string& name : {Ledger::file_name(suffix_), Report::file_name(suffix_)}) {
    const std::filesystem::path snapshot = folder() / "snapshot";
    copy_to_disk(folder() / name, snapshot, snapshot);
    upload_object(snapshot, bucket_path(to_ / name));
  }
  next_upload_ += 20 * (watch_.seconds() - began);
}

void Books::upload_if_due() noexcept try {
  if (watch_.seconds() >= next_upload_) upload();
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the last upload reports it.
}

void Books::close() {
  if (copy_) copy_->keep(false);
}

}  // namespace halotile
