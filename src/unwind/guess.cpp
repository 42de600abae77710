// Getting past code that has no unwind entry or a wrong one: generated code, and hand-written assembly.
// A guessed caller is believed only if the tables make sense of the stack from there on.

#include <algorithm>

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

// Of a blocked thread the kernel tells only the pc and sp. The first frame that depends on its frame pointer
// is searched for the return address, below which is the caller's. Starting past the locals that the
// function's first instructions make room for keeps clear of stale ones, and is usually right at once.
bool Unwinder::recover_frame_pointer(Stop& stop) {
  constexpr uint64_t kLargestSearch = 1U << 20;
  const uint64_t pc = cursor_.instruction();
  const Module* module = code_.find(pc);
  Row row;
  if (module == nullptr || !find_row(module->table, pc, row)) return false;
  const Rule rule = cache_.find(pc + module->key_offset);
  if (rule.kind != Rule::kFromFp || rule.fp_offset == 0) return false;

  int64_t saved_bytes = 0;
  for (const RegisterRule& saved : row.registers) {
    if (saved.how == How::kAtOffset) saved_bytes = std::max<int64_t>(saved_bytes, -saved.value);
  }
  const uint64_t function = function_start(pc);
  const uint64_t locals = arch::locals_made_at(memory_, function);
  const uint64_t lowest = cursor_.sp + locals + saved_bytes;
  uint64_t word = 0;
  for (uint64_t cfa = lowest; cfa - lowest < kLargestSearch && wrong_guesses_left_ > 0; cfa += kWord) {
    const uint64_t at = cfa + arch::kReturnAddressOffset;
    Cursor caller{0, cfa, 0, false};
    if (!memory_.read_word(at, word)) break;
    // Only a search can meet a stale address, so only it needs to mind where the call went.
    if (!could_return_to(word, at, cfa != lowest) || !memory_.read_word(cfa + rule.fp_offset, caller.fp))
      continue;
    caller.pc = word;
    const size_t depth = frames_.size();
    if (!try_caller(caller, stop)) continue;
    if (cfa != lowest) drop_stale_callers(depth, function);
    return true;
  }
  return false;
}

// A stale address after an indirect call leads through other stale frames back to the true ones. It shows in
// a call of the function that the frame below the call is not in.
void Unwinder::drop_stale_callers(size_t depth, uint64_t function) {
  constexpr size_t kMostStale = 256;
  uint64_t callee = function;
  for (size_t i = depth; i < std::min(frames_.size(), depth + kMostStale); ++i) {
    uint64_t pc = 0;
    if (!memory_.read_word(frames_.stack_pointers()[i] + arch::kReturnAddressOffset, pc)) return;
    if (arch::call_before(memory_, pc).target == function) {
      if (callee == function) return;
      for (size_t from = i; from < frames_.size(); ++from) {
        frames_.data()[from - i + depth] = frames_.data()[from];
        frames_.stack_pointers()[from - i + depth] = frames_.stack_pointers()[from];
      }
      return frames_.truncate(frames_.size() - (i - depth));
    }
    callee = function_start(pc - 1);
  }
}

bool Unwinder::try_frame_pointer(Stop& stop) {
  constexpr uint64_t kLargestFrame = 1U << 20;
  const uint64_t fp = cursor_.fp;
  if (fp - cursor_.sp > kLargestFrame || fp % kWord != 0) return false;
  Cursor caller{0, fp + 2 * kWord, 0, false};
  if (!memory_.read_word(fp, caller.fp) || !memory_.read_word(fp + kWord, caller.pc)) return false;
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
  for (uint64_t at = cursor_.sp; at < end && wrong_guesses_left_ > 0 && memory_.read_word(at, word);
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

bool Unwinder::try_caller(const Cursor& caller, Stop& stop) {
  const Cursor callee = cursor_;
  const size_t depth = frames_.size();
  cursor_ = caller;
  anchor_ = Registers::of_frame(caller.pc, caller.sp, caller.fp);
  anchor_depth_ = depth;
  anchor_was_interrupted_ = false;

  const Stop result = follow_tables();
  // The callee may have overwritten the frame pointer. That excuses a frame that depends on it.
  const Module* module = code_.find(cursor_.instruction());
  const bool needs_lost_fp = result == Stop::kNonsense && cursor_.fp == callee.fp && module != nullptr &&
                             cache_.find(cursor_.instruction() + module->key_offset).kind >= Rule::kFromFp;
  if (result != Stop::kNonsense || needs_lost_fp) {
    stop = result;
    return true;
  }
  cursor_ = callee;
  frames_.truncate(depth);
  if (wrong_guesses_left_ > 0) --wrong_guesses_left_;
  return false;
}

bool Unwinder::could_have_called(uint64_t target) {
  return function_start(target) == function_start(cursor_.instruction()) ||
         arch::is_jump_stub(memory_, target);
}

// 0 for code that has no entry.
uint64_t Unwinder::function_start(uint64_t pc) {
  const Module* module = code_.find(pc);
  Entry entry;
  return module != nullptr && module->table.find(pc, entry) ? entry.start : 0;
}

}  // namespace wavelens::unwind
