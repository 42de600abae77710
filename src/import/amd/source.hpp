#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>

#include "import/amd/process_builder.hpp"

namespace wavelens::importers::amd {

// What one run of a profiler wrote for a process, or for several: a file, or files that share a prefix.
class Source {
 public:
  Source(Trace& trace, const Input& input);  // the first of its files
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  // Only if it may be one of several counter passes, and then first.
  void hold_dispatches();
  // Reads all that is left, and ends its processes.
  void finish();
  // As far as is known before it is read.
  virtual bool has_counters() const { return false; }

  const std::string& path() const { return path_; }  // a full one
  std::deque<ProcessBuilder>& processes() { return processes_; }

 protected:
  // Called once each, in this order. The second is not called if all its processes were dropped.
  virtual void read_dispatches() = 0;
  virtual void read_rest() = 0;
  // The first that they met and read on from.
  virtual std::optional<Damage> damage() const { return std::nullopt; }

  const Input& input() const { return input_; }
  Trace& trace() const { return trace_; }
  // Takes a name and a rank from the path, if it has none.
  ProcessBuilder& add_process(format::Process process);

 private:
  Trace& trace_;
  const Input& input_;
  std::string path_;
  std::deque<ProcessBuilder> processes_;
  bool may_be_pass_ = false;
};

using Sources = std::vector<std::unique_ptr<Source>>;

// Reads them all. Those that are counter passes of one program become one process, and the fact
// "import_note.NOTE" says so. Each format has its own, as a run may mix them.
void read_sources(Sources sources, std::string_view note, Trace& trace);

}  // namespace wavelens::importers::amd
