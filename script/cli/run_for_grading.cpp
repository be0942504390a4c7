// One run of `sinew grade`, in a process of its own, so that whatever happens to it touches no
// other.
#include <sys/resource.h>

#include <cstdio>
#include <sinew/hal/text.hpp>

#include "cli/marks.hpp"
#include "cli/program_run.hpp"

namespace sinew::cli {
namespace {

/// A mark keeps this much of an error, and the last so many messages of the rules.
constexpr std::size_t kLongestError = 4096;
constexpr std::size_t kMostMessages = 100;

/// The run stops itself at its limit. This has the kernel end it if that should ever fail.
void enforce_cpu_limit(Duration limit) {
  // Time to stop the program, and to write its replay.
  constexpr std::int64_t kGraceSeconds = 30;
  const std::int64_t seconds = limit / std::chrono::seconds(1) + kGraceSeconds;
  const auto soft = static_cast<rlim_t>(std::min<std::int64_t>(seconds, INT32_MAX));
  const rlimit cpu{soft, soft + 1};
  const rlimit no_core{0, 0};
  // These fail only where a lower limit is in force already.
  setrlimit(RLIMIT_CPU, &cpu);
  setrlimit(RLIMIT_CORE, &no_core);
}

/// The first line, without the program's path, since a mark has the solution's name beside it.
std::string brief(const std::string& text, const std::string& file) {
  const bool has_line = text.starts_with(file + ':') && !text.starts_with(file + ": ");
  std::string_view rest = text;
  if (hal::take_prefix(rest, file)) rest = hal::trim_start(rest, ": ");
  return (has_line ? "line " : "") + std::string(hal::take_until(rest, '\n'));
}

void add_verdict(Mark& mark, const hal::Verdict& verdict, const std::string& ending) {
  mark.passed = verdict.passed;
  mark.points = verdict.points;
  mark.time = verdict.time;
  mark.rule = verdict.cause.rule;
  mark.line = verdict.cause.line;
  // Where no rule has decided, the cause says only that the task was not done.
  mark.reason = ending.empty()      ? verdict.cause.text
                : mark.rule.empty() ? ending
                                    : verdict.cause.text + " (" + ending + ')';
  for (const auto& [time, note] : verdict.notes.entries) {
    if (note.kind == hal::RuleNote::Kind::message) mark.messages.push_back(note.text);
    if (note.kind == hal::RuleNote::Kind::error && mark.field_faults.size() < kMostMessages) {
      mark.field_faults.push_back(describe_fault(verdict, note));
    }
  }
  if (mark.messages.size() > kMostMessages) {
    mark.messages.erase(mark.messages.begin(), mark.messages.end() - kMostMessages);
  }
}

Mark mark_of(const RunCommand& command) {
  std::optional<ProgramFile> file;
  try {
    file.emplace(command);
  } catch (const hal::InputError& error) {
    return {.reason = brief(error.what(), command.file)};
  }
  Mark mark;
  const auto keep_notice = [&mark](const script::Script& /*script*/, std::string_view line) {
    mark.warnings.emplace_back(line);
  };
  const RunResult result =
      run_program(command, file->source, {{.notice = keep_notice}, enforce_cpu_limit});
  if (result.stop == RunResult::Stop::interrupt) throw Cancelled();
  if (!result.report || !result.report->verdict) {
    throw hal::InputError("sinew: grading needs a field that has rules");
  }
  mark.error = hal::shortened(explain_ending(command, result), kLongestError);
  add_verdict(mark, *result.report->verdict, brief(mark.error, command.file));
  const std::vector<std::string>& warnings = result.report->warnings;
  mark.warnings.insert(mark.warnings.end(), warnings.begin(), warnings.end());
  mark.grading_errors = result.write_errors;
  return mark;
}

}  // namespace

ExitStatus run_for_grading(RunCommand command) {
  // The solution's own folder holds the other solutions.
  script::Sandbox& sandbox = command.environment.program.sandbox;
  sandbox.script_folder = sandbox.output_folder;
  std::fputs(encode_mark(mark_of(command)).c_str(), stdout);
  return kSuccess;
}

}  // namespace sinew::cli
