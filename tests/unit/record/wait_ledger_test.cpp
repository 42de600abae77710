#include <gtest/gtest.h>

#include "record/outside/wait_ledger.hpp"

namespace wavelens::record {
namespace {

WaitLedger::Look look(int64_t now_ms, int64_t cpu_ms, int64_t runnable_ms, uint64_t turns, bool is_blocked) {
  return {now_ms * kMillisecond, {cpu_ms * kMillisecond, runnable_ms * kMillisecond, turns}, is_blocked};
}

TEST(WaitLedger, AWaitThatIsSeenLateGetsAllItsTime) {
  WaitLedger ledger(look(0, 0, 0, 0, false));
  const WaitLedger::Shares first = ledger.on_look(look(50, 5, 0, 1, true));
  EXPECT_TRUE(first.is_new);
  EXPECT_EQ(first.present_ns, 45 * kMillisecond);
  EXPECT_EQ(ledger.on_look(look(60, 5, 0, 1, true)).present_ns, 10 * kMillisecond);
  EXPECT_EQ(ledger.on_last_word(look(68, 6, 0, 1, false)).ended_ns, 7 * kMillisecond);
  EXPECT_EQ(ledger.unseen_ns(), 0);
}

TEST(WaitLedger, TwoWaitsShareTheGapBetweenThemLessTheQueue) {
  WaitLedger ledger(look(0, 0, 0, 0, false));
  ledger.on_look(look(10, 0, 0, 1, true));
  const WaitLedger::Shares shares = ledger.on_look(look(20, 2, 4, 2, true));
  EXPECT_TRUE(shares.has_ended && shares.is_new);
  EXPECT_EQ(shares.runnable_ns, 4 * kMillisecond);
  EXPECT_EQ(shares.ended_ns, 2 * kMillisecond);
  EXPECT_EQ(shares.present_ns, 2 * kMillisecond);
}

TEST(WaitLedger, TimeInTheQueueIsNotTakenForWaitingBeforeItIsReported) {
  WaitLedger ledger(look(0, 0, 0, 0, false));
  ledger.on_look(look(10, 10, 0, 1, false));
  for (int64_t now_ms = 20; now_ms < 500; now_ms += 10) ledger.on_look(look(now_ms, 10, 0, 1, false));
  EXPECT_EQ(ledger.unseen_ns(), 0);
  EXPECT_EQ(ledger.on_look(look(500, 12, 488, 2, false)).runnable_ns, 488 * kMillisecond);
  EXPECT_EQ(ledger.unseen_ns(), 0);
}

TEST(WaitLedger, WaitsThatNoLookSawAreNotGivenToTheNextThatOneDoes) {
  WaitLedger ledger(look(0, 0, 0, 0, false));
  for (int64_t i = 1; i <= 10; ++i) ledger.on_look(look(10 * i, 7 * i, 0, i, false));
  EXPECT_EQ(ledger.on_look(look(110, 70, 0, 11, true)).present_ns, 10 * kMillisecond);
  EXPECT_EQ(ledger.take_unseen(), 30 * kMillisecond);
}

TEST(WaitLedger, AmongManyWaitsOneThatIsSeenGetsHalfOfEachGap) {
  WaitLedger ledger(look(0, 0, 0, 0, false));
  ledger.on_look(look(10, 0, 0, 1, true));
  WaitLedger::Look busy = look(20, 0, 0, 30, true);
  busy.is_busy = true;
  ledger.on_look(busy);
  busy.now_ns += 10 * kMillisecond;
  busy.clocks = {8 * kMillisecond, 0, 60};
  const WaitLedger::Shares shares = ledger.on_look(busy);
  EXPECT_EQ(shares.ended_ns + shares.present_ns, 2 * kMillisecond + 300 * kMicrosecond)
      << "ahead by 1% at most";
}

}  // namespace
}  // namespace wavelens::record
