#include "model/merge/workspace.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <condition_variable>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/index_file.hpp"
#include "base/log.hpp"
#include "binary/cache.hpp"
#include "binary/content_hash.hpp"
#include "binary/draft_file.hpp"
#include "binary/effort.hpp"
#include "model/archive.hpp"
#include "record/job/shared_files.hpp"

namespace wavelens::model::merge {
namespace {

constexpr std::string_view kFolderPrefix = "work-";

void beat(const std::stop_token& stop, int fd, int64_t interval_ns) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any stopped;
  while (!stopped.wait_for(lock, stop, std::chrono::nanoseconds(interval_ns),
                           [&] { return stop.stop_requested(); })) {
    if (write_all(fd, ".") == 0) fdatasync(fd);
  }
}

bool exists(const std::string& path) {
  return static_cast<bool>(open_regular_file(path));  // unlike stat, it asks a file server
}

void remove_leftovers(const std::string& directory) {
  constexpr int64_t kOldest = 3600 * kSecond;
  for (const std::string& name : list_directory(directory)) {
    const std::string path = fmt::format("{}/{}", directory, name);
    struct stat status {};
    if (name.starts_with(kFolderPrefix) && lstat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
        clock_ns(CLOCK_REALTIME) - to_ns(status.st_mtim) > kOldest)
      record::remove_tree(path);
  }
}

}  // namespace

Fd scratch_file() {
  const binary::DraftFile draft = binary::DraftFile::on_disk(binary::cache_directory("merging"));
  return Fd(fcntl(draft.fd(), F_DUPFD_CLOEXEC, 0));
}

// Only the thread that made a Progress may update it.
struct Workspace::Meter {
  static constexpr double kStepsPerTask = 1e6;

  Progress progress;
  uint64_t total;
  bool is_shown;
  std::thread::id thread = std::this_thread::get_id();
  std::atomic<uint64_t> steps = 0;
  std::atomic<uint64_t> whole_tasks = 0;

  void show() {
    const auto whole = static_cast<uint64_t>(static_cast<double>(whole_tasks) * kStepsPerTask);
    const auto all = static_cast<uint64_t>(static_cast<double>(total) * kStepsPerTask);
    if (is_shown && std::this_thread::get_id() == thread) progress.update(std::max(steps.load(), whole), all);
  }
};

Workspace::Workspace(Crew crew, const std::string& directory) : crew_(std::move(crew)) {
  if (!is_shared()) return;
  folder_ = fmt::format("{}/{}{:016x}", directory, kFolderPrefix, binary::content_hash(crew_.launch));
  if (const int error = make_directories(folder_)) throw system_error("cannot create " + folder_, error);
  if (crew_.is_leader()) remove_leftovers(directory);
  Fd file(open(pulse_path(crew_.member).c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  if (!file) throw system_error("cannot write to " + folder_, errno);
  pulse_ = std::jthread([own = std::move(file), interval_ns = crew_.patience_ns / 10](
                            const std::stop_token& stop) { beat(stop, own.get(), interval_ns); });
}

Workspace::~Workspace() {
  if (!is_finished_) remove_folder();
}

std::string Workspace::pulse_path(uint32_t member) const {
  return fmt::format("{}/{}.alive", folder_, member);
}

// It looks often at first, and then seldom enough to spare a file server. Not every launcher ends a job when
// one of its ranks dies.
void Workspace::wait_for(uint32_t member, const std::function<bool()>& is_done) const {
  const int64_t start = monotonic_ns();
  int64_t last_sign = start;
  for (uint64_t beats = 0; !is_done();) {
    const int64_t now = monotonic_ns();
    const Fd pulse = open_regular_file(pulse_path(member));
    const uint64_t size = pulse ? file_size(pulse.get()) : 0;
    if (std::exchange(beats, size) != size) last_sign = now;
    if (now - last_sign > crew_.patience_ns) {
      throw Error(
          fmt::format("rank {} of {} has {} the merge", member, crew_.size, pulse ? "died in" : "not joined"),
          pulse ? "If it ran out of memory, give each rank more, or fewer --threads."
                : "Start it on every rank, with a path that all can see, or add --alone.");
    }
    std::this_thread::sleep_for(
        std::chrono::nanoseconds(std::clamp((now - start) / 50, kMillisecond, kSecond / 4)));
  }
}

void Workspace::remove_folder() {
  pulse_ = {};
  if (is_shared()) record::remove_tree(folder_);
}

std::string Workspace::path_of(uint32_t member, uint32_t round) const {
  return fmt::format("{}/{}.{}", folder_, member, round);
}

void Workspace::share_out(const char* title, size_t tasks, const std::function<void(size_t task)>& work) {
  do_own_tasks(title, tasks, work);
  if (is_shared()) publish_round();
  for (uint32_t member = 0; member < crew_.size; ++member) {
    for (const Place& place :
         member == crew_.member ? std::exchange(new_places_, {}) : wait_for_places(member))
      places_[place.bucket].push_back(place);
  }
  ++round_;
}

void Workspace::share_out_items(const char* title, size_t items,
                                const std::function<void(std::span<const uint32_t>)>& work) {
  constexpr size_t kItemsPerTask = 8;
  const size_t tasks = std::min(items, std::max<size_t>(items / kItemsPerTask, size_t{4} * crew_.size));
  share_out(title, tasks, [&](size_t task) {
    std::vector<uint32_t> own;
    for (size_t item = task; item < items; item += tasks) own.push_back(static_cast<uint32_t>(item));
    work(own);
  });
}

void Workspace::do_own_tasks(const char* title, size_t tasks, const std::function<void(size_t task)>& work) {
  const size_t own_tasks = (tasks + crew_.size - 1 - crew_.member) / crew_.size;
  Meter meter{Progress(title), own_tasks, crew_.is_leader()};
  meter_ = &meter;
  std::atomic<size_t> next = 0;
  std::exception_ptr failure;
  binary::run_on_threads(std::min(crew_.threads, own_tasks), [&] {
    try {
      for (size_t own = next++; own < own_tasks; own = next++) {
        work(own * crew_.size + crew_.member);
        ++meter.whole_tasks;
        meter.show();
      }
    } catch (...) {
      next = own_tasks;
      const std::lock_guard lock(mutex_);
      if (!failure) failure = std::current_exception();
    }
  });
  meter_ = nullptr;
  if (failure) std::rethrow_exception(failure);
}

void Workspace::advance(double part_of_task) {
  meter_->steps += static_cast<uint64_t>(part_of_task * Meter::kStepsPerTask);
  meter_->show();
}

void Workspace::open_own_file() {
  if (file_) return;
  if (!is_shared()) {
    file_ = scratch_file();
    return;
  }
  const std::string path = path_of(crew_.member, round_) + ".new";
  file_ = Fd(open(path.c_str(), O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file_) throw system_error("cannot create " + path, errno);
}

void Workspace::put(Bucket bucket, std::string_view bytes) {
  constexpr size_t kMostHeldBytes = size_t{64} << 20;
  std::unique_lock lock(mutex_);
  if (!is_shared() && held_bytes_ + bytes.size() <= kMostHeldBytes) {
    held_bytes_ += bytes.size();
    new_places_.push_back({.bucket = bucket, .size = bytes.size(), .held = &held_.emplace_back(bytes)});
    return;
  }
  open_own_file();
  const uint64_t offset = std::exchange(file_size_, file_size_ + bytes.size());
  new_places_.push_back({bucket, crew_.member, round_, offset, bytes.size()});
  lock.unlock();
  IndexFile(file_.get()).write(offset, std::as_bytes(std::span(bytes)));
}

void Workspace::for_each(Bucket bucket, const std::function<void(std::string_view)>& visit) const {
  const auto found = places_.find(bucket);
  if (found == places_.end()) return;
  std::string bytes;
  Fd theirs;
  const Place* last = nullptr;
  for (const Place& place : found->second) {
    if (place.held != nullptr) {
      visit(*place.held);
      continue;
    }
    if (is_shared() && (last == nullptr || last->member != place.member || last->round != place.round))
      theirs = open_regular_file(path_of(place.member, place.round));
    last = &place;
    bytes.resize(place.size);
    IndexFile((is_shared() ? theirs : file_).get())
        .read(place.offset, std::as_writable_bytes(std::span(bytes)));
    visit(bytes);
  }
}

uint64_t Workspace::bytes_in(Bucket bucket) const {
  const auto found = places_.find(bucket);
  if (found == places_.end()) return 0;
  uint64_t bytes = 0;
  for (const Place& place : found->second) bytes += place.size;
  return bytes;
}

// The file ends with its places, and then their offset. Closing it is what makes a file server have it all.
void Workspace::publish_round() {
  open_own_file();
  Packer packer;
  packer(new_places_, file_size_);
  IndexFile(file_.get()).write(std::exchange(file_size_, 0), std::as_bytes(std::span(packer.bytes)));
  file_ = Fd();
  const std::string path = path_of(crew_.member, round_);
  if (rename((path + ".new").c_str(), path.c_str()) != 0) throw system_error("cannot write " + path, errno);
}

std::vector<Workspace::Place> Workspace::wait_for_places(uint32_t member) const {
  Fd file;
  wait_for(member, [&] {
    file = open_regular_file(path_of(member, round_));
    if (file || exists(path_of(crew_.member, round_))) return static_cast<bool>(file);
    throw Error("another rank of the merge has failed", "Its own message says why.");
  });
  const uint64_t end = file_size(file.get()) - sizeof(uint64_t);
  const auto offset = Unpacker(read_at(file.get(), end, sizeof end)).next<uint64_t>();
  return Unpacker(read_at(file.get(), offset, end - std::min(offset, end))).next<std::vector<Place>>();
}

// A member's last file says that it reads no more. It then waits for that to go, so that the next merge of
// the same job finds nothing of this one.
void Workspace::finish() {
  if (!crew_.is_leader()) pulse_ = {};  // a file server keeps a folder in which a file is open
  if (is_shared()) publish_round();
  if (crew_.is_leader()) {
    for (uint32_t member = 1; member < crew_.size; ++member) wait_for_places(member);
    remove_folder();
  } else {
    wait_for(0, [&] { return !exists(path_of(crew_.member, round_)); });
  }
  is_finished_ = true;
}

}  // namespace wavelens::model::merge
