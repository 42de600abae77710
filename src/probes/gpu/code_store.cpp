#include "probes/gpu/code_store.hpp"

namespace wavelens::gpu {
namespace {

constexpr size_t kMostUnloadedBytes = size_t{64} << 20;

}  // namespace

void CodeStore::load(uint64_t code, std::string_view bytes) {
  pthread_mutex_lock(&lock_);
  if (Copy* copy = copies_.find_or_add(handle(code))) {
    ++copy->loads;
    if (!copy->is_sent && copy->bytes == nullptr) {
      copy->bytes = static_cast<char*>(std::malloc(bytes.size()));
      copy->size = copy->bytes != nullptr ? bytes.size() : 0;
      std::copy_n(bytes.data(), copy->size, copy->bytes);
    }
  }
  pthread_mutex_unlock(&lock_);
}

void CodeStore::unload(uint64_t code) {
  pthread_mutex_lock(&lock_);
  Copy* copy = copies_.find(handle(code));
  if (copy != nullptr && copy->loads != 0 && --copy->loads == 0 && !copy->is_sent) {
    const size_t size = copy->size;
    while (!unloaded_.empty() && unloaded_bytes_ > kMostUnloadedBytes && unloaded_.begin()->code != code)
      forget_oldest();
    if (unloaded_.push({code, size})) unloaded_bytes_ += size;
  }
  pthread_mutex_unlock(&lock_);
}

void CodeStore::forget_oldest() {
  const auto [code, size] = *unloaded_.begin();
  unloaded_.erase(unloaded_.begin(), unloaded_.begin() + 1);
  unloaded_bytes_ -= size;
  const Copy* copy = copies_.find(handle(code));
  if (copy == nullptr || copy->loads != 0 || copy->is_sent) return;
  std::free(copy->bytes);
  copies_.erase(handle(code));
}

void CodeStore::send_once(uint64_t code, const Measurements& out) {
  pthread_mutex_lock(&lock_);
  if (Copy* copy = copies_.find(handle(code)); copy != nullptr && copy->bytes != nullptr) {
    out.add_code(code, {copy->bytes, copy->size});
    std::free(copy->bytes);
    *copy = {.loads = copy->loads, .is_sent = true};
  }
  pthread_mutex_unlock(&lock_);
}

}  // namespace wavelens::gpu
