#include "format/known_functions.hpp"

#include <algorithm>
#include <string>

#include "format/metrics.hpp"
#include "format/openmp_names.hpp"

namespace wavelens::format {
namespace {

using namespace purpose;

// Patterns have '|' between them, and may begin or end with '*'.
struct Row {
  Purposes purposes;
  std::string_view patterns;
};

// Of the C library and its like, without parameters and the prefixes of glibc's inner names.
constexpr Row kSystemFunctions[] = {
    {kAllocates, "malloc|calloc|aligned_alloc|posix_memalign|memalign|int_malloc|operator new*"},
    {kAllocates | kMapsPages, "mmap|mmap64"},
    {kAllocates | kFrees, "free|cfree|realloc|int_free*|munmap|madvise|operator delete*"},
    {kReturnsPages, "munmap|brk|sbrk|madvise"},
    {kMovesBytes,
     "write|pwrite|pwrite64|writev|pread|pread64|send|sendto|sendmsg|open|open64|openat|close|close_nocancel|"
     "lseek|lseek64|llseek|fsync|fdatasync|write_nocancel|IO_file_write|IO_new_file_write"},
    {kMovesBytes | kReads, "read|readv|recv|recvfrom|recvmsg"},
    {kReads, "accept|accept4"},
    {kSleeps, "sleep|usleep|nanosleep|clock_nanosleep|thrd_sleep"},
    {kAwaits,
     "pthread_join|pthread_clockjoin*|pthread_timedjoin*|pthread_cond_wait*|pthread_cond_timedwait*|"
     "pthread_cond_clockwait*|cnd_wait|cnd_timedwait|thrd_join|sem_wait|sem_timedwait|sem_clockwait|"
     "new_sem_wait*|futex_*|syscall|poll|ppoll|select|pselect|epoll_wait|"
     "epoll_pwait|sigsuspend|std::thread::join|std::condition_variable::wait"},
    {kAwaits | kAwaitsChild, "wait|wait3|wait4|waitpid|waitid"},
    {kAwaits | kLocks,
     "pthread_mutex_lock|pthread_mutex_timedlock|pthread_mutex_clocklock|pthread_mutex_unlock*|mtx_lock|"
     "mtx_unlock|pthread_rwlock_*|lll_lock_wait*"},
    {kStaysInProcess,
     "pthread_join|pthread_clockjoin*|pthread_cond_*|cnd_*|thrd_join|std::thread::join|std::condition_"
     "variable::wait"},
    {kLocks | kIdles, "pthread_spin_lock"},
    {kAwaits | kMeets, "pthread_barrier_wait"},
    {kMaySpin, "sched_yield|thrd_yield"},
    {kStartsUp, "dlopen|dl_start*|dl_init|dl_sysdep_start|exit|execve"},
};

constexpr Row kAnyFunctions[] = {
    {kStartsUp,
     "_find_and_load*|_lazy_init|Py_InitializeFromConfig|Py_FinalizeEx|[exec and loading]|MPI_Init*|"
     "PMPI_Init*|MPI_Finalize|PMPI_Finalize|ompi_mpi_init|ompi_mpi_finalize|cuInit|cuDevicePrimaryCtx*|"
     "cuCtxCreate*|cuModuleLoad*|cuLibraryLoad*|hipInit|hsa_init|zeInit|clGetPlatformIDs|clGetDeviceIDs|"
     "clCreateContext*|clBuildProgram|ncclCommInit*|cublasCreate*|cudnnCreate"},
    {kAllocates, "cudaMalloc*|cudaHostAlloc|cuMemAlloc*|hipMalloc*|clCreateBuffer|zeMemAlloc*"},
    {kAllocates | kFrees, "cudaFree*|cuMemFree*|hipFree*|clReleaseMemObject|zeMemFree"},
    {kPlansGpuWork, "aten::cudnn_*|aten::miopen_*"},  // all that a trace shows of those libraries
    {kCallsMpi, "MPI_*|PMPI_*"},
    {kAwaits | kAwaitsChild, "Popen._wait"},  // which polls if it has a timeout
    {kThrows, "__cxa_throw|__cxa_rethrow|_Unwind_RaiseException|_Unwind_Resume*"},
    {kConverts, "_aligned_contig_cast_*|_aligned_cast_*|_contig_cast_*"},
    {kAwaitsOneTask, "Pool.apply|Future.result|std::future<*"},
    {kBeginsChild, "BaseProcess._bootstrap|_bootstrap"},
    {kUsesWorkers, "*_MultiProcessingDataLoaderIter*"},
    {kUsesWorkers | kServesBatches, "_worker_loop"},
    {kManagesWorkers,
     "_MultiProcessingDataLoaderIter.__init__|_MultiProcessingDataLoaderIter._shutdown_workers"},
    {kIsGenerated, "[jit]"},
    {kLaunchesForCaller | kIsSystem,
     "__device_stub__Z*|__wrapper__device_stub*|void __wrapper__device_stub*"},
    {kLoadsData, "enumerate(DataLoader)*|*DataLoaderIter*|IteratorGetNext*"},
    {kMaySpin,
     "barrier|barrier(*|*::barrier|*::barrier(*|*spin_barrier*|*thread_barrier*|*barrier_wait*|*barrier::*|*"
     "Barrier::*|"
     "*spin_wait*|*spin_until*|*spin_lock*|*spinlock*|*SpinLock*|*busy_wait*"},
};

constexpr std::string_view kSystemModules =
    "libc.so*|libc-2*|libm.so*|libm-2*|libmvec*|libpthread*|libdl*|librt.so*|ld-*|libstdc++*|libc++*|libgcc*|"
    "libgfortran*|libgomp*|libomp*|libiomp*|libjemalloc*|libtcmalloc*|libmimalloc*|libpython*|[*";
constexpr std::string_view kMpiModules = "libmpi*|libopen-pal*|libopen-rte*|libpmix*|mca_*|libuc*|libfabric*";
constexpr std::string_view kGpuModules =
    "libcuda*|libcupti*|libnvidia*|libamdhip*|libhsa-runtime*|libOpenCL*|libpocl*|libze_*";
constexpr std::string_view kGpuPlannerModules =
    "libcudnn*|libcublas*|libcufft*|libcusolver*|libcusparse*|libnvrtc*|libnvJitLink*|libMIOpen*|librocblas*|"
    "libhipblas*|librocfft*|libamd_comgr*";
constexpr std::string_view kSystemFiles =
    "/usr/include/*|*/include/c++/*|*/lib/gcc/*|/rustc/*|*/sysdeps/*|*.cudafe1.*|*/include/cuda_*|*/include/"
    "vector_types.h|"
    "*/include/crt/*";

constexpr Row kPythonFiles[] = {
    {kLoadsData, "*/torch/utils/data/*|torch/utils/data/*|*/nvidia/dali/*"},
    {kMakesSamples, "*torch/utils/data/_utils/fetch.py"},
};

bool matches_one(std::string_view text, std::string_view pattern) {
  const bool has_any_start = pattern.starts_with('*');
  const bool has_any_end = pattern.ends_with('*');
  pattern = pattern.substr(has_any_start, pattern.size() - has_any_start - has_any_end);
  if (has_any_start) return has_any_end ? text.find(pattern) != text.npos : text.ends_with(pattern);
  return has_any_end ? text.starts_with(pattern) : text == pattern;
}

bool matches(std::string_view text, std::string_view patterns) {
  for (size_t start = 0; start < patterns.size();) {
    const size_t end = std::min(patterns.find('|', start), patterns.size());
    if (matches_one(text, patterns.substr(start, end - start))) return true;
    start = end + 1;
  }
  return false;
}

template <size_t kCount>
Purposes look_up(const Row (&rows)[kCount], std::string_view name) {
  Purposes found = 0;
  for (const Row& row : rows) found |= matches(name, row.patterns) ? row.purposes : 0;
  return found;
}

std::string_view bare_name(std::string_view name) {
  name = name.substr(0, name.find_first_of("(@"));
  for (const std::string_view prefix : {"__GI_", "__libc_"}) {
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  }
  return name.substr(std::min(name.find_first_not_of('_'), name.size()));
}

// A trace has only such a call's name, and so has a runtime that was linked into the program.
bool is_gpu_api(std::string_view name) {
  const size_t capital = name.find_first_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ");
  return name.starts_with("hsa_") || name.starts_with("libcudart_static_") ||
         (capital != name.npos && matches(name.substr(0, capital), "cuda|cu|hip|cl|ze"));
}

// A destructor, an assignment, or a constructor from a constant of its own class.
bool copies_object(std::string_view name) {
  const size_t open = name.find('(');
  if (open == name.npos) return false;
  const std::string_view function = name.substr(0, open);
  const size_t scope = function.rfind("::");
  if (scope == function.npos) return false;
  const std::string_view type = function.substr(0, scope);
  const std::string_view member = function.substr(scope + 2);
  const std::string_view parameters = name.substr(open + 1);
  const bool takes_own_type = parameters.starts_with(type) && parameters.substr(type.size()) == " const&)";
  return member.starts_with('~') || (takes_own_type && (member == "operator=" || type.ends_with(member)));
}

Purposes purposes_of_label(std::string_view label) {
  if (label == kGilLabel) return kAwaits | kTakesGil;
  if (label == openmp::kLockFrame) return kIdles | kLocks;
  if (label == openmp::kBarrierFrame) return kIdles | kMeets;
  // The runtime's own time is nearly all spent spinning until a team has started.
  if (label == openmp::kIdleFrame || label == openmp::kTaskwaitFrame || label == openmp::kRuntimeFrame)
    return kIdles;
  return look_up(kAnyFunctions, label);
}

}  // namespace

Purposes purposes_of(const FrameNames& frame) {
  const std::string_view name = frame.function;
  if (name.starts_with('[')) return purposes_of_label(name) | kIsSystem;
  // A C++ name's parameters say nothing of what it does.
  Purposes found = look_up(kAnyFunctions, name.substr(0, frame.file.empty() ? name.npos : name.find('(')));
  if (frame.is_python) return found | look_up(kPythonFiles, frame.file);
  if (copies_object(name)) found |= kCopiesObject;
  if (frame.module == "[jit]") return 0;  // a perf map has named it, and it is the program's
  if (matches(frame.module, "libwavelens*|libcupti*")) found |= kIsProfiler;
  if (matches(frame.module, kGpuPlannerModules)) found |= kPlansGpuWork;
  if (matches(frame.module, kMpiModules)) found |= kCallsMpi;
  if (matches(frame.module, kGpuModules) || (frame.file.empty() && is_gpu_api(name))) found |= kCallsGpu;
  const bool is_of_system = (found & kIsProfiler) != 0 || matches(frame.module, kSystemModules);
  if (is_of_system) found |= look_up(kSystemFunctions, bare_name(name));
  const bool is_no_place = is_of_system || (found & (kCallsMpi | kCallsGpu)) != 0 ||
                           matches(frame.file, kSystemFiles) ||
                           matches(name, "std::*|_start|*+0x*|*@plt|__device_stub*");
  return found | (is_no_place ? Purposes{kIsSystem} : 0);
}

bool stands_in_for_kernel(std::string_view caller, std::string_view stub) {
  if (const size_t inner = caller.rfind(")::", caller.find('<')); inner != caller.npos)
    caller.remove_prefix(inner + 3);  // (anonymous namespace)::
  caller = caller.substr(0, caller.find_first_of("<("));
  caller = caller.substr(caller.find_last_of(": ") + 1);
  // It is there after its length, where the stub's name is mangled.
  return stub.find(std::to_string(caller.size()).append(caller)) != stub.npos ||
         stub.find(std::string("__device_stub_").append(caller)) != stub.npos;
}

bool says_nothing_of_work(std::string_view function) {
  return matches(function,
                 "[*|*+0x*|*@plt|Py*|_Py*|*dispatch*|*vectorcall*|*fastcall*|*wrap*|*_call_impl|cfunction_*|"
                 "ffi_*|*ctypes*|_call_function_pointer");
}

bool is_unnamed_in_libc(std::string_view function) {
  return matches(function, "libc.so*|libc-2*|libpthread*");
}

bool is_private_lock(std::string_view function) {
  return bare_name(function) == "lll_lock_wait_private";
}

bool is_atomic_instruction(std::string_view text) {
  if (text.starts_with("xchg ")) return text.find('[') != text.npos;
  return matches(text, "lock *|ldadd*|ldclr*|ldset*|ldeor*|cas*|swp*|stxr*|stlxr*|stwcx.*|stdcx.*");
}

bool is_tuned_matrix_kernel(std::string_view name) {
  return matches(
      name,
      "maxwell_*|volta_*|turing_*|ampere_*|sm7*|sm8*|sm9*|sm10*|sm12*|*cublas*|*magma_*|*gemmk1*|*gemmSN*|"
      "*cutlass*|*cudnn*|*xmma*|nvjet*|*flash*|*fmha*|Cijk_*|*miopen*|*winograd*|*wgrad*|*dgrad*|"
      "*implicit_convolve*");
}

}  // namespace wavelens::format
