#include "serve/log.hpp"

#include <algorithm>
#include <sinew/blocking.hpp>

#include <sinew/hal/text.hpp>

namespace sinew::serve {
namespace {

using namespace std::chrono_literals;

/// A peer that keeps failing in one way must not fill a disk.
constexpr Duration kRepeatAfter = 10s;
/// Holds a path and its error.
constexpr std::size_t kLongestLine = 1024;

}  // namespace

Log::Log(Scheduler& scheduler, std::function<void(std::string_view)> sink)
    : sink_(std::move(sink)), writer_(scheduler, {.name = "log"}, [this] { pass_on(); }) {}

Log::~Log() {
  lines_.close();
  const Shield shield;
  writer_.await_end();
}

void Log::operator()(std::string_view line) {
  if (!sink_) return;
  std::string text(hal::utf8_prefix(line, kLongestLine));
  std::ranges::replace_if(text, hal::is_control_character, ' ');
  lines_.try_send(std::move(text));
}

void Log::pass_on() {
  std::string last;
  TimePoint told;
  while (std::optional<std::string> line = lines_.recv()) {
    if (*line == last && now() - told < kRepeatAfter) continue;
    last = std::move(*line);
    told = now();
    blocking([&] { sink_(last); });
  }
}

}  // namespace sinew::serve
