// What is recorded of a call, by its Role. Each makes the call, and returns its result.
#pragma once

#include "probes/mpi/call.hpp"

namespace wavelens::mpi {

// lifetime.cpp
int on_init(Call& call);
int on_finalize(Call& call);
int on_session(Call& call);
// Whether MPI runs and the recorder has been told of the world. If it only runs, this tells it.
bool is_ready();

// transfers.cpp
int on_plain(Call& call);
int on_message(Call& call);
int on_probe(Call& call);
int on_matched_receive(Call& call);
int on_one_sided(Call& call);
int on_read(Call& call);

// requests.cpp
int on_requests(Call& call, PartKind what);
int on_completion(Call& call);
int on_ask(Call& call);

// collectives.cpp
int on_collective(Call& call);

// communicators.cpp: adds what a call that has succeeded has made or freed, if anything.
void add_lifetimes(Call& call, Word scope);

}  // namespace wavelens::mpi
