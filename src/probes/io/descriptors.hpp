// Names for descriptors. The kernel is asked once, and again whenever the number may have a new meaning.
#pragma once

#include "runtime/probe_host.hpp"

namespace wavelens::io {

// What the number means now. The name is looked up only if the thread has not sent it yet.
runtime::Subject file_of(int fd);
// For a file that could not be opened.
runtime::Subject file_named(const char* path);

// Both for closing and for making a descriptor, since either may also happen where no hook sees it.
void forget(int fd);
void forget_all();

}  // namespace wavelens::io
