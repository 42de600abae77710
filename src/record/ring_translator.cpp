#include "record/ring_translator.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "format/metrics.hpp"
#include "format/mode_facts.hpp"
#include "record/losses.hpp"
#include "record/outside/process_watch.hpp"

namespace wavelens::record {
namespace {

constexpr int64_t kMostCredibleClock = int64_t{1} << 56;  // of a CPU clock

bool is_credible(const ring::ThreadClocks& clocks) {
  return std::min({clocks.cpu_ns, clocks.runnable_ns, clocks.waits}) >= 0 &&
         std::max({clocks.cpu_ns, clocks.runnable_ns, clocks.waits}) <= kMostCredibleClock;
}

// In the order of the enumeration in ring_records.hpp.
constexpr std::string_view kLabels[] = {format::kIncompleteStack, "[exec and loading]",
                                        format::label::kTooShort, "[sampling signal blocked]"};
static_assert(std::size(kLabels) == static_cast<size_t>(ring::Label::kCount));

bool has_label(const Path& path, size_t depth, ring::Label label) {
  return depth < path.size() && path[depth].is_label(kLabels[static_cast<size_t>(label)]);
}

}  // namespace

size_t RingTranslator::drain() {
  const ring::Reader::Drained drained =
      reader_.drain_to(end_, [&](uint32_t kind, const uint8_t* body, size_t size) {
        return translate(static_cast<ring::Kind>(kind), {reinterpret_cast<const char*>(body), size});
      });
  if (drained.was_damaged) out_.builder.add_loss(losses::damaged_ring());
  return drained.bytes;
}

bool RingTranslator::translate(ring::Kind kind, std::string_view bytes) {
  switch (kind) {
    case ring::Kind::kThread:
      return take<ring::ThreadRecord>(bytes);
    case ring::Kind::kModule:
      return take<ring::ModuleRecord>(bytes);
    case ring::Kind::kName:
      return take<ring::NameRecord>(bytes);
    case ring::Kind::kStack:
      return take<ring::StackRecord>(bytes);
    case ring::Kind::kSample:
      return take<ring::SampleRecord>(bytes);
    case ring::Kind::kLoss:
      return take<ring::LossRecord>(bytes);
    case ring::Kind::kTopic:
      return take<ring::TopicRecord>(bytes);
    case ring::Kind::kPythonCode:
      return take<ring::PythonCodeRecord>(bytes);
    case ring::Kind::kThreadEnd:
      return take<ring::ThreadEndRecord>(bytes);
  }
  return false;
}

template <class Record>
bool RingTranslator::take(std::string_view bytes) {
  Record record{};
  return take_value(bytes, record) && on(record, bytes);
}

bool RingTranslator::on(const ring::ThreadRecord& record, std::string_view) {
  if (!is_credible(record.start)) return false;
  if (record.is_new != 0) {  // a tid, and a ring, may be used again
    thread_.key = ++out_.thread_count;
    recent_ = {};
    out_.declare_time(format::fact::kMeasured, format::metric::kFaultTime);
  }
  thread_.tid = record.tid;
  thread_.name.assign(record.name, strnlen(record.name, sizeof record.name));
  thread_id_ = {};
  thread_track();
  if (out_.run.options.trace.is_on()) out_.threads[thread_.tid] = {thread_};
  if (record.is_new != 0) watch_.on_thread_start(thread_, record.start);
  if (record.is_new == 0) watch_.on_thread_name(thread_);
  return true;
}

bool RingTranslator::on(const ring::ModuleRecord& record, std::string_view path) {
  if (record.slot == ring::kGeneratedCodeSlot || record.slot >= ring::kPythonSlot) return false;
  if (record.build_id_size > sizeof record.build_id) return false;
  if (slots_.size() <= record.slot) slots_.resize(record.slot + 1);
  slots_[record.slot] = out_.paths.module(out_.run.files.resolve(out_.identity.pid, record, path));
  return true;
}

bool RingTranslator::on(const ring::NameRecord& record, std::string_view text) {
  if (record.slot >= ring::kNameSlots) return false;
  names_.resize(ring::kNameSlots);
  names_[record.slot] = {std::string(text), names_[record.slot].version + 1};
  return true;
}

bool RingTranslator::on(const ring::StackRecord& record, std::string_view frames) {
  if (record.kept > stack_.size()) return false;
  stack_.resize(record.kept);
  if (nodes_.size() > record.kept) nodes_.resize(record.kept);
  for (uint64_t word = 0; take_value(frames, word);) {
    const Frame frame = frame_of(word);
    if (frame.place == nullptr) return false;
    stack_.push_back(frame);
  }
  return true;
}

bool RingTranslator::on(const ring::SampleRecord& record, std::string_view) {
  if (record.cpu_ns < 0 || record.cpu_ns > kMostCredibleClock) return false;
  const auto has = [&](ring::SampleRecord::Flags flag) { return (record.flags & flag) != 0; };
  const bool includes_old_image = has(ring::SampleRecord::kIncludesOldImage);
  const int64_t cpu_ns = record.cpu_ns - (includes_old_image ? out_.inherited_cpu_ns : 0);
  if (cpu_ns <= 0) return true;
  if (has(ring::SampleRecord::kLikeTheLast) && !recent_.is_empty()) {
    const SampledPath& heir = recent_.heir_of(cpu_ns);
    add_sample({record.ticks, cpu_ns}, heir.path, heir.is_guessed);
    return true;
  }
  const bool is_guessed = has(ring::SampleRecord::kGuessed);
  add_sample({record.ticks, cpu_ns, has(ring::SampleRecord::kInFault)}, stack_, is_guessed);
  if (!includes_old_image && (!has(ring::SampleRecord::kUntypical) || recent_.is_empty()))
    recent_.add(stack_, is_guessed, cpu_ns);
  return true;
}

void RingTranslator::add_sample(const CpuSample& sample, const Path& path, bool is_guessed) {
  static const format::Metric kCpuTime{std::string(format::kCpuTime), "ns", "sum"};
  static const format::Metric kFaultTime{std::string(format::metric::kFaultTime), "ns", "sum"};
  constexpr int64_t kLongestShortThread = 30 * kMillisecond;
  const auto [ticks, cpu_ns, is_fault] = sample;
  format::BatchBuilder& builder = out_.builder;
  if (out_.placer == nullptr || !out_.placer->take_cpu_sample(*this, sample, path)) {
    const format::StackId stack = &path == &stack_ ? current_stack() : out_.paths.store(path);
    builder.batch().samples.push_back({thread_track(), builder.metric(kCpuTime), ticks, cpu_ns, stack});
    if (is_fault)
      builder.batch().samples.push_back({thread_track(), builder.metric(kFaultTime), ticks, cpu_ns, stack});
  }
  out_.cpu_ns += cpu_ns;
  watch_.on_cpu_sample(thread_.key, ticks, path);
  if (has_label(path, 0, ring::Label::kIncompleteStack)) builder.add_loss(losses::cut_stack(cpu_ns));
  if (has_label(path, 0, ring::Label::kSignalBlocked)) builder.add_loss(losses::blocked_signal(cpu_ns));
  if (cpu_ns > kLongestShortThread && has_label(path, path.size() - 1, ring::Label::kTooShort)) {
    builder.add_loss(losses::missed_thread(cpu_ns));
  }
  if (is_guessed) builder.add_loss(losses::guessed_stack(cpu_ns));
}

bool RingTranslator::on(const ring::LossRecord& record, std::string_view texts) {
  const std::vector<std::string_view> parts = split(texts, '\0');
  if (parts.size() < 3) return false;
  out_.builder.add_loss({std::string(parts[0]), std::string(parts[1]), std::string(parts[2]), record.count});
  return true;
}

bool RingTranslator::on(const ring::TopicRecord& record, std::string_view bytes) {
  const auto topic = static_cast<size_t>(record.topic);
  if (topic >= out_.topics.size() || !out_.run.topics[topic]) return false;
  if (!out_.topics[topic]) out_.topics[topic] = out_.run.topics[topic](out_);
  return out_.topics[topic]->on_record(*this, bytes);
}

bool RingTranslator::on(const ring::PythonCodeRecord& record, std::string_view bytes) {
  if (record.slot >= ring::kPythonCodeSlots) return false;
  return (python_codes_[record.slot] = out_.python.read(out_.identity.pid, record, bytes)) != nullptr;
}

bool RingTranslator::on(const ring::ThreadEndRecord& record, std::string_view) {
  if (!is_credible(record.clocks)) return false;
  if (out_.run.options.trace.is_on()) out_.threads[thread_.tid] = {thread_, record.clocks.ticks};
  watch_.on_thread_end(thread_.key, record.clocks);
  if (out_.placer != nullptr) out_.placer->end_thread(*this, record.clocks.ticks);
  return true;
}

// It has no place if the word makes no sense.
Frame RingTranslator::frame_of(uint64_t word) {
  const auto slot = static_cast<unsigned>(word >> ring::kSlotShift);
  const uint64_t address = word & ring::kAddressMask;
  if (slot == ring::kLabelSlot)
    return address < std::size(kLabels) ? out_.paths.label(kLabels[address]) : Frame{};
  if (slot == ring::kPythonSlot) {
    const auto code = python_codes_.find(static_cast<uint32_t>(address >> 32));
    return code == python_codes_.end() || !code->second
               ? Frame{}
               : code->second->frame_at(static_cast<uint32_t>(address));
  }
  if (slot == ring::kGeneratedCodeSlot) return {out_.generated_code(), address};
  return {slot < slots_.size() ? slots_[slot] : nullptr, address};
}

uint32_t RingTranslator::thread_track() {
  return thread_id_.get(out_.builder, [&] { return out_.builder.track(thread_); });
}

format::StackId RingTranslator::current_stack() {
  if (out_.placer != nullptr && out_.placer->has_been_in_team(*this))
    return out_.paths.store(out_.placer->place(*this, stack_));
  if (nodes_batch_number_ != out_.builder.number()) nodes_.clear();
  nodes_batch_number_ = out_.builder.number();
  format::StackId node = nodes_.empty() ? 0 : nodes_.back();
  while (nodes_.size() < stack_.size())
    node = nodes_.emplace_back(out_.paths.store(node, stack_[nodes_.size()]));
  return node;
}

}  // namespace wavelens::record
