#pragma once

namespace wavelens {

// While one lives that `is_on`, tell() says nothing on its thread: for what another process says too.
class Silence {
 public:
  explicit Silence(bool is_on);
  Silence(const Silence&) = delete;
  Silence& operator=(const Silence&) = delete;
  ~Silence();

 private:
  bool was_on_;
};

}  // namespace wavelens
