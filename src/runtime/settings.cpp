#include "runtime/settings.hpp"

#include <cstring>

#include "format/instrument.hpp"

namespace wavelens::runtime {
namespace {

int hex_digit(char c) {
  if (c >= '0' && c <= '9') return c - '0';
  return c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

bool read_hex(const char*& text, void* out, size_t size) {
  for (size_t i = 0; i < size; ++i, text += 2) {
    if (hex_digit(text[0]) < 0 || hex_digit(text[1]) < 0) return false;
    static_cast<uint8_t*>(out)[i] = static_cast<uint8_t>(hex_digit(text[0]) << 4 | hex_digit(text[1]));
  }
  return true;
}

}  // namespace

const char* value_if_named(const char* entry, std::string_view name) {
  for (const char c : name) {
    if (*entry++ != c) return nullptr;
  }
  return *entry == '=' ? entry + 1 : nullptr;
}

const char* find_variable(char* const* environment, std::string_view name) {
  for (; environment != nullptr && *environment != nullptr; ++environment) {
    if (const char* value = value_if_named(*environment, name)) return value;
  }
  return nullptr;
}

bool Settings::load(char* const* environment) {
  for (size_t i = 0; i < kInheritedCount; ++i) {
    const std::string_view name = i == 0   ? ring::kSessionVariable
                                  : i == 1 ? ring::kGpuPlanVariable
                                  : i == 2 ? instrument::kServedVariable
                                           : ring::kProbeVariables[i - 3].name;
    const char* value = find_variable(environment, name);
    if (value == nullptr) continue;
    const char* entry = value - name.size() - 1;
    if (const size_t size = std::strlen(entry); size < sizeof inherited[i])
      std::memcpy(inherited[i], entry, size);
  }
  const char* digit = value_if_named(inherited[2], instrument::kServedVariable);
  for (; digit != nullptr && *digit >= '0' && *digit <= '9' && served_pid < INT32_MAX; ++digit)
    served_pid = 10 * served_pid + (*digit - '0');
  socket_path = value_if_named(inherited[0], ring::kSessionVariable);
  return socket_path != nullptr && read_hex(socket_path, &session, sizeof session) &&
         session.layout == ring::Session::kLayout && session.period_ns != 0 &&
         std::strlen(socket_path) <= ring::SocketAddress::kLongestPath;
}

}  // namespace wavelens::runtime
