// A script thread's output and warnings.
#include "api/caller.hpp"

#include <sinew/hal/text.hpp>

namespace sinew::api {
namespace {

/// What a print costs in virtual time. A loop that only prints then gives 40,000 lines in its first
/// second.
constexpr Duration kPrintCost = std::chrono::microseconds(25);

}  // namespace

void Caller::warn(std::string_view line) { thread_.notice(hal::shortened(line, kMaxWarningSize)); }

void Caller::print(std::string_view text) {
  const std::uint64_t limit = program_->settings.print_limit;
  if (text.size() > limit - program_->printed) {
    throw std::length_error("the program has printed too much; the limit is " +
                            std::to_string(limit) + " bytes");
  }
  program_->printed += text.size();
  slicer_.charge(kPrintCost);
  thread_.print(text);
}

}  // namespace sinew::api
