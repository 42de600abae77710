#pragma once

#include <string_view>

#include "format/instrument.hpp"
#include "probes/instrument/stub/words.hpp"

namespace wavelens::instrument {

struct Answer {
  const char* library = nullptr;  // null if nothing will be recorded, which has then been said
  std::string_view variables{kNoSession, sizeof kNoSession};
  long recorder = 0;
};

// Starts a recorder that is no child of this process, and waits until it is ready. The answer lies in `room`.
Answer start_recorder(const StubHead& head, Words environment, const Pages& room);

// Tells the user that the program runs on unrecorded.
void complain(std::string_view cause, std::string_view subject);

}  // namespace wavelens::instrument
