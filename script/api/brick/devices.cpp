// Helpers that the bindings of several devices use.
#include "api/brick/devices.hpp"

#include <sinew/hal/simulator.hpp>

#include <sinew/task_local.hpp>

#include <sinew/hal/text.hpp>
#include "api/files.hpp"

namespace sinew::api {
namespace {

/// Only this many causes are kept, so that a program that keeps asking for new ports cannot grow
/// its memory, or its error message, without end.
constexpr std::size_t kMaxMissingDevices = 8;
/// More polls than a top level makes outside a loop. It is prime, so that in a loop with several
/// polls each of them gets to be the true one.
constexpr int kPollsInALoop = 101;

}  // namespace

Object no_device(Caller& caller, std::string cause) {
  // The new cause is always kept, since it is the likeliest to explain the next error.
  std::set<std::string>& missing = caller.program().missing_devices;
  cause = hal::shortened(cause, Caller::kMaxWarningSize);
  if (missing.size() == kMaxMissingDevices && !missing.contains(cause)) {
    missing.erase(missing.begin());
  }
  missing.insert(std::move(cause));
  return {};
}

void charge_poll(Caller& caller) {
  if (caller.program().settings.virtual_time && !caller.in_definition_pass())
    sleep_for(hal::Simulator::kBusCall);
}

bool ends_polling_loop(Caller& caller) {
  static const TaskLocal<int> polls;
  return caller.in_definition_pass() && ++*polls % kPollsInALoop == 0;
}

std::optional<std::string> find_media(Caller& caller, const std::string& name) {
  const Files& files = Files::of(caller);
  for (const char* const folder : {"", "media/", "/home/root/trik/", "/home/root/trik/media/"}) {
    if (std::optional<std::string> path = files.find(folder + name)) return path;
  }
  return std::nullopt;
}

int pack_stamp(Duration time) noexcept {
  return static_cast<int>(time / std::chrono::microseconds(256));
}

}  // namespace sinew::api
