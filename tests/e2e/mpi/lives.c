// How two ranks may live and die, chosen by the first argument. Message N of a tag has N % 200 + 1 bytes.
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>
#include <wavelens/wavelens.h>

#include "steps.h"

enum { kThreads = 3, kRounds = 300 };
static char out[256];

static void exchange(int round, int tag, MPI_Comm comm) {
  char in[256];
  MPI_Request requests[2];
  MPI_Irecv(in, sizeof in, MPI_BYTE, MPI_ANY_SOURCE, tag, comm, requests);
  MPI_Isend(out, round % 200 + 1, MPI_BYTE, 1 - rank, tag, comm, requests + 1);
  for (int done = 0; !done; sched_yield()) MPI_Testall(2, requests, &done, MPI_STATUSES_IGNORE);
}

static void* talk(void* tag) {
  for (int round = 0; round < kRounds; ++round) exchange(round, (int)(long)tag, WORLD);
  return NULL;
}

static void* wait_for(void* request) {
  MPI_Wait(request, MPI_STATUS_IGNORE);
  return NULL;
}

STEP threads(void) {
  pthread_t all[kThreads];
  MPI_Request request;
  char in;
  MPI_Irecv(&in, 1, MPI_BYTE, 1 - rank, kThreads, WORLD, &request);
  for (long i = 0; i < kThreads; ++i) pthread_create(all + i, NULL, talk, (void*)i);
  for (int i = 0; i < kThreads; ++i) pthread_join(all[i], NULL);
  MPI_Send(out, 1, MPI_BYTE, 1 - rank, kThreads, WORLD);
  pthread_create(all, NULL, wait_for, &request);
  pthread_join(all[0], NULL);
}

STEP paused(void) {
  MPI_Comm comm;
  wavelens_pause();
  MPI_Comm_dup(WORLD, &comm);
  for (int round = 0; round < 8; ++round) {
    if (round == 5) wavelens_resume();
    exchange(round, 0, comm);
    MPI_Barrier(comm);
  }
}

// Rank 0 is killed in a collective, and the launcher then ends rank 1 in its receive.
STEP killed(void) {
  int value = 0;
  MPI_Barrier(WORLD);
  if (rank == 1) MPI_Recv(&value, 1, MPI_INT, 0, 5, WORLD, MPI_STATUS_IGNORE);
  timer_t timer;
  timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL},
               &timer);
  timer_settime(timer, 0, &(struct itimerspec){.it_value = {0, 500000000}}, NULL);
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, WORLD);
}

static int say_farewell(MPI_Comm comm, int key, void* value, void* state) {
  exchange(0, 1, WORLD);
  return MPI_SUCCESS;
}

static jmp_buf escape;
static void jump_out(MPI_Comm* comm, int* code, ...) {
  longjmp(escape, 1);
}

STEP called_back(void) {
  MPI_Errhandler handler;
  int key;
  MPI_Comm_create_errhandler(jump_out, &handler);
  MPI_Comm_set_errhandler(WORLD, handler);
  if (setjmp(escape) == 0) MPI_Ssend(out, 1, MPI_BYTE, 99, 0, WORLD);
  exchange(0, 0, WORLD);
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, say_farewell, &key, NULL);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
}

STEP spawning(char* program) {
  char* words[] = {"spawning", NULL};
  MPI_Comm others;
  int value = 7;
  MPI_Comm_get_parent(&others);
  if (others == MPI_COMM_NULL) {
    MPI_Comm_spawn(program, words, 1, MPI_INFO_NULL, 0, WORLD, &others, MPI_ERRCODES_IGNORE);
    if (rank == 0) MPI_Send(&value, 1, MPI_INT, 0, 6, others);
  } else {
    MPI_Recv(&value, 1, MPI_INT, 0, 6, others, MPI_STATUS_IGNORE);
  }
  MPI_Comm_disconnect(&others);
}

static int in_session(void) {
#if MPI_VERSION >= 4
  MPI_Session session;
  MPI_Group group;
  MPI_Comm comm;
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
  MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
  MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
  MPI_Barrier(comm);
  MPI_Comm_free(&comm);
  MPI_Group_free(&group);
  return MPI_Session_finalize(&session);
#else
  return 1;
#endif
}

int main(int count, char** words) {
  if (strcmp(words[1], "in_session") == 0) return in_session();
  begin(strcmp(words[1], "threads") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE);
  if (strcmp(words[1], "threads") == 0) threads();
  if (strcmp(words[1], "paused") == 0) paused();
  if (strcmp(words[1], "killed") == 0) killed();
  if (strcmp(words[1], "called_back") == 0) called_back();
  if (strcmp(words[1], "spawning") == 0) spawning(words[0]);
  MPI_Finalize();
  return 0;
}
