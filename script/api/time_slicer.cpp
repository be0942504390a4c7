#include "api/time_slicer.hpp"

#include <algorithm>
#include <sinew/cancel.hpp>
#include <sinew/sleep.hpp>

namespace sinew::js {
namespace {

using namespace std::chrono_literals;

/// At kTurn a turn, an endless loop would take most of an hour to use up an hour. So the charge
/// grows with the length of a spin, which keeps a loop that watches the clock within 1 part in this
/// of its aim.
constexpr int kPrecision = 4000;
/// It ends at the pace of a controller this many times slower than a desktop.
constexpr int kSlowdown = 100;
/// When a stalled engine gives way depends on the machine, and would keep a run from repeating. So
/// in virtual time it does so only after far longer than useful calls take.
constexpr Duration kRepeatableStall = 5s;

}  // namespace

void Pace::take_turn(script::Thread* listener) {
  if (!virtual_time_) return yield();
  debt_ = {};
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

void Pace::take_turn_stalled(Duration length, Duration step) {
  if (!virtual_time_) return yield();
  if (length > kRepeatableStall) sleep_for(step * kSlowdown);
  throw_if_cancelled();
}

}  // namespace sinew::js
