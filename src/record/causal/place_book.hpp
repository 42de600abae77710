#pragma once

#include <map>
#include <set>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "format/causal/board.hpp"
#include "format/name_index.hpp"
#include "record/causal/options.hpp"
#include "record/module_files.hpp"
#include "record/paths.hpp"

namespace wavelens::record {

// A function or a line that an experiment can speed up.
struct CodePlace {
  format::Module module;
  std::string function;
  std::string file;
  uint32_t line = 0;  // 0 for a whole function
  int64_t cpu_ns = 0;

  // That of its experiments' spans.
  std::string name() const;
};

// Works out which place each sampled frame belongs to, and remembers that from run to run.
class PlaceBook {
 public:
  explicit PlaceBook(const ScopeOptions& scope) : scope_(scope) {}

  // Takes a record of ring::Topic::kCausal. False if it makes no sense.
  bool take_question(const Path& stack, std::string_view bytes);
  // The time of the samples that wait for name_frames().
  int64_t unanswered_ns() const { return unanswered_ns_; }
  // Reads binaries, which can take long. `files` may be null.
  void name_frames(const ModuleFiles* files);

  // Adds the answers from that one on, and returns how many there now are.
  size_t publish(ring::PlaceTable& table, size_t first) const;

  ring::PlaceId end() const { return static_cast<ring::PlaceId>(places_.size()); }
  const CodePlace& operator[](ring::PlaceId id) const { return places_[id]; }
  void add_time(ring::PlaceId id, int64_t cpu_ns) { places_[id].cpu_ns += cpu_ns; }
  // Of those that have had any time.
  std::vector<ring::PlaceId> hottest_first() const;
  // In scope or not.
  std::set<std::string> functions_met() const;
  // Whether a frame was passed over only because it has no line.
  bool has_met_no_lines() const { return has_met_no_lines_; }

 private:
  struct Unnamed {
    format::Module module;
    std::vector<uint64_t> addresses;
  };
  struct Question {
    std::vector<ring::FrameKey> frames;
    ring::PlaceId outer_place;
    ring::PlaceId counted_place;
    int64_t cpu_ns;
  };

  void consider(const ring::FrameKey& key, const Frame& frame);
  void name_module(uint64_t space, const Unnamed& unnamed, const format::NameIndex& names);
  ring::PlaceId native_place(const format::Module& module, const format::NameIndex& names, uint64_t address);
  ring::PlaceId place_of(const format::Module& module, const format::NamedFrame& frame);
  void count(const Question& answered);
  void answer(const ring::FrameKey& key, ring::PlaceId place);
  ring::PlaceId answer_to(const ring::FrameKey& key) const;
  ring::PlaceId answer_to(const Question& question) const;

  const ScopeOptions& scope_;
  std::vector<CodePlace> places_{ring::kFirstPlace};
  // By module, function, file and line. It remembers those out of scope too, since patterns are slow.
  std::map<std::tuple<std::string, std::string, std::string, uint32_t>, ring::PlaceId> ids_;
  std::unordered_map<uint64_t, ring::PlaceId> answers_;  // by the hash of a frame
  std::vector<uint64_t> answered_;                       // those hashes, in order
  std::map<uint64_t, Unnamed> unnamed_;                  // by space
  std::unordered_map<uint64_t, Question> questions_;     // by a hash of their frames
  int64_t unanswered_ns_ = 0;
  bool has_met_no_lines_ = false;
};

}  // namespace wavelens::record
