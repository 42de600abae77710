#pragma once

#include <stdexcept>
#include <string>

namespace wavelens {

// A failure to show to the user: what() is the cause, remedy() is what to do about it.
class Error : public std::runtime_error {
 public:
  Error(const std::string& cause, std::string remedy) : runtime_error(cause), remedy_(std::move(remedy)) {}
  const std::string& remedy() const { return remedy_; }

 private:
  std::string remedy_;
};

// The command line was wrong, as opposed to the work having failed.
class UsageError : public Error {
 public:
  using Error::Error;
};

// "<action>: <what the errno means>", with the remedy that usually fits that errno.
Error system_error(const std::string& action, int error_number);

}  // namespace wavelens
