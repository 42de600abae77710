#include "probes/instrument/stub/recorder_start.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>

#include "runtime/signals.hpp"

namespace wavelens::instrument {
namespace {

constexpr size_t kStackBytes = 16384;

struct Number {
  char* write(uint64_t value) {
    char* first = digits + sizeof digits - 1;
    do *--first = static_cast<char>('0' + value % 10);
    while ((value /= 10) != 0);
    return first;
  }

  char digits[21] = {};
};

// Both children share this process's memory, and it waits for them.
struct Start {
  char** words;
  char** answer_word;
  Words environment;
  long answer_fd;
  char* inner_stack;
  long recorder = -1;  // unless it is running
};

// As vfork, which copies nothing of a large process and runs no handler, but on a stack of its own. The child
// sends no signal when it ends.
long run_in_child(void (*routine)(Start&), Start& start, char* stack_top) {
  long result = SYS_clone;
  asm volatile(
      "syscall\n"
      "test %%rax, %%rax\n"
      "jnz 1f\n"
      "mov %%rbx, %%rdi\n"
      "call *%%rdx\n"
      "mov %[exit], %%eax\n"
      "xor %%edi, %%edi\n"
      "syscall\n"
      "1:"
      : "+a"(result)
      : "D"(long{CLONE_VM | CLONE_VFORK}), "S"(stack_top), "d"(routine), "b"(&start), [exit] "i"(SYS_exit)
      : "rcx", "r11", "memory");
  return result;
}

// In a session of its own, a signal for the program's group does not cut the recording short.
void become_recorder(Start& start) {
  Number number;
  *start.answer_word = number.write(raw_syscall(SYS_fcntl, start.answer_fd, F_DUPFD, STDERR_FILENO + 1));
  raw_syscall(SYS_setsid);
  start.recorder = raw_syscall(SYS_getpid);
  raw_syscall(SYS_execve, start.words[0], start.words, start.environment);
  start.recorder = -1;
}

// By ending, it leaves the recorder to init.
void be_go_between(Start& start) {
  const long child = run_in_child(become_recorder, start, start.inner_stack);
  if (child > 0 && start.recorder < 0) raw_syscall(SYS_wait4, child, nullptr, __WALL, nullptr);
}

// Returns its pid, or -1.
long spawn_recorder(const StubHead& head, Words environment, long answer_fd) {
  constexpr size_t kAddedWords = 6;
  const Pages stacks(2 * kStackBytes);
  const Pages words((head.words_size + kAddedWords) * sizeof(char*));
  // The recorder itself may load an instrumented library.
  const Environment marked(environment, {kNoSession, sizeof kNoSession});
  if (!stacks || !words || marked.words() == nullptr) return -1;
  Number pid;
  Number address;
  char** end =
      list_words({reinterpret_cast<const char*>(&head) + head.words_offset, head.words_size}, words.words());
  *end++ = const_cast<char*>("--");
  *end++ = const_cast<char*>(head.is_library != 0 ? kLibraryKind : kProgramKind);
  *end++ = pid.write(raw_syscall(SYS_getpid));
  *end++ = address.write(reinterpret_cast<uintptr_t>(&head));
  Start start{words.words(), end, marked.words(), answer_fd, stacks.bytes() + kStackBytes};

  const runtime::SignalsBlocked blocked;  // a handler would run in a child, on the program's memory
  int adopts_orphans = 0;
  raw_syscall(SYS_prctl, PR_GET_CHILD_SUBREAPER, &adopts_orphans);
  if (adopts_orphans != 0) raw_syscall(SYS_prctl, PR_SET_CHILD_SUBREAPER, 0);
  const long child = run_in_child(be_go_between, start, stacks.bytes() + 2 * kStackBytes);
  if (child > 0) raw_syscall(SYS_wait4, child, nullptr, __WALL, nullptr);
  if (adopts_orphans != 0) raw_syscall(SYS_prctl, PR_SET_CHILD_SUBREAPER, 1);
  return start.recorder;
}

// Without the empty word that ends it. Empty unless it came whole.
std::string_view read_answer(long fd, const Pages& room) {
  timespec patience{120, 0};  // thousands of ranks may be asking one file system for the same directory
  size_t size = 0;
  while (size < 2 || room.bytes()[size - 1] != 0 || room.bytes()[size - 2] != 0) {
    pollfd wait{static_cast<int>(fd), POLLIN, 0};
    const long ready = raw_syscall(SYS_ppoll, &wait, 1, &patience, nullptr);
    if (ready == -EINTR) continue;
    const long count = ready > 0 ? raw_syscall(SYS_read, fd, room.bytes() + size, room.size() - size) : 0;
    if (count <= 0) return {};
    size += count;
  }
  return {room.bytes(), size - 1};
}

}  // namespace

Answer start_recorder(const StubHead& head, Words environment, const Pages& room) {
  const char* command = reinterpret_cast<const char*>(&head) + head.words_offset;
  Answer answer;
  std::string_view text;
  int ends[2] = {-1, -1};
  if (room && raw_syscall(SYS_pipe2, ends, O_CLOEXEC) == 0) {
    answer.recorder = spawn_recorder(head, environment, ends[1]);
    raw_syscall(SYS_close, ends[1]);
    if (answer.recorder > 0) text = read_answer(ends[0], room);
    raw_syscall(SYS_close, ends[0]);
  }
  if (text.empty()) {
    complain(answer.recorder > 0 ? "there was no answer from " : "it cannot start ", command);
  } else if (std::string_view(text.data()) != kDeclined) {
    answer.library = text.data();
    text.remove_prefix(word_after(text.data()) - text.data());
    answer.variables = text;
  }
  return answer;
}

void complain(std::string_view cause, std::string_view subject) {
  iovec parts[4];
  size_t count = 0;
  const auto add = [&](std::string_view text) {
    parts[count++] = {const_cast<char*>(text.data()), text.size()};
  };
  add("wavelens: this run is not recorded, because ");
  add(cause);
  add(subject);
  add("\n  Instrument the original again with a wavelens that works here, or put the original back.\n");
  // A closed pipe must not kill a program that would not have written to it.
  const uint64_t broken_pipe = uint64_t{1} << (SIGPIPE - 1);
  uint64_t mask = 0;
  const timespec no_wait{};
  raw_syscall(SYS_rt_sigprocmask, SIG_BLOCK, &broken_pipe, &mask, sizeof mask);
  if (raw_syscall(SYS_writev, STDERR_FILENO, parts, count) == -EPIPE)
    raw_syscall(SYS_rt_sigtimedwait, &broken_pipe, nullptr, &no_wait, sizeof mask);
  raw_syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, nullptr, sizeof mask);
}

}  // namespace wavelens::instrument
