#include "runtime/time_ledger.hpp"

#include <gtest/gtest.h>

#include <random>
#include <utility>

namespace wavelens::runtime {
namespace {

// Runs a thread by whole periods of 1 ms, with a kernel tick after every fourth.
class Ledger : public testing::Test {
 protected:
  void SetUp() override { ledger.begin(kMillisecond); }

  void run(int periods, bool is_in_kernel, int periods_per_signal = 1,
           int64_t real_period_ns = kMillisecond) {
    for (int period = 1; period <= periods; ++period) {
      cpu_ns += real_period_ns;
      user_ns += is_in_kernel ? 0 : real_period_ns;
      if (!is_in_kernel && period % periods_per_signal == 0) {
        ledger.on_period();
        charge(to_user_ns);
      }
      if (period % 4 == 0 && ledger.on_tick({cpu_ns, user_ns, cpu_ns, is_in_kernel, false}, true) !=
                                 TimeLedger::Verdict::kSkip) {
        charge(is_in_kernel ? to_kernel_ns : to_user_ns);
      }
    }
  }

  void charge(int64_t& account) {
    if (ledger.due_ns() <= 0) return;
    account += ledger.due_ns();
    ledger.settle();
  }

  TimeLedger ledger;
  int64_t cpu_ns = 0, user_ns = 0, to_user_ns = 0, to_kernel_ns = 0;
};

TEST_F(Ledger, KernelTimeGoesToKernelTicks) {
  run(100, false);
  run(300, true);
  run(100, false);
  EXPECT_EQ(to_user_ns, 200 * kMillisecond);
  EXPECT_EQ(to_kernel_ns, 300 * kMillisecond);
}

TEST_F(Ledger, OneTickTakesLittleOfAnOldBacklog) {
  run(48, false, 2);  // half of it is spent in the kernel, where no tick finds the thread
  run(4, true);
  EXPECT_EQ(to_kernel_ns, (4 + 8) * kMillisecond);
  run(8, true);
  EXPECT_EQ(cpu_ns - to_user_ns - to_kernel_ns, 4 * kMillisecond);  // the reserve
}

// Drives a ledger as the kernel does. A period that ends in the kernel is dropped, and ticks that fall in a
// system call are delivered as one when it returns.
class SteadyLoop {
 public:
  enum class Part { kFaults, kComputing, kCall };

  SteadyLoop() { ledger_.begin(kPeriod); }

  void pass(Part part, int64_t length_us) {
    for (int64_t left = length_us * kMicrosecond; left > 0; left -= kStep) {
      step(part);
      if (part != Part::kCall) deliver_tick(false);
    }
    if (part == Part::kCall) deliver_tick(true);
  }

  double share_of_call() const { return static_cast<double>(charged_ns_) / static_cast<double>(called_ns_); }

 private:
  static constexpr int64_t kStep = 10 * kMicrosecond;
  static constexpr int64_t kPeriod = 990 * kMicrosecond;
  static constexpr int64_t kTick = 4 * kMillisecond;

  void step(Part part) {
    cpu_ns_ += kStep;
    if (part == Part::kCall) called_ns_ += kStep;
    if (part == Part::kComputing && cpu_ns_ % kPeriod == 0) ledger_.on_period();
    ledger_.settle();
    if (cpu_ns_ % kTick != 0) return;
    is_tick_due_ = true;
    counted_ns_ += kTick;
    if (part == Part::kComputing) user_ns_ += kTick;
  }

  void deliver_tick(bool is_leaving_call) {
    if (!std::exchange(is_tick_due_, false)) return;
    ledger_.on_tick({cpu_ns_, user_ns_, counted_ns_, is_leaving_call, false}, true);
    if (is_leaving_call) charged_ns_ += ledger_.due_ns();
  }

  TimeLedger ledger_;
  int64_t cpu_ns_ = 0, user_ns_ = 0, counted_ns_ = 0, charged_ns_ = 0, called_ns_ = 0;
  bool is_tick_due_ = false;
};

// Page faults, computing, a system call, and computing for a random while, over and over.
double share_of_call(int64_t computing_us, int64_t call_us) {
  SteadyLoop loop;
  std::minstd_rand random;
  for (int round = 0; round < 4000; ++round) {
    loop.pass(SteadyLoop::Part::kFaults, computing_us * 6 / 10);
    loop.pass(SteadyLoop::Part::kComputing, computing_us);
    loop.pass(SteadyLoop::Part::kCall, call_us);
    loop.pass(SteadyLoop::Part::kComputing, static_cast<int64_t>(random() % 4000));
  }
  return loop.share_of_call();
}

TEST(LedgerInALoop, AShortCallGetsItsShareWhereverTheTickBeforeItFalls) {
  for (int64_t computing_us = 4000; computing_us <= 8000; computing_us += 500)
    EXPECT_NEAR(share_of_call(computing_us, computing_us / 7), 1, 0.25) << computing_us;
}

TEST(LedgerInALoop, CallsOfAnyLengthGainLittleFromALateTick) {
  for (const int64_t call_us : {500, 1500, 3000, 6000}) {
    double sum = 0, count = 0;
    for (int64_t computing_us = 4000; computing_us <= 14'000; computing_us += 1000, ++count) {
      const double share = share_of_call(computing_us, call_us);
      EXPECT_NEAR(share, 1, 0.3) << computing_us << " " << call_us;
      sum += share;
    }
    EXPECT_NEAR(sum / count, 1, 0.15) << call_us;
  }
}

TEST_F(Ledger, AtAHighRateATickInOurOwnSignalLeavesTheBacklog) {
  ledger.begin(100 * kMicrosecond);
  const auto tick_after = [&](int periods, bool is_in_kernel) {
    for (int period = 0; period < periods; ++period) ledger.on_period();
    charge(to_user_ns);
    cpu_ns += 4 * kMillisecond;
    user_ns += is_in_kernel ? 0 : 4 * kMillisecond;
    return ledger.on_tick({cpu_ns, user_ns, cpu_ns, false, false}, true);
  };
  EXPECT_EQ(tick_after(10, false), TimeLedger::Verdict::kSkip);  // a system call ended between ticks
  EXPECT_EQ(tick_after(40, true), TimeLedger::Verdict::kSkip);
  EXPECT_EQ(tick_after(36, true), TimeLedger::Verdict::kSample);  // a tenth went to page faults
  EXPECT_EQ(ledger.due_ns(), 3400 * kMicrosecond);
}

TEST_F(Ledger, TimeStaysTrueWhenFewerSignalsAreDelivered) {
  run(4000, false, 10);
  EXPECT_NEAR(static_cast<double>(to_user_ns), static_cast<double>(cpu_ns), 32 * kMillisecond);
}

TEST_F(Ledger, TimeStolenByAHypervisorIsNotCharged) {
  run(4000, false, 1, 800 * kMicrosecond);
  EXPECT_NEAR(static_cast<double>(to_user_ns), static_cast<double>(cpu_ns), 2 * kMillisecond);
}

TEST_F(Ledger, KernelTimeIsChargedNearbyWhenTicksMissTheThread) {
  for (int period = 0; period < 11; ++period) {
    EXPECT_FALSE(ledger.has_missed_ticks());
    ledger.on_period();
    charge(to_user_ns);
  }
  ASSERT_TRUE(ledger.has_missed_ticks());
  ledger.take_backlog(25 * kMillisecond);
  EXPECT_EQ(ledger.due_ns(), 14 * kMillisecond);
}

TEST_F(Ledger, ALongSilenceInUserModeIsABlockedSignalButOneInTheKernelIsNot) {
  EXPECT_EQ(ledger.on_tick({kSecond, 0, kSecond, true, false}, true), TimeLedger::Verdict::kSample);
  ledger.settle();
  EXPECT_EQ(ledger.on_tick({2 * kSecond, kSecond, 2 * kSecond, true, false}, true),
            TimeLedger::Verdict::kSignalWasBlocked);
  EXPECT_EQ(ledger.due_ns(), kSecond);
}

}  // namespace
}  // namespace wavelens::runtime
