#pragma once

namespace wavelens::runtime {

// A function's first instructions may fault in its trampoline, which the program's handler could neither
// place nor unwind from. So under the tracer it is called by one of ours, which shows it the original
// address.
//
// While one of these lives, the kernel has the program's own handler for the signal, to be read or changed.
class BareFaultHandler {
 public:
  explicit BareFaultHandler(int signal);
  BareFaultHandler(const BareFaultHandler&) = delete;
  BareFaultHandler& operator=(const BareFaultHandler&) = delete;
  ~BareFaultHandler();

 private:
  int signal_;  // 0 if there is nothing to do
};

}  // namespace wavelens::runtime
