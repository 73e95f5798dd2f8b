#include "src/batch/report.h"

#include <fcntl.h>

#include "core/error.h"
#include "core/text.h"
#include "io/disk/anywhere.h"
#include "io/disk/work_folder.h"
#include "src/recipe/recipe_json.h"

namespace halotile {

const char* name_of(Outcome::Status status) {
  return std::array{"done", "skipped", "failed"}.at(static_cast<size_t>(status));
}

std::string suffix_of(const std::optional<BatchOptions::Shard>& shard) {
  return shard ? fmt::format("-{}-of-{}", shard->index, shard->count) : "";
}

void merge_reports(const std::filesystem::path& to, int64_t count) {
  const std::shared_ptr<BucketAccess> buckets = BucketAccess::shared();
  const std::string whole = to / Report::file_name("");
  const auto part = [&](int64_t index) {
    return to / Report::file_name(suffix_of({{index, count}}));
  };
  WorkFolder folder(whole);
  folder.clear_result();
  const File file(folder.result(), O_WRONLY | O_CREAT, whole);
  for (int64_t index = 1; index <= count; ++index) file.append_whole(read_text_file(part(index)));
  folder.commit(true, {}, [] {});
  for (int64_t index = 1; index <= count; ++index) remove_anywhere(part(index));
}

Report::Report(const std::filesystem::path& path)
    : file_(path, O_WRONLY | O_CREAT | O_NOFOLLOW, path) {
  if (!file_.try_lock()) {
    throw JobError("{}: another batch is writing it; give each its own --to or --shard",
                   path.string());
  }
  file_.resize(0);
}

// Once released, a field must keep its name and its meaning.
void Report::add(const Outcome& outcome) const {
  const auto text_or_null = [](const std::string& text) {
    return text.empty() ? Json() : Json(as_utf8(text));
  };
  Json warnings = Json::array();
  for (const Warning& warning : outcome.warnings) warnings.push_back(as_utf8(warning.text));
  const Json line = {{"version", 1},
                     {"input", as_utf8(outcome.input)},
                     {"output", as_utf8(outcome.output)},
                     {"status", name_of(outcome.status)},
                     {"copied", outcome.copied},
                     {"error", text_or_null(outcome.error)},
                     {"warnings", warnings},
                     {"warning_codes", column_of(outcome.warnings, &Warning::code)},
                     {"seconds", std::round(outcome.seconds * 1e4) / 1e4},
                     {"device", text_or_null(outcome.device)},
                     {"recipe", text_or_null(outcome.recipe.resolved())},
                     {"steps", steps_of(outcome.recipe)}};
  file_.append_whole(as_line(line) + '\n');
}

}  // namespace halotile
