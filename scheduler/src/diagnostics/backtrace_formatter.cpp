#include "diagnostics/backtrace_formatter.hpp"

#include <algorithm>
#include <utility>

namespace sinew::detail {
namespace {

using Texts = std::initializer_list<std::string_view>;

bool starts_with_any(std::string_view text, Texts starts) {
  return std::ranges::any_of(starts,
                             [&](std::string_view start) { return text.starts_with(start); });
}

bool contains(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

/// Whether the frame is Sinew's. An inlined function of a local type has no scope in its name, so
/// the source file is checked too.
bool is_internal(const Frame& frame) {
  constexpr std::string_view kThisFile = __FILE__;
  constexpr std::string_view kSources = kThisFile.substr(0, kThisFile.rfind("src/diagnostics/"));
  return starts_with_any(frame.function, {"sinew::", "sinew_"}) ||
         contains(frame.file, "/include/sinew/") || contains(frame.file, kSources);
}

/// Whether the frame only forwards a call, or delivers a signal or an exception.
bool is_call_wrapper(const Frame& frame) {
  if (is_internal(frame))
    return !frame.function.starts_with("sinew::") || contains(frame.function, "detail::");
  const std::string_view header = std::string_view(frame.file).substr(frame.file.rfind('/') + 1);
  return (contains(frame.file, "/c++/") &&
          starts_with_any(header,
                          {"invoke.h", "tuple", "functional", "std_function.h", "refwrap.h"})) ||
         contains(frame.file, "/libsupc++/") || contains(frame.file, "/libgcc/unwind") ||
         starts_with_any(
             frame.function,
             {"std::invoke", "std::__invoke", "std::apply", "std::__apply", "std::function",
              "std::_Function_handler", "std::reference_wrapper", "std::rethrow_exception",
              "boost::context::", "make_fcontext", "jump_fcontext", "_Unwind_", "__gxx_personality",
              "libstdc++.so", "__cxa_throw", "__cxa_rethrow"});
}

bool is_called(const Frame& frame, std::string_view function) {
  return function == frame.function || function.ends_with("::" + frame.function);
}

std::string line_for(const Frame& frame) {
  if (frame.file.empty()) return frame.function;
  return frame.function + " at " + frame.file + ':' + std::to_string(frame.line);
}

}  // namespace

const std::vector<Frame>& BacktraceFormatter::frames(std::uintptr_t address) {
  const auto [entry, is_new] = cache_.try_emplace(address);
  if (is_new) entry->second = frames_at(address);
  return entry->second;
}

std::string BacktraceFormatter::format(std::span<const std::uintptr_t> backtrace,
                                       const std::string& function, InternalFrames internal) {
  std::vector<Frame> shown;
  bool reached_user = false;
  bool reached_start = false;
  for (const std::uintptr_t address : backtrace) {
    for (const Frame& frame : frames(address)) {
      reached_start = reached_start || frame.function == "sinew::detail::run_tasks";
      reached_user = reached_user || !(is_internal(frame) || is_call_wrapper(frame));
      if (reached_start ||
          (reached_user ? is_call_wrapper(frame) : internal == InternalFrames::hide))
        continue;
      // A function that the compiler has split in two is shown once.
      const bool is_rest_of_last = !shown.empty() &&
                                   std::exchange(shown.back().is_split_off, false) &&
                                   is_called(frame, shown.back().function);
      if (!is_rest_of_last) shown.push_back(frame);
    }
  }

  const bool is_cut = backtrace.size() >= kDeepestBacktrace && !reached_start;
  if (is_cut) shown.push_back({.function = "...", .file{}});
  // The task's function may have no frame, if it was inlined into Sinew's trampoline or left by a
  // tail call. It is shown all the same.
  if (!function.empty()) {
    if (shown.empty() || !is_called(shown.back(), function)) shown.emplace_back();
    shown.back().function = function;
  }

  std::string text;
  for (auto frame = shown.begin(); frame != shown.end();) {
    const auto next =
        std::find_if(frame, shown.end(), [&](const Frame& other) { return other != *frame; });
    text += "    " + line_for(*frame);
    text += next - frame > 1 ? " (" + std::to_string(next - frame) + " times)\n" : "\n";
    frame = next;
  }
  return text;
}

std::string BacktraceFormatter::place(std::uintptr_t address) {
  if (address == 0) return "";
  const std::vector<Frame>& here = frames(address);
  const auto frame = std::ranges::find_if(
      here, [](const Frame& each) { return !is_internal(each) && !is_call_wrapper(each); });
  return frame != here.end() ? line_for(*frame) : "";
}

}  // namespace sinew::detail
