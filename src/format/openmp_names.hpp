// The names under which OpenMP's measurements are stored. Scripts rely on them: never change one.
#pragma once

#include <string_view>

namespace wavelens::format::openmp {

// On a construct's call path, which then ends in its name in brackets. They miss nothing that spans leave
// out.
constexpr std::string_view kCount = "openmp_count";
constexpr std::string_view kTime = "openmp_time";
// The names of constructs and of their spans, in the order of ring::Construct.
constexpr std::string_view kConstructs[] = {"parallel", "implicit task", "loop",        "sections",
                                            "task",     "target",        "target data", "barrier",
                                            "taskwait", "critical",      "lock",        "ordered"};
constexpr std::string_view kParallelLabel = "[parallel]";
constexpr std::string_view kImplicitTaskLabel = "[implicit task]";
constexpr std::string_view kThreads = "threads";  // a value of a parallel region's span

// Both end in the label of a Use.
constexpr std::string_view kThreadTime = "openmp_thread_time";  // on the thread, and the path of its region
constexpr std::string_view kIdleTime = "openmp_idle_time";      // all but work again, on what caused it

enum class Use : unsigned char { kWork, kSerialWork, kSerial, kImbalance, kLock, kOverhead };
constexpr std::string_view kUseLabels[] = {"[work]",      "[serial work]", "[serial]",
                                           "[imbalance]", "[lock wait]",   "[overhead]"};

// These stand for the runtime's frames in the samples of other metrics.
constexpr std::string_view kIdleFrame = "[OpenMP idle]";
constexpr std::string_view kBarrierFrame = "[OpenMP barrier]";
constexpr std::string_view kTaskwaitFrame = "[OpenMP taskwait]";
constexpr std::string_view kLockFrame = "[OpenMP lock]";
constexpr std::string_view kRuntimeFrame = "[OpenMP runtime]";

}  // namespace wavelens::format::openmp
