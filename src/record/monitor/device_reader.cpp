#include "record/monitor/device_reader.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "base/error.hpp"

namespace wavelens::record {
namespace {

using Answer = DeviceReader::Answer;
using Question = DeviceReader::Question;

constexpr unsigned kPatienceSeconds = 60;

struct Vendor {
  std::string_view pci_id;
  std::unique_ptr<DeviceLibrary> (*open)();
  std::unique_ptr<DeviceLibrary> library;
  std::optional<Error> failure;

  DeviceLibrary* get() {
    try {
      if (!library && !failure) library = open();
    } catch (const Error& error) {
      failure = error;
    }
    return library.get();
  }
};

class Server {
 public:
  explicit Server(TickSource ticks) : ticks_(ticks) {}

  Answer answer(const Question& question) {
    Answer answer{question, question.device};
    Vendor& nvidia = vendors_[0];
    if (answer.device == 0 && nvidia.get() != nullptr)
      answer.device = nvidia.library->device_of_node(question.nvidia_node).value_or(0);
    // A sandbox may hide sysfs, and then each library is asked.
    const std::string maker =
        question.device == 0
            ? std::string(nvidia.pci_id)
            : read_file("/sys/bus/pci/devices/" + pci_address(question.device) + "/vendor").value_or("");
    std::string obstacle;
    std::string remedy;
    for (Vendor& vendor : vendors_) {
      if (!maker.empty() && !maker.starts_with(vendor.pci_id)) continue;
      if (vendor.get() != nullptr && read(*vendor.library, answer)) return answer;
      const Error error = vendor.failure.value_or(
          Error("its vendor's library does not list it", "Check that nvidia-smi or amd-smi shows it."));
      obstacle += (obstacle.empty() ? "" : ", and ") + std::string(error.what());
      remedy += (remedy.empty() ? "" : " ") + error.remedy();
    }
    obstacle.copy(answer.obstacle, sizeof answer.obstacle - 1);
    remedy.copy(answer.remedy, sizeof answer.remedy - 1);
    return answer;
  }

 private:
  bool read(DeviceLibrary& library, Answer& answer) const {
    answer.asked_ns = monotonic_ns();
    answer.ticks = read_ticks(ticks_);
    answer.values = library.read(answer.device);
    return answer.values.has_value();
  }

  TickSource ticks_;
  Vendor vendors_[2] = {{"0x10de", open_nvml}, {"0x1002", open_amd_smi}};
};

[[noreturn]] void serve(int socket, TickSource ticks) {
  std::set_terminate([] { _exit(1); });
  Server server(ticks);
  for (Question question; recv(socket, &question, sizeof question, 0) == sizeof question;) {
    alarm(kPatienceSeconds);
    const Answer answer = server.answer(question);
    alarm(0);
    if (send(socket, &answer, sizeof answer, MSG_NOSIGNAL) < 0) break;
  }
  _exit(0);
}

// It must hold none of the recorder's pipes, sockets or locks, and get none of its terminal's signals.
void leave_recorder(int kept_fd) {
  setsid();
  prctl(PR_SET_NAME, "wavelens-gpus");
  for (const std::string& name : list_directory("/proc/self/fd")) {
    if (const int fd = std::stoi(name); fd != kept_fd) close(fd);
  }
  for (int fd = 0; fd >= 0 && fd < STDERR_FILENO;) fd = open("/dev/null", O_RDWR);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(SIGALRM, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
}

}  // namespace

// The recorder takes any child for one that the command left running, and waits for it. A child that sends no
// signal when it ends is hidden from wait. libc knows nothing of that one, so it forks again for the work.
DeviceReader::DeviceReader(TickSource ticks) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) return;
  Fd near(ends[0]);
  const Fd far(ends[1]);
  const long hidden = raw_syscall(SYS_clone, 0, 0);
  if (hidden > 0) socket_ = std::move(near);
  if (hidden != 0) return;
  leave_recorder(far.get());
  const pid_t worker = fork();
  if (worker == 0) serve(far.get(), ticks);
  close(far.get());
  waitpid(worker, nullptr, 0);
  _exit(0);
}

bool DeviceReader::ask(const Question& question) {
  return send(socket_.get(), &question, sizeof question, MSG_DONTWAIT | MSG_NOSIGNAL) > 0;
}

std::optional<Answer> DeviceReader::take_answer() {
  Answer answer{};
  const ssize_t size = recv(socket_.get(), &answer, sizeof answer, MSG_DONTWAIT);
  if (size == sizeof answer) return answer;
  if (size >= 0 || errno != EAGAIN) socket_ = Fd();
  return std::nullopt;
}

}  // namespace wavelens::record
