#include "api/brick/devices.hpp"

#include <sinew/hal/simulator.hpp>
#include <sinew/js/board.hpp>
#include <sinew/task_local.hpp>

#include "api/files.hpp"
#include "source/utf8.hpp"

namespace sinew::js {
namespace {

/// A program that asks for ever new ports must not grow without end, nor its error message.
constexpr std::size_t kMostMissingDevices = 8;
/// More than a top level makes outside a loop. It is prime, so that each of a loop's looks has its
/// turn.
constexpr int kLooksInALoop = 101;

using OwnSignals =
    std::map<std::pair<const void*, std::string_view>, std::shared_ptr<script::Signal>>;

}  // namespace

Value no_device(Session& session, std::string cause) {
  // The latest are the likeliest to be the error's.
  std::set<std::string>& missing = session.shared().missing_devices;
  cause = shortened(cause, Session::kLongestRemark);
  if (missing.size() == kMostMissingDevices && !missing.contains(cause)) {
    missing.erase(missing.begin());
  }
  missing.insert(std::move(cause));
  return session.engine().null();
}

void spend_a_look(Session& session) {
  if (session.shared().virtual_time && !session.defining()) sleep_for(hal::Simulator::kBusCall);
}

bool pass_stops_polling(Session& session) {
  static const TaskLocal<int> looks;
  return session.defining() && ++*looks % kLooksInALoop == 0;
}

std::optional<std::string> find_media(Session& session, const std::string& name) {
  const Files& files = Files::of(session);
  for (const char* const folder : {"", "media/", "/home/root/trik/", "/home/root/trik/media/"}) {
    if (std::optional<std::string> path = files.find(folder + name)) return path;
  }
  return std::nullopt;
}

int pack_stamp(Duration time) noexcept {
  return static_cast<int>(time / std::chrono::microseconds(256));
}

const std::shared_ptr<script::Signal>& own_signal(Session& session, const void* object,
                                                  std::string_view name) {
  auto& signal = session.shared().state<OwnSignals>()[{object, name}];
  if (!signal) signal = std::make_shared<script::Signal>();
  return signal;
}

std::function<void(Session&)> buses_of(hal::Trik& board) {
  return [&board](Session& session) { session.shared().state<Buses>().board = &board; };
}

}  // namespace sinew::js
