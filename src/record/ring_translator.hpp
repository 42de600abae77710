#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "format/ring.hpp"
#include "format/ring_records.hpp"
#include "record/process_batch.hpp"
#include "record/recent_samples.hpp"

namespace wavelens::record {

class ProcessWatch;

// Reads one ring, keeps its state, and says what is in it in the recording's vocabulary.
class RingTranslator {
 public:
  RingTranslator(const ring::Reader& reader, ProcessBatch& out, ProcessWatch& watch)
      : reader_(reader), out_(out), watch_(watch) {}

  struct Name {
    std::string text;
    uint64_t version = 0;  // of its slot, from 1
  };

  // Fixes how far the next drain goes.
  void note_end() { end_ = reader_.end(); }
  // Returns the bytes that were waiting.
  size_t drain();

  // The ring's state at the record that is being read.
  const format::Track& thread() const { return thread_; }
  const Path& path() const { return stack_; }
  // Null if the slot has none.
  const Name* name(uint32_t slot) const {
    return slot < names_.size() && names_[slot].version != 0 ? &names_[slot] : nullptr;
  }
  ProcessWatch& watch() const { return watch_; }
  uint32_t thread_track();
  format::StackId current_stack();

 private:
  bool translate(ring::Kind kind, std::string_view bytes);
  template <class Record>
  bool take(std::string_view bytes);
  // Each returns false for a record that makes no sense.
  bool on(const ring::ThreadRecord& record, std::string_view rest);
  bool on(const ring::ModuleRecord& record, std::string_view path);
  bool on(const ring::NameRecord& record, std::string_view text);
  bool on(const ring::StackRecord& record, std::string_view frames);
  bool on(const ring::SampleRecord& record, std::string_view rest);
  bool on(const ring::LossRecord& record, std::string_view texts);
  bool on(const ring::TopicRecord& record, std::string_view bytes);
  bool on(const ring::PythonCodeRecord& record, std::string_view bytes);
  bool on(const ring::ThreadEndRecord& record, std::string_view rest);

  Frame frame_of(uint64_t word);
  void add_sample(const CpuSample& sample, const Path& path, bool is_guessed);

  ring::Reader reader_;
  uint64_t end_ = 0;
  ProcessBatch& out_;
  ProcessWatch& watch_;
  format::Track thread_;
  CachedId thread_id_;
  std::vector<Place*> slots_;
  std::vector<Name> names_;
  std::map<uint32_t, std::unique_ptr<PythonCode>> python_codes_;

  Path stack_;
  std::vector<format::StackId> nodes_;  // of as many of those frames as have been stored in the batch
  uint64_t nodes_batch_number_ = 0;
  RecentSamples recent_;  // typical ones only
};

}  // namespace wavelens::record
