#pragma once

namespace wavelens::cli {

// Gives a program's exit code, or dies of its signal: a shell, or make, tells that from any exit code.
int end_as(int wait_status);

}  // namespace wavelens::cli
