// The names under which messages and collectives are stored. Scripts rely on them: never change one.
//
// The two ends of a message are in different streams, and neither knows of the other. Each is a span whose
// values say enough to find the other: within one Process::job, a send and a receive are one message if they
// agree in communicator, sender, receiver, tag and number. Every rank is one of the whole job.
#pragma once

#include <cstdint>
#include <string_view>

namespace wavelens::format {

namespace category {
constexpr std::string_view kMpi = "mpi";  // a call, under its C name
// An end of a message, or of a collective, that its call's span cannot stand for: a call may start or
// complete several. It has that call's name, start, length and call path, and the message's bytes. A receive
// whose message a blocking probe had just found starts with that probe.
constexpr std::string_view kMessage = "message";
constexpr std::string_view kOpenMp = "openmp";
}  // namespace category

namespace value {
// The same number in all its members, below 2^53. 0 is the communicator of the whole job.
constexpr std::string_view kCommunicator = "comm";
constexpr std::string_view kPeer = "peer";
constexpr std::string_view kTag = "tag";

// A span has at most one of the next six. The first three number a message, from 0, among those with the same
// communicator, sender, receiver and tag. Those that went unrecorded in a pause are counted too.
constexpr std::string_view kSent = "sent";          // on the call that started it
constexpr std::string_view kReceived = "received";  // on the call that completed it
// On a later call that completed its sending, if it is large enough to have had to wait for its receiver.
constexpr std::string_view kDelivered = "delivered";
// These number a collective likewise among those of its communicator.
constexpr std::string_view kCollective = "collective";  // on a call that enters it and stays until it is done
constexpr std::string_view kStarted = "started";        // on one that only enters it
constexpr std::string_view kCompleted = "completed";    // on the call or the kernel that then sees it done

// Each span with one of those three has these too.
constexpr std::string_view kCommunicatorSize = "comm_size";
constexpr std::string_view kFlow = "flow";
constexpr std::string_view kRoot = "root";  // only where the flow has one

// Beside kReceived: how many nanoseconds before the span an earlier call posted the receive.
constexpr std::string_view kPostedBefore = "posted_before";
// 1 on a call that had not returned when its process, or the recording, ended. A recorder may be killed
// before it can say so, and so it also tells of a call that has lasted long, by a kMessage with this value
// and at most kStarted for a number. If the call does return, its own span follows.
constexpr std::string_view kUnfinished = "unfinished";
// 1 on a call that sends its bytes to its peer's memory, and -1 on one that fetches them from there.
constexpr std::string_view kOneSided = "one_sided";
// On a span that stands for so many calls that polled and found nothing. Its length is their sum.
constexpr std::string_view kPolls = "polls";
}  // namespace value

// Who cannot leave a collective before whom has entered it.
enum class Flow : uint8_t {
  kAll = 0,       // nobody before everybody
  kFromRoot = 1,  // nobody before the root
  kToRoot = 2,    // the root not before everybody
  kLoose = 3,     // there is no such rule, as for a scan or an exchange that may be empty
};

namespace fact {
// In the stream of a recorder that a launcher started as one rank of a job.
constexpr std::string_view kRank = "rank";
constexpr std::string_view kRankCount = "rank_count";      // absent if the launcher does not say
constexpr std::string_view kChosenRanks = "chosen_ranks";  // as in "0,4-7", if not all were to be recorded
// Readers add these.
constexpr std::string_view kHostCount = "host_count";  // where there are several
constexpr std::string_view kMessages = "messages";     // how many sends were matched to receives
constexpr std::string_view kCollectives = "collectives";
constexpr std::string_view kPartialCollectives = "partial_collectives";  // which lack the entry of some rank
constexpr std::string_view kCutRanks = "cut_ranks";  // whose streams are unfinished, in any job
constexpr std::string_view kLargestShiftNs = "largest_clock_shift_ns";  // absent if no clock was moved
}  // namespace fact

}  // namespace wavelens::format
