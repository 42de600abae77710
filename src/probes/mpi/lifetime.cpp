// The start and the end of MPI in a process.

#include <pthread.h>

#include "probes/mpi/roles.hpp"
#include "probes/mpi/tallies.hpp"

namespace wavelens::mpi {
namespace {

std::atomic<bool> is_world_told;
pthread_mutex_t telling_lock = PTHREAD_MUTEX_INITIALIZER;

void tell_world() {
  int thread_level = 0;
  library.query_thread(&thread_level);
  library.find_predefined();
  output.has_threads = thread_level > kFunneled;
  output.host->expect_bursts();
  prepare_tallies();

  const Predefined& handles = library.abi.predefined;
  const Body<2> body{output.now(),
                     {{PartKind::kWorld, handles.world, Library::ask(library.comm_rank, handles.world),
                       Library::ask(library.comm_size, handles.world)},
                      {PartKind::kSelf, handles.self}}};
  output.write(Event::kWhole, body.start, kInPause, body.words(2), nullptr);
}

}  // namespace

// MPI_Init may have been called in a way that no wrapper sees.
bool is_ready() {
  if (is_world_told.load(std::memory_order_acquire)) return true;
  if (!library.is_initialised()) return false;
  pthread_mutex_lock(&telling_lock);
  if (!is_world_told) tell_world();
  is_world_told = true;
  pthread_mutex_unlock(&telling_lock);
  return true;
}

int on_init(Call& call) {
  const int result = call.finish(call.run_blocking());
  is_ready();
  return result;
}

int on_finalize(Call& call) {
  const int result = call.finish(call.run_blocking());
  is_world_told = false;
  return result;
}

int on_session(Call& call) {
  if (!is_ready()) {
    output.report(
        "MPI calls were not recorded while only a session was open, because ranks are those of "
        "MPI_COMM_WORLD",
        "Call MPI_Init before MPI_Session_init.");
  }
  return call.finish(call.run_blocking());
}

}  // namespace wavelens::mpi
