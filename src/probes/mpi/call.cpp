#include "probes/mpi/call.hpp"

#include <algorithm>
#include <utility>

#include "probes/mpi/tallies.hpp"

namespace wavelens::mpi {
namespace {

// The caller removes what it has pushed, so a function does not mind arguments beyond its own.
template <size_t... kIndexes>
int invoke(void* function, const Arguments& arguments, std::index_sequence<kIndexes...>) {
  return reinterpret_cast<int (*)(decltype(Word{kIndexes})...)>(function)(arguments[kIndexes]...);
}

}  // namespace

Word Call::scope() const {
  if (has(Parameter::kCommunicator)) return handle(Parameter::kCommunicator);
  if (word(Parameter::kClosed) != 0) return *pointer<Word>(Parameter::kClosed);
  return has(Parameter::kFile) ? word(Parameter::kFile) : handle_behind(Parameter::kFreed);
}

int64_t Call::count(Parameter parameter) const {
  if (!has(parameter)) return 1;
  return has_large_counts(number_) ? static_cast<int64_t>(word(parameter)) : integer(parameter);
}

int64_t Call::count_at(Parameter counts, size_t index) const {
  if (word(counts) == 0) return 0;
  return has_large_counts(number_) ? pointer<int64_t>(counts)[index] : pointer<int>(counts)[index];
}

int64_t Call::bytes_of(int64_t count, Word type) {
  int64_t bytes = 0;
  return count <= 0 || __builtin_mul_overflow(count, library.size_of(type), &bytes) ? 0 : bytes;
}

const void* Call::keep_status() {
  if (ignores(Parameter::kStatus)) {
    std::memset(status_, 0, sizeof status_);
    replace(Parameter::kStatus, status_);
  }
  return pointer(Parameter::kStatus);
}

int Call::run_unrecorded() const {
  constexpr size_t kInRegisters = 6;
  void* function = library.functions[number_];
  return shape_.count <= kInRegisters
             ? invoke(function, arguments_, std::make_index_sequence<kInRegisters>())
             : invoke(function, arguments_, std::make_index_sequence<kMostParameters>());
}

void Call::begin() {
  if (!output.host->is_measuring()) {
    flags_ = kInPause;
    site_ = nullptr;
  }
  body_.start = output.now();
}

int Call::run() {
  begin();
  const int result = run_unrecorded();
  end_ = output.now();
  return result;
}

int Call::run_blocking() {
  begin();
  write(Event::kEnter, body_.start, site_);
  has_entered_ = true;
  const int result = run_unrecorded();
  end_ = output.now();
  return result;
}

int Call::finish(int result) {
  if (!library.has_worked(result)) {
    flags_ |= kFailed;
  } else if (has(Parameter::kNewRequest)) {
    add({PartKind::kRequest, handle_behind(Parameter::kNewRequest)});
  }
  has_entered_ ? write(Event::kLeave, end_, nullptr) : write(Event::kWhole, end_, site_);
  return result;
}

int Call::finish_empty_poll(int result) const {
  if (site_ != nullptr) count_poll(number_, site_, body_.start, end_);
  return result;
}

void Call::write(Event event, uint64_t ticks, runtime::CallSite site) {
  flush_tallies(ticks);
  output.write(event, ticks, number_ | flags_, body_.words(std::exchange(part_count_, 0)), site);
}

void Call::write_more() {
  write(Event::kMoreParts, end_, nullptr);
}

}  // namespace wavelens::mpi
