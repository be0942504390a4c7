// The log's queue, and the task that passes its lines to the sink without their repeats.
#include <algorithm>
#include <sinew/blocking.hpp>
#include <sinew/hal/net/async_log.hpp>
#include <sinew/hal/text.hpp>

namespace sinew::hal::net {
namespace {

/// A line equal to the last is dropped for this long, so that a peer which keeps failing in the
/// same way cannot fill a disk.
constexpr Duration kRepeatAfter = std::chrono::seconds(10);
/// Longer lines are cut. This is enough for a path and its error.
constexpr std::size_t kLongestLine = 1024;

}  // namespace

AsyncLog::AsyncLog(Scheduler& scheduler, std::function<void(std::string_view)> sink)
    : sink_(std::move(sink)), writer_(scheduler, {.name = "log"}, [this] { write_lines(); }) {}

AsyncLog::~AsyncLog() {
  lines_.close();
  const Shield shield;
  writer_.join();
}

void AsyncLog::operator()(std::string_view line) {
  if (!sink_) return;
  std::string text(utf8_prefix(line, kLongestLine));
  std::ranges::replace_if(text, is_control_character, ' ');
  lines_.try_send(std::move(text));
}

void AsyncLog::write_lines() {
  std::string last;
  TimePoint written;
  while (std::optional<std::string> line = lines_.recv()) {
    if (*line == last && now() - written < kRepeatAfter) continue;
    last = std::move(*line);
    written = now();
    blocking([&] { sink_(last); });
  }
}

}  // namespace sinew::hal::net
