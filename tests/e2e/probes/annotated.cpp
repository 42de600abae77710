// Uses the C++ API.
#include <stdexcept>
#include <string>
#include <wavelens/wavelens.hpp>

namespace {

void fail(int step) {
  const wavelens::Region region("step " + std::to_string(step));
  throw std::runtime_error("unwinds the guard");
}

}  // namespace

int main() {
  wavelens::thread_name(std::string("driver"));
  WAVELENS_REGION("outer");
  for (int step = 0; step < 3; ++step) {
    try {
      fail(step);
    } catch (const std::runtime_error&) {
      wavelens::counter("progress", step + 0.5);
    }
  }
  {
    const wavelens::Paused paused;
    wavelens::mark("hidden");
  }
  wavelens::mark("done");
}
