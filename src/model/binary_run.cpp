#include "model/binary_run.hpp"

#include <charconv>

#include "base/error.hpp"
#include "base/text.hpp"
#include "binary/code/gpu_disassembly.hpp"
#include "binary/debug_info.hpp"
#include "binary/function_name.hpp"
#include "binary/gpu_code.hpp"
#include "binary/module_id.hpp"
#include "model/address_tree.hpp"
#include "model/code.hpp"
#include "model/digest.hpp"
#include "model/sources.hpp"
#include "record/seal/seal.hpp"

namespace wavelens::model {
namespace {

std::optional<uint64_t> address_in(std::string_view text) {
  text.remove_prefix(text.rfind('+') + 1);
  uint64_t address = 0;
  if (!text.starts_with("0x")) return std::nullopt;
  const auto [end, error] = std::from_chars(text.begin() + 2, text.end(), address, 16);
  return error == std::errc() && end == text.end() ? std::optional(address) : std::nullopt;
}

std::vector<uint64_t> chosen_addresses(const binary::ElfFile& file, const format::Module& module,
                                       const FunctionChoice& choice) {
  if (const std::optional<uint64_t> address = address_in(choice.wanted)) return {*address};
  const binary::DebugSearch search = binary::debug_search_for(file, module.path);
  const binary::Effort effort{.may_download = true};
  binary::Pager pager(false);
  const binary::DebugInfo debug(file, search, module.id, effort, pager);
  std::vector<binary::GpuFunction> functions =
      binary::gpu_functions(debug.separate_file() != nullptr ? *debug.separate_file() : file);
  std::erase_if(functions, [](const binary::GpuFunction& each) { return each.name.starts_with('$'); });
  std::vector<std::string> names;
  names.reserve(functions.size());
  for (const binary::GpuFunction& each : functions)
    names.push_back(binary::function_name(each.name, binary::Language::kUnknown));
  const std::string chosen = choice.choose(names, choice.wanted);
  std::vector<uint64_t> addresses;
  for (size_t i = 0; i < functions.size(); ++i) {
    if (names[i] == chosen) addresses.push_back(functions[i].range.start);
  }
  return addresses;
}

// A second round names what a CPU's code calls.
record::Sealed name_code(const binary::ElfFile& file, const format::Batch& batch) {
  record::Hits hits;
  record::add_hits(hits, batch);
  record::ModuleHits& module = hits.begin()->second;
  module.fd = file.fd();
  const record::SealOptions options{.keep_source = false, .keeps_all_code = true};
  record::Sealed sealed = record::seal("", hits, options);
  if (module.module.kind == format::ModuleKind::kGpuCode) return sealed;
  const format::NameIndex& names = sealed.names[module.module.id];
  for (const format::Location& location : batch.locations) {
    for (const format::Disassembly& row : disassemble(names, names.function_around(location.address))) {
      if (row.flow == format::ControlFlow::kCall && row.target != 0) module.addresses[row.target] = 0;
    }
  }
  return module.addresses.size() == batch.locations.size() ? std::move(sealed)
                                                           : record::seal("", hits, options);
}

}  // namespace

bool is_binary(const std::string& path) {
  return binary::ElfFile::open(open_regular_file(path)) != nullptr;
}

Run open_binary(const std::string& path, const FunctionChoice& choice, const SourceSearch& search) {
  const std::unique_ptr<binary::ElfFile> file = binary::ElfFile::open(open_regular_file(path));
  if (!file || (file->header().e_type == ET_REL && file->header().e_machine != EM_CUDA))
    throw Error(shell_quoted(path) + " is not linked",
                "Name an executable, a shared library or a GPU's code object.");
  const bool is_gpu = binary::is_gpu_machine(file->header().e_machine);
  format::Batch batch;
  batch.modules = {{binary::module_id(file->fd()),
                    is_gpu ? format::ModuleKind::kGpuCode : format::ModuleKind::kElf, path}};
  for (const uint64_t address : chosen_addresses(*file, batch.modules[0], choice)) {
    batch.nodes.push_back({0, static_cast<uint32_t>(batch.locations.size())});
    batch.locations.push_back({.address = address});
  }
  record::Sealed sealed = name_code(*file, batch);
  if (sealed.names.begin()->second.function_at(batch.locations.at(0).address).empty())
    throw Error("no function of a known size is there",
                "Give a name or an address that 'wavelens report' shows.");

  AddressTree tree;
  tree.add(batch);
  Digest digest{.addresses = tree.take_rows()};
  digest.run.losses = std::move(sealed.losses);
  if (file->section(".nv_fatbin") != nullptr || file->section(".hip_fatbin") != nullptr) {
    digest.add_loss({"names", "this is the host's code, and the GPU code that the binary holds is not read",
                     "Take that out with 'cuobjdump -xelf all' or roc-obj, and name the file that you get.",
                     1});
  }
  Run run = finish_run(std::move(digest), std::move(sealed.names), {});
  add_sources(run, search);
  return run;
}

}  // namespace wavelens::model
