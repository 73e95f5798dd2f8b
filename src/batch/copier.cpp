#include "src/batch/copier.h"

#include <fcntl.h>

#include <algorithm>

#include "core/error.h"
#include "io/disk/anywhere.h"
#include "io/disk/names.h"
#include "io/disk/work_folder.h"
#include "io/formats/file_kinds.h"
#include "io/formats/format.h"
#include "io/products/product_names.h"
#include "src/batch/existing_output.h"

namespace halotile {
namespace {

// Returns the file, followed by its sidecars if it is an image.
std::vector<std::string> with_sidecars(const std::filesystem::path& file) {
  std::vector<std::string> files = {file};
  if (!has_image_extension(file) && driver_by_header(file).empty()) return files;
  try {
    // GDAL also lists metadata that the whole product shares.
    for (const std::filesystem::path other : open_input(file, {}).files) {
      const std::string name = other.filename();
      if (name != file.filename() && name.starts_with(file.stem().native() + '.') &&
          (is_sidecar(other) || other.extension() == ".hdr"))
        files.push_back(std::filesystem::path(file).replace_filename(name));
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a copy need not be readable.
  }
  for (const char* suffix : {".vat.dbf", ".vat.cpg"}) {
    const std::string table = file.native() + suffix;
    if (std::ranges::count(files, table) == 0 && exists_anywhere(table)) files.push_back(table);
  }
  return files;
}

bool has_same_bytes(const Ledger::Entry& made, const std::filesystem::path& to) {
  for (size_t i = 0; i < made.files.size(); ++i) {
    const std::string path = to / made.files[i].path;
    if (stamp_anywhere(path).bytes != made.files[i].bytes ||
        checksum_anywhere(path) != made.checksums[i])
      return false;
  }
  return true;
}

}  // namespace

bool holds_flags(const Item& item, const Input& input) {
  const bool is_plain_file =
      (is_in_archive(item.input) || file_on_disk(item.input) == item.input) &&
      !format_of(input.driver).reading.refers_to_sources && !input.array;
  return is_plain_file && (input.is_class_map ||
                           (input.description.georeferenced() && names_auxiliary_band(input.path)));
}

Outcome::Status Copier::copy(const CopyOrder& order) const {
  using Kind = ExistingOutput::Kind;
  const std::string output = to / order.name;
  const Ledger::Entry* earlier = ledger.find(order.name);
  if (order.trusts_ledger && earlier != nullptr &&
      is_current(ledger, *earlier, order.input, order.call, surroundings))
    return Outcome::Status::skipped;

  const std::vector<std::string> files = with_sidecars(order.input);
  std::vector<FileVersion> versions(files.size());
  std::ranges::transform(files, versions.begin(), FileVersion::of);
  Ledger::Entry entry = entry_for(order.call, order.input, versions, surroundings);
  const ExistingOutput existing = inspect_copy(ledger, order.name, output, entry, options.stop);
  if (existing.kind == Kind::finished && order.trusts_ledger && existing.edited)
    return Outcome::Status::skipped;
  if (options.dry_run) {
    return existing.kind == Kind::finished && order.trusts_ledger ? Outcome::Status::skipped
                                                                  : Outcome::Status::done;
  }

  make_folders(folder_of(output));
  WorkFolder folder(output, options.scratch);
  folder.clear_result();
  if (order.text) {
    File(folder.result(), O_WRONLY | O_CREAT, output).write(0, order.text());
  } else {
    copy_to_disk(order.input, folder.result(), output);
  }
  for (const std::filesystem::path sidecar : std::span(files).subspan(1))
    copy_to_disk(sidecar, folder.result().replace_filename(sidecar.filename()), output);
  check_unchanged(versions);
  throw_if_stopped(options.stop);
  describe_new_files(entry, order.name, folder.result(), {});

  const bool is_there_already = existing.kind != Kind::vacant && has_same_bytes(entry, to);
  if (!is_there_already) {
    if (existing.kind == Kind::foreign && !options.output.overwrite)
      throw_foreign(output, existing);
    folder.commit(existing.kind != Kind::vacant || options.output.overwrite, files,
                  [&] { ledger.add(entry, false); });
  }
  if (is_there_already || is_in_bucket(output)) {
    restamp(entry, to);
    ledger.add(entry, false);
  }
  return is_there_already ? Outcome::Status::skipped : Outcome::Status::done;
}

}  // namespace halotile
