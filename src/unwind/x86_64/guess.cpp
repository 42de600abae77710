// Getting past code that has no unwind entry or a wrong one: generated code, and hand-written assembly.
// A guessed caller is believed only if the tables make sense of the stack from there on.

#include "unwind/unwinder.hpp"

namespace wavelens::unwind {
namespace {

constexpr size_t kWord = sizeof(uint64_t);
constexpr size_t kScannedWords = 4096;

bool could_be_code(uint64_t word, uint64_t sp) {
  constexpr uint64_t kLowest = 0x10000;
  constexpr uint64_t kHighest = uint64_t{1} << 47;
  constexpr uint64_t kNearStack = 0x4000;
  return word >= kLowest && word < kHighest && word - sp + kNearStack > 2 * kNearStack;
}

}  // namespace

bool Unwinder::guess_caller(Stop& stop) {
  if (cursor_.fp == 0 && recover_frame_pointer(stop)) return true;
  // Code generators keep frame pointers, except in a leaf. Assembly often leaves its caller's in place, and
  // following that would skip the caller.
  if (code_.find(cursor_.instruction()) == nullptr) {
    if (cursor_.was_interrupted && try_stack_words(1, true, stop)) return true;
    if (try_frame_pointer(stop)) return true;
  }
  has_guessed_ = true;
  return try_stack_words(kScannedWords, true, stop) || try_frame_pointer(stop) ||
         try_stack_words(kScannedWords, false, stop);
}

bool Unwinder::try_frame_pointer(Stop& stop) {
  constexpr uint64_t kLargestFrame = 1U << 20;
  const uint64_t fp = cursor_.fp;
  if (fp - cursor_.sp > kLargestFrame || fp % kWord != 0) return false;
  Cursor caller{0, fp + 2 * kWord, 0, false};
  if (!memory_.read_word(fp, caller.fp) || !read_return_address(fp + kWord, caller.pc)) return false;
  if (!could_be_code(caller.pc, caller.sp)) return false;
  // An interpreter may push a return address itself, so there a chain that goes on is evidence enough.
  const bool chain_goes_on = caller.fp - caller.sp < kLargestFrame && code_.find(caller.pc) == nullptr;
  return (chain_goes_on || arch::call_before(memory_, caller.pc).found) && try_caller(caller, stop);
}

// A frame also holds stale return addresses of earlier calls. Being strict rejects those whose call plainly
// went to another function, at the price of missing a true one that was followed by a tail call.
bool Unwinder::try_stack_words(size_t count, bool is_strict, Stop& stop) {
  const uint64_t end = cursor_.sp + count * kWord;
  uint64_t word = 0;
  for (uint64_t at = cursor_.sp; at < end && wrong_guesses_left_ > 0 && read_return_address(at, word);
       at += kWord) {
    if (could_return_to(word, at, is_strict) && try_caller({word, at + kWord, cursor_.fp, false}, stop))
      return true;
  }
  return false;
}

bool Unwinder::could_return_to(uint64_t word, uint64_t at, bool is_strict) {
  if (!could_be_code(word, at)) return false;
  const arch::Call call = arch::call_before(memory_, word);
  if (!call.found || code_.find(word - 1) == nullptr) return false;
  return !is_strict || call.target == 0 || could_have_called(call.target);
}

bool Unwinder::could_have_called(uint64_t target) {
  return function_start(target) == function_start(cursor_.instruction()) ||
         arch::is_jump_stub(memory_, target);
}

// The word need not be one.
bool Unwinder::read_return_address(uint64_t at, uint64_t& pc) {
  if (!memory_.read_word(at, pc)) return false;
  bool was_interrupted = false;
  code_.leave_detour(pc, at, was_interrupted);
  return true;
}

bool Unwinder::could_be_return_address(uint64_t address) {
  return arch::call_before(memory_, address).found;
}

}  // namespace wavelens::unwind
