#include "record/causal/result_directory.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "binary/content_hash.hpp"
#include "binary/module_id.hpp"
#include "format/causal/names.hpp"
#include "format/chunk_file.hpp"
#include "format/directory.hpp"
#include "record/output_name.hpp"

namespace wavelens::record {
namespace {

namespace fact = format::causal::fact;

constexpr std::string_view kRunMark = "-run";

// Of a binary or a script. Empty if there is none.
std::string id_of_file(const std::string& path) {
  const Fd file = open_regular_file(path);
  if (!file) return "";
  const std::string id = binary::module_id(file.get());
  return !id.empty() ? id : fmt::format("{:016x}", binary::content_hash(file.get(), file_size(file.get())));
}

// 0 unless it is a stream of a causal run.
uint32_t run_of(const std::string& stream) {
  const size_t mark = base_name(stream).rfind(kRunMark);
  if (mark == std::string_view::npos) return 0;
  return static_cast<uint32_t>(std::strtoul(&base_name(stream)[mark + kRunMark.size()], nullptr, 10));
}

void count_tries(const format::Batch& batch, Tries& tries) {
  for (const format::SpanValue& row : batch.span_values) {
    if (batch.strings[row.name] == format::causal::value::kSpeedup)
      ++tries[batch.strings[batch.spans[row.span].name]][static_cast<uint32_t>(row.value)];
  }
}

}  // namespace

ResultDirectory::ResultDirectory(const RecordOptions& options, const std::string& program, std::string scope)
    : path_(expand_output_name(options.output, getpid(), time_stamp())),
      program_(program),
      program_id_(id_of_file(program)),
      scope_(std::move(scope)) {
  const Facts facts = options.may_replace || path_.empty() ? Facts() : read_earlier_runs();
  if (facts.contains(fact::kProgram)) {
    add_to_earlier_runs(facts);
  } else {
    earlier_runs_ = 0;
    path_ = new_directory_.emplace(path_, program, options.may_replace).path();
  }
}

ResultDirectory::Facts ResultDirectory::read_earlier_runs() {
  lock_ = Fd(open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (lock_ && flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw Error("another wavelens is recording into " + path_,
                "Wait for it to end, or choose another name with -o.");
  }
  Facts facts;
  for (const std::string& stream : format::stream_paths(path_)) {
    earlier_runs_ = std::max(earlier_runs_, run_of(stream));
    if (!base_name(stream).starts_with("recorder")) continue;
    format::ChunkReader reader(stream);
    while (const auto chunk = reader.next()) {
      const format::Batch batch = format::decode_batch(chunk->payload).value_or(format::Batch());
      for (const format::Fact& row : batch.facts) facts[row.key] = row.value;
      count_tries(batch, earlier_tries_);
    }
  }
  if (!facts.contains(fact::kProgram)) lock_ = Fd();
  return facts;
}

void ResultDirectory::add_to_earlier_runs(const Facts& facts) {
  if (facts.find(fact::kProgram)->second != program_id_)
    throw refusal(program_ + " is not the program that was measured there");
  for (const auto& [key, value] : facts) {
    if (key.starts_with(fact::kBinaryPrefix)) binaries_[key.substr(fact::kBinaryPrefix.size())] = value;
    if (key == fact::kScope && value != scope_)
      throw refusal(fmt::format("it was made with {}, and this command has {}", value, scope_));
  }
  if (const auto changed = changed_file()) throw refusal(*changed + " has changed since it was measured");
}

Error ResultDirectory::refusal(const std::string& difference) const {
  return {fmt::format("cannot add to {}: {}", path_, difference),
          "Choose another name with -o, or add --force to start it again."};
}

void ResultDirectory::keep() {
  if (new_directory_ && !std::exchange(is_kept_, true)) new_directory_->keep();
}

std::string ResultDirectory::stream_tag(uint32_t run) {
  return fmt::format("{}{}", kRunMark, run);
}

void ResultDirectory::remove_run(uint32_t run) const {
  for (const std::string& stream : format::stream_paths(path_)) {
    if (run_of(stream) == run) unlink(stream.c_str());
  }
}

std::optional<std::string> ResultDirectory::changed_file() const {
  const auto differs = [](const std::string& path, const std::string& id) {
    const std::string now = id_of_file(path);
    return !now.empty() && now != id;
  };
  if (differs(program_, program_id_)) return program_;
  for (const auto& [path, id] : binaries_) {
    if (differs(path, id)) return path;
  }
  return std::nullopt;
}

std::optional<Error> ResultDirectory::admit(const PlaceBook& places) {
  const std::vector<ring::PlaceId> hottest = places.hottest_first();
  if (hottest.empty()) return std::nullopt;
  Binaries met;
  for (const ring::PlaceId id : hottest) {
    const format::Module& module = places[id].module;
    if (has_admitted_ && binaries_.contains(module.path)) continue;
    const auto [entry, is_new] = met.try_emplace(module.path, module.id);
    if (is_new && module.kind == format::ModuleKind::kPython) entry->second = id_of_file(module.path);
  }
  if (!has_admitted_ && !binaries_.empty()) {
    if (std::optional<Error> objection = compare(met, places[hottest[0]].module.path)) return objection;
  }
  has_admitted_ = true;
  binaries_.merge(met);
  return std::nullopt;
}

// A shell or an interpreter may be the same and yet run something else, which shows only in the samples.
std::optional<Error> ResultDirectory::compare(const Binaries& met, const std::string& hottest) const {
  bool is_known = false;
  for (const auto& [path, id] : met) {
    bool has_namesake = false;
    bool has_twin = false;
    for (const auto& [old_path, old_id] : binaries_) {
      has_namesake |= base_name(old_path) == base_name(path) && !path.ends_with(".py");
      has_twin |= old_id == id;
    }
    if (has_namesake && !has_twin) return refusal(path + " is not the one that was measured there");
    is_known |= has_twin && (id != program_id_ || path == hottest);
  }
  if (is_known) return std::nullopt;
  return refusal(fmt::format("the command runs {}, which was not measured there", hottest));
}

std::vector<format::Fact> ResultDirectory::facts() const {
  std::vector<format::Fact> facts = {{std::string(fact::kProgram), program_id_},
                                     {std::string(fact::kScope), scope_}};
  for (const auto& [path, id] : binaries_) facts.push_back({std::string(fact::kBinaryPrefix) + path, id});
  return facts;
}

}  // namespace wavelens::record
