#include "import/waves/decoder.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <cstring>
#include <exception>

#include "base/text.hpp"
#include "binary/elf_file.hpp"
#include "import/input.hpp"

namespace wavelens::importers::waves {
namespace {

constexpr const char* kVariable = "WAVELENS_TRACE_DECODER";
constexpr const char* kRemedy =
    "Build projects/rocprof-trace-decoder of AMD's repository ROCm/rocm-systems, and set "
    "WAVELENS_TRACE_DECODER to "
    "the path of librocprof-trace-decoder.so. The older binary-only release is not used. Or open the "
    "ui_output "
    "folder that rocprofv3 writes.";

enum Status : int { kSuccess, kFailure, kTooSmall, kInvalid };

// Only the open-source library has handles.
constexpr const char* kCreate = "rocprof_trace_decoder_create_handle";
constexpr const char* kDestroy = "rocprof_trace_decoder_destroy_handle";
constexpr const char* kSetCallback = "rocprof_trace_decoder_set_isa_callback";
constexpr const char* kParse = "rocprof_trace_decoder_parse";

struct Handle {
  uint64_t number = 0;
};

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

bool is_open_source(const std::string& path) {
  Fd file = open_regular_file(path);
  const std::unique_ptr<binary::ElfFile> library = file ? binary::ElfFile::open(std::move(file)) : nullptr;
  return library && library->section_bytes(".dynstr").find(kCreate) != std::string_view::npos;
}

// No exception may pass through the library.
struct Call {
  const Decoder::Client& client;
  std::exception_ptr thrown;

  Status guarded(const auto& work) {
    try {
      return thrown ? kFailure : work();
    } catch (...) {
      thrown = std::current_exception();
      return kFailure;
    }
  }
};

Status on_records(abi::Record kind, void* records, uint64_t count, void* data) {
  auto& call = *static_cast<Call*>(data);
  return call.guarded([&] {
    call.client.take(kind, records, count);
    return kSuccess;
  });
}

Status on_address(char* text, uint64_t* size, uint64_t* text_size, abi::Pc pc, void* data) {
  auto& call = *static_cast<Call*>(data);
  return call.guarded([&] {
    const Decoder::Instruction found = call.client.instruction_at(pc);
    if (found.text.empty()) return kInvalid;
    if (std::exchange(*text_size, found.text.size()) < found.text.size()) return kTooSmall;
    std::memcpy(text, found.text.data(), found.text.size());
    *size = found.size;
    return kSuccess;
  });
}

template <class... Arguments>
Status call_in(void* library, const char* name, Arguments... arguments) {
  return reinterpret_cast<Status (*)(Arguments...)>(dlsym(library, name))(arguments...);
}

}  // namespace

std::string find_decoder() {
  if (std::string named = variable(kVariable); !named.empty()) return is_open_source(named) ? named : "";
  const std::string rocm = variable("ROCM_PATH");
  const std::string folders =
      fmt::format("{}:{}:/opt/rocm/lib:/usr/local/lib:/usr/lib64:/usr/lib/x86_64-linux-gnu:/usr/lib",
                  variable("LD_LIBRARY_PATH"), rocm.empty() ? "" : rocm + "/lib");
  for (const std::string_view folder : split(folders, ':')) {
    std::string path = fmt::format("{}/librocprof-trace-decoder.so", folder);
    if (!folder.empty() && is_open_source(path)) return path;
  }
  return {};
}

Decoder::Decoder() {
  const std::string path = find_decoder();
  if (path.empty()) {
    throw Error(variable(kVariable).empty()
                    ? "raw thread traces need AMD's open-source rocprof-trace-decoder, which was not found"
                    : fmt::format("{} is not AMD's open-source rocprof-trace-decoder",
                                  shell_quoted(variable(kVariable))),
                kRemedy);
  }
  library_ =
      dlopen((path.find('/') == std::string::npos ? "./" + path : path).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library_ == nullptr) throw Error(fmt::format("cannot load the trace decoder: {}", dlerror()), kRemedy);
  for (const char* name : {kCreate, kDestroy, kSetCallback, kParse}) {
    if (dlsym(library_, name) == nullptr)
      throw Error(fmt::format("{} lacks {}", shell_quoted(path), name), kRemedy);
  }
}

void Decoder::decode(std::string_view bytes, const Client& client) const {
  Call call{client};
  Handle handle;
  Status status = call_in(library_, kCreate, &handle);
  if (status == kSuccess) {
    status = call_in(library_, kSetCallback, handle, &on_address, &call);
    if (status == kSuccess)
      status = call_in(library_, kParse, handle, bytes.data(), uint64_t{bytes.size()}, &on_records, &call);
    call_in(library_, kDestroy, handle);
  }
  if (call.thrown) std::rethrow_exception(call.thrown);
  if (status != kSuccess) {
    throw Damage(fmt::format("could not be decoded to its end (status {})", static_cast<int>(status)),
                 "If this is a copy, copy it again. Otherwise use a decoder that knows this GPU.");
  }
}

}  // namespace wavelens::importers::waves
