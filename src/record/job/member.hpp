#pragma once

#include <string>

#include "record/job/seat.hpp"
#include "record/job/shared_name.hpp"
#include "record/options.hpp"

namespace wavelens::record {

// One of the recorders that a launcher started, in the recording that they share. Each step takes a few file
// operations, however many they are.
class JobMember {
 public:
  // `program` names the directory, if the options do not. Throws Error.
  JobMember(const RecordOptions& options, const JobPlace& place, const std::string& program);
  JobMember(const JobMember&) = delete;
  JobMember& operator=(const JobMember&) = delete;
  ~JobMember();

  const Seat& seat() const { return seat_; }
  const std::string& launch() const { return launch_; }
  // Ends the names of this recorder's streams, which its host and pid alone may not tell from another's.
  std::string stream_tag() const;

  // The program has started. The first member to say so is the steward, and clears away what is replaced.
  void begin();
  bool is_steward() const { return is_steward_; }
  // True for only one of the members that ask with this word.
  bool is_first_to(const std::string& deed) const;

  // Returns whether no other member runs, or is about to. One that was killed seems to run for ever.
  bool leave();
  // How many had come by then.
  size_t member_count() const { return member_count_; }

 private:
  std::string launch_tag() const;
  std::string running() const { return seat_.shared() + "/running"; }
  std::string presence() const;
  void enter() const;
  bool step_out() const;
  void clear_earlier_recording() const;
  bool is_another_coming();

  int32_t rank_;
  uint32_t expected_;
  std::string launch_;
  SharedName name_;
  Seat seat_;
  bool has_begun_ = false;
  bool has_left_ = false;
  bool is_steward_ = false;
  size_t member_count_ = 0;
};

}  // namespace wavelens::record
