#include "record/gpu/code_objects.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstring>

#include "binary/content_hash.hpp"
#include "binary/gpu_code.hpp"
#include "format/directory.hpp"
#include "record/machine.hpp"

namespace wavelens::record {
namespace {

constexpr uint64_t kLargestCodeObject = uint64_t{2} << 30;

// Returns 0 or the errno. Another recorder of the job may be writing the same bytes.
int write_whole(const std::string& path, std::string_view bytes) {
  if (access(path.c_str(), F_OK) == 0) return 0;
  if (const int error = make_directories(std::string(directory_name(path)))) return error;
  const std::string unfinished = fmt::format("{}.{}-{}", path, host_name(), getpid());
  const Fd file(open(unfinished.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  int error = file ? write_all(file.get(), bytes) : errno;
  if (error == 0 && rename(unfinished.c_str(), path.c_str()) != 0) error = errno;
  if (error != 0) unlink(unfinished.c_str());
  return error;
}

const char* suffix_for(uint16_t machine) {
  constexpr uint16_t kIntelGpu = 205;  // an older elf.h has no name for it
  return machine == EM_CUDA ? ".cubin" : machine == kIntelGpu ? ".zebin" : ".hsaco";
}

}  // namespace

bool GpuCodeObjects::add_piece(const ring::GpuCodePiece& piece, std::string_view bytes) {
  if (piece.whole_size > kLargestCodeObject) return false;
  std::string& whole = unfinished_[piece.code];
  if (piece.offset == 0) whole.clear();
  if (piece.offset != whole.size()) return true;  // an earlier piece was dropped, and that has been counted
  whole += bytes;
  if (whole.size() < piece.whole_size) return true;
  if (!objects_.contains(piece.code)) store(piece.code, whole);
  unfinished_.erase(piece.code);
  return true;
}

void GpuCodeObjects::store(uint64_t code, std::string_view bytes) {
  if (!bytes.starts_with(ELFMAG)) return;
  const std::string id = fmt::format("x{:016x}", binary::content_hash(bytes));
  const std::string path = format::code_object_path(out_.run.directory, id);
  if (const int error = write_whole(path, bytes)) {
    return out_.builder.add_loss({"gpu code",
                                  fmt::format("a GPU's code object was not stored: {}", std::strerror(error)),
                                  "Record where there is more room.", 1});
  }
  const std::unique_ptr<binary::ElfFile> file = binary::ElfFile::open(open_regular_file(path));
  if (file == nullptr) return;
  const std::string name = id.substr(1, 8) + suffix_for(file->header().e_machine);
  objects_[code] = {{id, format::ModuleKind::kGpuCode, name}, binary::function_addresses(*file)};
}

std::optional<Frame> GpuCodeObjects::start_of(uint64_t code, std::string_view function) {
  const auto object = objects_.find(code);
  if (object == objects_.end()) return std::nullopt;
  const auto found = object->second.functions.find(function);
  if (found == object->second.functions.end() && !function.empty()) return std::nullopt;
  return Frame{out_.paths.module(object->second.module), function.empty() ? 0 : found->second};
}

bool GpuCodeObjects::has_function(uint64_t code, std::string_view function) const {
  const auto object = objects_.find(code);
  return object != objects_.end() && object->second.functions.contains(function);
}

}  // namespace wavelens::record
