// The two functions of PyTorch that the runtime hooks. All their arguments, results and exceptions must pass.

#include <cstdio>
#include <memory>
#include <stdexcept>
#include <vector>

namespace at {
struct Tensor {};
}  // namespace at

namespace torch::autograd {

struct Edge {};
struct ReadyQueue {};
using Edges = std::vector<Edge>;
using Tensors = std::vector<at::Tensor>;

struct Engine {
  virtual ~Engine() = default;
  virtual Tensors execute(const Edges& roots, const Tensors& inputs, bool first, bool second, bool third,
                          const Edges& outputs);
  virtual void thread_init(int device, const std::shared_ptr<ReadyQueue>& queue, bool flag);
};

Tensors Engine::execute(const Edges& roots, const Tensors& inputs, bool first, bool second, bool third,
                        const Edges& outputs) {
  std::printf("%zu %zu %d%d%d %zu\n", roots.size(), inputs.size(), first, second, third, outputs.size());
  if (second) throw std::runtime_error("caught");
  return inputs;
}

void Engine::thread_init(int device, const std::shared_ptr<ReadyQueue>&, bool flag) {
  std::printf("%d %d\n", device, flag);
}

extern "C" void use_engine() {
  Engine engine;
  std::printf("%zu\n", engine.execute(Edges(1), Tensors(2), true, false, true, Edges(3)).size());
  try {
    engine.execute(Edges(4), {}, false, true, false, Edges(5));
  } catch (const std::runtime_error& error) {
    std::puts(error.what());
  }
  engine.thread_init(7, {}, true);
}

}  // namespace torch::autograd
