#pragma once

#include <array>

#include "probes/mpi/library.hpp"
#include "probes/mpi/output.hpp"

namespace wavelens::mpi {

constexpr size_t kMostParameters = 13;

// One more than any function has, and that last is 0: it is the value of every absent parameter.
using Arguments = std::array<Word, kMostParameters + 1>;

// A row of the table, in the form that a call needs.
struct alignas(64) Shape {
  constexpr Shape() = default;
  constexpr explicit Shape(const Function& function)
      : count(static_cast<uint8_t>(function.signature.size())), role(function.role) {
    for (uint8_t& place : places) place = kMostParameters;
    for (uint8_t i = 0; i < count; ++i) {
      if (function.signature[i] != '.') places[function.signature[i] - 'A'] = i;
    }
  }

  size_t place_of(Parameter parameter) const { return places[static_cast<char>(parameter) - 'A']; }

  uint8_t places['z' - 'A' + 1] = {};
  uint8_t count = 0;
  Role role = Role::kPlain;
};

// One call of the program's: its arguments, and the record that is made of it. It has no destructor, since an
// error handler may throw or jump out of the call.
class Call {
 public:
  Call(uint32_t number, const Shape& shape, Arguments& arguments, runtime::CallSite site)
      : number_(number), shape_(shape), arguments_(arguments), site_(site) {}

  const Function& function() const { return function_of(number_); }
  Role role() const { return shape_.role; }

  bool has(Parameter parameter) const { return shape_.place_of(parameter) != kMostParameters; }
  Word word(Parameter parameter) const { return arguments_[shape_.place_of(parameter)]; }
  int integer(Parameter parameter) const { return static_cast<int>(word(parameter)); }
  Word handle(Parameter parameter) const { return library.abi.handle(word(parameter)); }
  template <class Value = void>
  const Value* pointer(Parameter parameter) const {
    return reinterpret_cast<const Value*>(word(parameter));
  }
  // 0 if it points nowhere.
  Word handle_behind(Parameter parameter) const {
    return word(parameter) == 0 ? 0 : library.abi.handle_at(pointer(parameter));
  }

  // Whichever communicator, window or file it concerns, or 0.
  Word scope() const;
  int32_t peer(Parameter parameter) const { return has(parameter) ? rank_of(integer(parameter)) : kNoRank; }
  int32_t tag(Parameter parameter) const { return has(parameter) ? integer(parameter) : kAnyTag; }
  // One with no count moves one element.
  int64_t count(Parameter parameter) const;
  int64_t count_at(Parameter counts, size_t index) const;
  int64_t bytes(Parameter its_count, Parameter type) const {
    return bytes_of(count(its_count), handle(type));
  }
  static int64_t bytes_of(int64_t count, Word type);
  static int32_t rank_of(int rank) {
    return rank >= 0 ? rank : rank == library.abi.any_source ? kAnyRank : kNoRank;
  }

  bool ignores(Parameter status) const { return word(status) == library.abi.ignored_status; }
  // Makes sure that the call fills in a status, and returns where.
  const void* keep_status();
  void replace(Parameter parameter, void* value) {
    arguments_[shape_.place_of(parameter)] = reinterpret_cast<Word>(value);
  }

  void add(const Part& part) {
    if (part_count_ == kMostParts) write_more();
    body_.parts[part_count_++] = part;
  }
  void add_status(PartKind kind, Word its_handle, const Status& status) {
    add({kind, its_handle, rank_of(status.source), status.tag, status.bytes});
  }

  // Each calls the library. The second first writes the parts so far, in case that never returns.
  int run();
  int run_blocking();
  int run_unrecorded() const;
  // After run() or run_blocking(), one of these ends the call. They return `result`.
  int finish(int result);
  int finish_empty_poll(int result) const;

 private:
  static constexpr size_t kMostParts = 32;

  void begin();
  void write(Event event, uint64_t ticks, runtime::CallSite site);
  void write_more();

  uint32_t number_;
  uint32_t flags_ = 0;
  const Shape& shape_;
  Arguments& arguments_;
  runtime::CallSite site_;
  bool has_entered_ = false;
  uint64_t end_ = 0;
  size_t part_count_ = 0;
  alignas(8) char status_[kMostStatusBytes];
  Body<kMostParts> body_;
};

}  // namespace wavelens::mpi
