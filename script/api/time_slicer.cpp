// Decides how much virtual time a thread's turns take.
#include "api/time_slicer.hpp"

#include <algorithm>
#include <sinew/cancel.hpp>
#include <sinew/sleep.hpp>

namespace sinew::api {
namespace {

using namespace std::chrono_literals;

/// If every turn took kTurn, an endless loop would need most of a real hour to use up a virtual
/// one. So a turn takes the thread's spin divided by this. A loop that watches the clock then
/// overshoots by at most 1 part in this many.
constexpr int kPrecision = 4000;
/// The longest turn is this many times kTurn, as on a controller that much slower than a desktop.
constexpr int kSlowdown = 100;
/// The moment at which a stalled engine is preempted depends on the machine, which would keep a run
/// from repeating. So in virtual time it yields only after far longer than useful calls take.
constexpr Duration kRepeatableStall = 5s;

}  // namespace

void TimeSlicer::take_turn(script::Thread* listener) {
  if (!virtual_time_) return yield();
  unpaid_ = {};
  const TimePoint before = now();
  const Duration charge = std::clamp(spin / kPrecision, kTurn, kTurn * kSlowdown);
  if (listener != nullptr && charge > kTurn) {
    sleep_for(kTurn);
    select(on(at(before + charge), [] {}), on(listener->signalled(), [] {}));
  } else {
    sleep_for(charge);
  }
  throw_if_cancelled();
  spin += now() - before;
}

void TimeSlicer::take_turn_stalled(Duration length, Duration step) {
  if (!virtual_time_) return yield();
  if (length > kRepeatableStall) sleep_for(step * kSlowdown);
  throw_if_cancelled();
}

}  // namespace sinew::api
