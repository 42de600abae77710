#include "runtime/channel.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <algorithm>
#include <cerrno>

#include "base/launcher_variables.hpp"
#include "runtime/trace_host.hpp"

namespace wavelens::runtime {
namespace {

long new_socket() {
  return raw_syscall(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
}

bool connect_to(long socket, const char* path, bool is_abstract) {
  const ring::SocketAddress address(path, std::strlen(path), is_abstract);
  long result = -EINTR;
  while (result == -EINTR) result = raw_syscall(SYS_connect, socket, &address.address, address.size);
  return result == 0;
}

}  // namespace

bool Channel::open(const Settings& settings, char* const* arguments, char* const* environment) {
  settings_ = &settings;
  keep_launcher_variables(environment);
  for (; arguments != nullptr && *arguments != nullptr; ++arguments) {
    const size_t size = std::min(std::strlen(*arguments) + 1, sizeof command_ - command_size_);
    std::memcpy(command_ + command_size_, *arguments, size);
    command_size_ += size;
  }
  const TransientFd executable(raw_syscall(SYS_openat, AT_FDCWD, "/proc/self/exe", O_RDONLY | O_CLOEXEC));
  return start(executable.get(), settings.session.pauses);
}

// The recorder could read them in /proc, but not of a process that has ended by the time that it looks.
void Channel::keep_launcher_variables(char* const* environment) {
  for (; environment != nullptr && *environment != nullptr; ++environment) {
    const char* entry = *environment;
    const auto is_named = [&](std::string_view name) {
      return entry[0] == name[0] && value_if_named(entry, name) != nullptr;
    };
    if (std::none_of(std::begin(kLauncherVariables), std::end(kLauncherVariables), is_named)) continue;
    const size_t size = std::strlen(entry) + 1;
    if (size > sizeof variables_ - variables_size_) continue;
    std::memcpy(variables_ + variables_size_, entry, size);
    variables_size_ += size;
  }
}

bool Channel::reopen() {
  ring::SegmentHeader* const parents = segments_[0];
  const size_t parents_bytes = segment_bytes();
  for (size_t i = 1; i < hello_.segment_number; ++i) raw_syscall(SYS_munmap, segments_[i], parents_bytes);
  const bool is_open = start(kNoFd, pauses());
  if (!is_open) count(ring::Mishap::kForkUnrecorded);  // the header is still the parent's
  raw_syscall(SYS_munmap, parents, parents_bytes);
  if (is_open && tracer != nullptr) tracer->restart_in_child();
  return is_open;
}

bool Channel::start(long executable_fd, uint32_t pauses) {
  first_pauses_ = pauses;
  hello_ = {};
  hello_.token = settings_->session.token;
  hello_.image = read_ticks(settings_->session.tick_source);
  hello_.own_pid = static_cast<uint32_t>(raw_syscall(SYS_getpid));
  hello_.parent_pid = static_cast<uint32_t>(raw_syscall(SYS_getppid));
  raw_syscall(SYS_prctl, PR_GET_NAME, hello_.name);
  return choose_segment_size() && add_segment(executable_fd);
}

// Shared memory is a file, and growing one past the limit on file sizes would kill the program.
bool Channel::choose_segment_size() {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  raw_syscall(SYS_prlimit64, 0, RLIMIT_FSIZE, nullptr, &limit);
  hello_.ring_count = ring::kRingsPerSegment;
  hello_.ring_bytes = ring::kRingBytes;
  while (segment_bytes() > limit.rlim_cur && hello_.ring_count > 1) hello_.ring_count /= 2;
  while (segment_bytes() > limit.rlim_cur && hello_.ring_bytes > ring::kSmallestRingBytes)
    hello_.ring_bytes /= 2;
  return segment_bytes() <= limit.rlim_cur;
}

bool Channel::add_segment(long executable_fd) {
  rlimit limit{};
  raw_syscall(SYS_prlimit64, 0, RLIMIT_FSIZE, nullptr, &limit);  // the program may have lowered it since
  if (hello_.segment_number == kMaxSegments || segment_bytes() > limit.rlim_cur) return false;

  const TransientFd memory(raw_syscall(SYS_memfd_create, "wavelens", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  // Only a memory file takes the seal, which proves that this is ours before it is resized. It also assures
  // the recorder that its mapping cannot shrink.
  if (raw_syscall(SYS_fcntl, memory.get(), F_ADD_SEALS, F_SEAL_SHRINK) != 0) return false;
  if (raw_syscall(SYS_ftruncate, memory.get(), segment_bytes()) != 0) return false;
  void* segment = raw_mmap(segment_bytes(), PROT_READ | PROT_WRITE, MAP_SHARED, memory.get());
  if (segment == nullptr) return false;
  static_cast<ring::SegmentHeader*>(segment)->pauses = first_pauses_;
  const Message message{ring::Purpose::kSegment,
                        {variables_, variables_size_},
                        {command_, command_size_},
                        memory.get(),
                        executable_fd};
  if (!memory.is_ours() || !send(TransientFd(new_socket()), message)) {
    raw_syscall(SYS_munmap, segment, segment_bytes());
    return false;
  }
  raw_syscall(SYS_madvise, segment, segment_bytes(), MADV_DONTDUMP);
  segments_[hello_.segment_number++] = static_cast<ring::SegmentHeader*>(segment);
  return true;
}

// The message, and with it any memory, outlives us in the recorder's queue.
bool Channel::send(const TransientFd& socket, const Message& message) const {
  const timeval patience{ring::kLongestSilence / kSecond, 0};  // for when that queue is full
  raw_syscall(SYS_setsockopt, socket.get(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
  if (!connect_to(socket.get(), settings_->socket_path, true) &&
      !connect_to(socket.get(), settings_->socket_path, false)) {
    return false;
  }

  ring::Hello hello = hello_;
  hello.purpose = message.purpose;
  hello.variable_bytes = static_cast<uint32_t>(message.head.size());
  iovec parts[] = {{&hello, sizeof hello},
                   {const_cast<char*>(message.head.data()), message.head.size()},
                   {const_cast<char*>(message.tail.data()), message.tail.size()}};
  const int fds[] = {static_cast<int>(message.first_fd), static_cast<int>(message.second_fd)};
  const size_t fd_bytes = message.second_fd >= 0 ? sizeof fds : sizeof *fds;
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof fds)] = {};
  msghdr whole{nullptr, 0, parts, std::size(parts), control, CMSG_SPACE(fd_bytes), 0};
  cmsghdr* rights = CMSG_FIRSTHDR(&whole);
  rights->cmsg_len = CMSG_LEN(fd_bytes);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(rights), fds, fd_bytes);
  if (message.first_fd < 0) whole.msg_controllen = 0;
  return socket.is_ours() && raw_syscall(SYS_sendmsg, socket.get(), &whole, MSG_NOSIGNAL) > 0;
}

// Waits for as long as the recorder shows signs of life.
bool Channel::receive(const TransientFd& socket, Answer& answer) const {
  while (socket.is_ours()) {
    const uint32_t heartbeat = header().heartbeat;
    timespec patience = to_timespec(ring::kLongestSilence);
    pollfd wait{static_cast<int>(socket.get()), POLLIN, 0};
    const long ready = raw_syscall(SYS_ppoll, &wait, 1, &patience, nullptr);
    if (ready == -EINTR || (ready == 0 && heartbeat != header().heartbeat)) continue;
    if (ready <= 0 || !socket.is_ours()) return false;
    iovec part{&answer.number, sizeof answer.number};
    alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};
    msghdr message{nullptr, 0, &part, 1, control, sizeof control, 0};
    if (raw_syscall(SYS_recvmsg, socket.get(), &message, MSG_CMSG_CLOEXEC | MSG_DONTWAIT) <= 0) return false;
    int fd = -1;
    if (const cmsghdr* rights = CMSG_FIRSTHDR(&message)) std::memcpy(&fd, CMSG_DATA(rights), sizeof fd);
    answer.fd = fd;
    return (message.msg_flags & MSG_CTRUNC) == 0;
  }
  return false;
}

bool Channel::send_call_ring(long memory_fd) const {
  return send(TransientFd(new_socket()), {ring::Purpose::kCallRing, {}, {}, memory_fd});
}

Channel::Answer Channel::ask(ring::Purpose purpose, std::string_view head, std::string_view tail) const {
  const TransientFd socket(new_socket());
  Answer answer;
  if (!send(socket, {purpose, head, tail}) || !receive(socket, answer))
    count(ring::Mishap::kQuestionUnanswered);
  return answer;
}

bool Channel::claim_ring(ring::Writer& writer) {
  const auto last = [&] { return segments_[hello_.segment_number - 1]; };
  if (last()->rings_in_use.load() >= hello_.ring_count && !add_segment(kNoFd)) return false;
  const size_t index = last()->rings_in_use.fetch_add(1);
  uint8_t* bytes = reinterpret_cast<uint8_t*>(last()) + ring::kHeaderBytes + index * hello_.ring_bytes;
  writer = ring::Writer(last()->rings[index], bytes, hello_.ring_bytes);
  return true;
}

}  // namespace wavelens::runtime
