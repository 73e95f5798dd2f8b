#include "src/batch/ledger.h"

#include <fcntl.h>

#include <algorithm>
#include <fstream>

#include "core/error.h"
#include "io/disk/anywhere.h"
#include "io/disk/names.h"
#include "src/report/json.h"

namespace halotile {
namespace {

namespace fs = std::filesystem;

constexpr int kLedgerVersion = 1;

// Percent-encodes bytes as in a URL, because a file name may hold any bytes and JSON only Unicode.
std::string encoded(const std::string& bytes) {
  std::string text;
  for (const unsigned char c : bytes) {
    text += c < ' ' || c > '~' || c == '%' ? fmt::format("%{:02X}", c) : std::string(1, c);
  }
  return text;
}

std::string decoded(const std::string& text) {
  std::string bytes;
  for (size_t i = 0; i < text.size(); i += text[i] == '%' ? 3 : 1) {
    bytes +=
        text[i] == '%' ? static_cast<char>(std::stoi(text.substr(i + 1, 2), nullptr, 16)) : text[i];
  }
  return bytes;
}

Json json_of(const std::vector<Stamp>& stamps) {
  Json list = Json::array();
  for (const auto& [path, bytes, modified] : stamps)
    list.push_back({encoded(path), bytes, modified});
  return list;
}

std::vector<Stamp> stamps_in(const Json& list) {
  std::vector<Stamp> stamps;
  for (const Json& stamp : list) stamps.push_back({decoded(stamp.at(0)), stamp.at(1), stamp.at(2)});
  return stamps;
}

std::string line_of(const Ledger::Entry& entry) {
  const Json json = {{"version", kLedgerVersion},
                     {"files", json_of(entry.files)},
                     {"head", encoded(entry.head)},
                     {"sources", json_of(entry.sources)},
                     {"call", entry.call},
                     {"recipe", entry.recipe},
                     {"warnings", column_of(entry.warnings, &Warning::text)},
                     {"warning_codes", column_of(entry.warnings, &Warning::code)},
                     {"fingerprint", entry.identity.fingerprint},
                     {"contents", entry.identity.contents},
                     {"surroundings", entry.surroundings},
                     {"checksums", entry.checksums},
                     {"edited", entry.edited}};
  return as_line(json) + '\n';
}

// Parses one line of a ledger. Returns nothing for a malformed line, such as one cut short by a
// crash.
std::optional<Ledger::Entry> entry_in(const std::string& line, const fs::path& file) {
  try {
    const Json json = Json::parse(line);
    if (json.at("version").get<int>() > kLedgerVersion) {
      throw JobError("{}: a newer halotile wrote it; use that, or another --to", file.string());
    }
    Ledger::Entry entry{
        json.at("call"),
        stamps_in(json.at("sources")),
        stamps_in(json.at("files")),
        decoded(json.at("head")),
        json.at("recipe"),
        warnings_of(json.at("warnings"), json.value("warning_codes", std::vector<std::string>())),
        {json.value("fingerprint", ""), json.value("contents", "")},
        json.value("surroundings", ""),
        json.value("checksums", std::vector<std::uint32_t>()),
        json.value("edited", false)};
    if (entry.sources.empty() || entry.files.empty()) return std::nullopt;
    // Strip credentials, because these texts are written out again, including to the report.
    for (Warning& warning : entry.warnings) warning.text = without_credentials(warning.text);
    if (is_remote(entry.sources[0].path)) entry.sources[0].path = shown_name(entry.sources[0].path);
    return entry;
  } catch (const Json::exception&) {
    return std::nullopt;
  } catch (const std::logic_error&) {
    return std::nullopt;
  }
}

}  // namespace

Ledger::Ledger(fs::path folder, fs::path outputs)
    : folder_(std::move(folder)), outputs_(std::move(outputs)) {
  std::error_code missing;
  for (const fs::directory_entry& file : fs::directory_iterator(folder_, missing)) {
    const fs::path name = file.path().filename();
    if (name.native().starts_with(kPrefix) && name.extension() == ".jsonl") read(file.path());
  }
}

void Ledger::read(const fs::path& path) {
  const std::string file = path.filename();
  std::ifstream lines(path);
  for (std::string line; std::getline(lines, line); lines_read_[file] += lines.eof() ? 2 : 1) {
    std::optional<Entry> entry = entry_in(line, path);
    if (!entry) continue;
    const auto [place, is_new] = lines_.try_emplace(entry->files[0].path);
    if (is_new || is_as_entered(entry->files[0]) || !is_as_entered(place->second.entry.files[0])) {
      place->second = {std::move(*entry), file};
    }
  }
}

void Ledger::open_for_adding(const std::string& suffix) {
  const std::string name = file_name(suffix);
  const fs::path path = folder_ / name;
  const auto is_own = [&](const auto& line) { return line.second.file == name; };
  // Rewrite the file if it has incomplete or superseded lines.
  if (std::cmp_not_equal(std::ranges::count_if(lines_, is_own), lines_read_[name])) {
    const fs::path draft = path.string() + ".draft";
    const File file(draft, O_WRONLY | O_CREAT | O_TRUNC, path);
    for (const auto& line : lines_) {
      if (is_own(line)) file.write(file.size(), line_of(line.second.entry));
    }
    file.sync();
    rename_file(draft, path, path);
  }
  file_.emplace(path, O_WRONLY | O_CREAT, path);
}

const Ledger::Entry* Ledger::find(const std::string& name) const {
  const auto found = lines_.find(name);
  return found != lines_.end() ? &found->second.entry : nullptr;
}

bool Ledger::is_as_entered(const Stamp& file) const {
  const Stamp now = stamp_anywhere(outputs_ / file.path);
  return now.bytes == file.bytes && now.modified == file.modified;
}

void Ledger::add(const Entry& entry, bool durable) {
  const std::string line = line_of(entry);
  {
    const std::scoped_lock lock(mutex_);
    file_->append_whole(line);
  }
  if (durable) file_->sync();
}

}  // namespace halotile
