// Calls that start, complete, cancel or free requests.

#include <algorithm>
#include <cstdlib>

#include "probes/mpi/roles.hpp"

namespace wavelens::mpi {
namespace {

using enum Parameter;

size_t request_count(const Call& call) {
  if (call.word(kRequests) == 0) return 0;
  return call.has(kRequestCount) ? std::max(call.integer(kRequestCount), 0) : 1;
}

// Completing a request destroys its handle, so the handles are copied first.
class Completion {
 public:
  // `memory` has room for a handle and a status of each request.
  Completion(Call& call, size_t count, Word* memory) : call_(call), count_(count), handles_(memory) {
    if (count != 0) std::memcpy(memory, call.pointer(kRequests), count * library.abi.handle_bytes);
    if (call.has(kStatuses) && call.ignores(kStatuses)) call.replace(kStatuses, memory + count);
    statuses_ = call.has(kStatuses) ? call.pointer(kStatuses) : call.keep_status();
  }

  int run() {
    const bool is_poll = call_.role() == Role::kTest;
    const int result = is_poll ? call_.run() : call_.run_blocking();
    if (result == kSuccess) {
      for_each_reported([&](size_t request, size_t status) { add(request, status); });
      if (is_poll && !has_added_) return call_.finish_empty_poll(result);
    } else {
      add_destroyed();
    }
    return call_.finish(result);
  }

 private:
  // Calls visit(request, status) with the indexes of each that the call says is complete.
  template <class Visit>
  void for_each_reported(Visit visit) const {
    if (count_ == 0 || (call_.has(kFlag) && *call_.pointer<int>(kFlag) == 0)) return;
    if (call_.has(kIndex)) {
      visit(*call_.pointer<int>(kIndex), 0);
    } else if (call_.has(kDoneCount)) {
      const int done = std::min(*call_.pointer<int>(kDoneCount), static_cast<int>(count_));
      for (int i = 0; i < done; ++i) visit(call_.pointer<int>(kIndexes)[i], i);
    } else {
      for (size_t i = 0; i < count_; ++i) visit(i, i);
    }
  }

  // After an error, only a handle that is gone shows that its request has ended.
  void add_destroyed() {
    const auto is_gone = [&](size_t i) {
      return i < count_ &&
             library.abi.handle_at(call_.pointer(kRequests), i) != library.abi.handle_at(handles_, i);
    };
    bool is_any_gone = false;
    for (size_t i = 0; i < count_; ++i) {
      is_any_gone |= is_gone(i);
      if (is_gone(i) && !call_.has(kDoneCount)) add(i, call_.has(kStatuses) ? i : 0);
    }
    if (!is_any_gone || !call_.has(kDoneCount)) return;
    for_each_reported([&](size_t request, size_t status) {
      if (is_gone(request)) add(request, status);
    });
  }

  void add(size_t request, size_t status_index) {
    if (request >= count_) return;  // MPI_UNDEFINED
    const Word handle = library.abi.handle_at(handles_, request);
    if (handle == library.abi.predefined.no_request) return;
    const Status status = library.abi.status_at(statuses_, status_index);
    call_.add_status(status.is_cancelled ? PartKind::kDoneIfNotCancelled : PartKind::kDone, handle, status);
    has_added_ = true;
  }

  Call& call_;
  size_t count_;
  const void* handles_;
  const void* statuses_;
  bool has_added_ = false;
};

}  // namespace

int on_requests(Call& call, PartKind what) {
  const size_t count = request_count(call);
  // Freeing a request destroys its handle.
  const Word first = count == 0 ? 0 : call.handle_behind(kRequests);
  const int result = call.run();
  for (size_t i = 0; i < count && result == kSuccess; ++i)
    call.add({what, i == 0 ? first : library.abi.handle_at(call.pointer(kRequests), i)});
  return call.finish(result);
}

int on_completion(Call& call) {
  constexpr size_t kWordsForEach = 1 + kMostStatusBytes / sizeof(Word);
  constexpr size_t kMostOnStack = 32;
  const size_t count = request_count(call);
  if (count <= kMostOnStack) {
    Word memory[kMostOnStack * kWordsForEach];
    return Completion(call, count, memory).run();
  }
  auto* memory = static_cast<Word*>(std::malloc(count * kWordsForEach * sizeof(Word)));
  if (memory == nullptr) {
    output.report("the ends of some MPI messages were not recorded, because the program was out of memory",
                  "Give the program more memory.");
    return call.finish(call.run());
  }
  const int result = Completion(call, count, memory).run();
  std::free(memory);
  return result;
}

int on_ask(Call& call) {
  call.add({PartKind::kAbout, call.scope()});
  const int result = call.run();
  return result == kSuccess && *call.pointer<int>(kFlag) == 0 ? call.finish_empty_poll(result)
                                                              : call.finish(result);
}

}  // namespace wavelens::mpi
