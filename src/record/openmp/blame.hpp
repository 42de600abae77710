// Charges idle time to the code that caused it.
//
// The events say exactly how much idle time each working thread causes: that is its debt. They do not say
// where it was, so the debt is paid by its next sample that finds others idle.
#pragma once

#include <unordered_map>

#include "record/openmp/ledger.hpp"

namespace wavelens::record::openmp {

struct Debt {
  double ns = 0;
  Path payer;  // the last in this batch
};

// Within a team, the time of those that wait is shared equally among those that work.
struct Balance {
  void advance(int64_t now_ns) {
    const int64_t ns = now_ns - std::exchange(until_ns, now_ns);
    if (working == 0) {
      stalled_ns += ns;
    } else if (waiting != 0) {
      share_ns += static_cast<double>(ns) * waiting / working;
    }
  }

  int64_t until_ns = 0;
  uint32_t working = 0;
  uint32_t waiting = 0;
  double share_ns = 0;     // of one that has worked all along
  int64_t stalled_ns = 0;  // while nobody worked
};

// Those of one thread.
class Debts {
 public:
  Debt& serial() { return serial_; }
  // It stays where it is.
  Debt& imbalance_in(KeptPath region) { return imbalance_[region]; }

  static void pay(Ledger& ledger, uint32_t thread, Debt& debt, Use use, const Path& path) {
    const auto ns = static_cast<int64_t>(debt.ns);
    debt.ns -= static_cast<double>(ns);
    if (ns > 0) ledger.add_idle_sample(thread, path, use, ns);
    debt.payer = path;
  }

  // At the end of a batch. What no sample has taken goes to the last that took any, or else to the region.
  void pay_rest(Ledger& ledger, Paths& paths, uint32_t thread, KeptPath last_region) {
    const auto pay_one = [&](Debt& debt, Use use, KeptPath region) {
      if (debt.ns >= 1 && debt.payer.empty()) {
        const KeptPath unknown = paths.keep(region, paths.label(format::label::kNotSampled));
        ledger.add_idle_time(thread, unknown, use, std::exchange(debt.ns, 0));
      }
      pay(ledger, thread, debt, use, debt.payer);
      debt.payer.clear();
    };
    pay_one(serial_, Use::kSerial, last_region);
    for (auto& [region, debt] : imbalance_) pay_one(debt, Use::kImbalance, region);
  }

 private:
  Debt serial_;
  std::unordered_map<KeptPath, Debt> imbalance_;
};

}  // namespace wavelens::record::openmp
