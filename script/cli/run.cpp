// `sinew run`: checks its files, runs the program, and says how that went.
#include <set>
#include <sinew/trace.hpp>

#include "cli/marks.hpp"
#include "cli/program_run.hpp"
#include "cli/result_files.hpp"

namespace sinew::cli {
namespace {

void check_result_files(const RunCommand& command) {
  if (command.picture) static_cast<void>(hal::picture_format(*command.picture));
  std::vector<std::string> inputs{command.file};
  const EnvironmentOptions& options = command.environment;
  for (const auto& path : {options.world, options.input, options.data}) {
    if (path) inputs.push_back(*path);
  }
  std::set<std::filesystem::path> places;
  for (const auto& path : {command.picture, command.report, command.trace, command.replay}) {
    if (!path) continue;
    check_result_file(*path, inputs);
    if (!places.insert(place_of(*path)).second) {
      throw hal::InputError(*path + ": the picture, the report, the trace and the replay need a " +
                            "file each");
    }
  }
}

/// Prints what the program may never have noticed, such as collisions.
void print_warnings(const RunCommand& command, const RunResult& result, const hal::Report& report) {
  if (const std::uint64_t count = report.collisions.count; count > 0) {
    print_message("sinew: the robot ran into a wall" +
                  (count > 1 ? ' ' + std::to_string(count) + " times" : ""));
  }
  for (const std::string& warning : report.warnings) print_message("sinew: warning: " + warning);
  std::string awaited;
  for (const std::string& input : report.awaited_input) {
    awaited += (awaited.empty() ? "" : ", ") + input;
  }
  // Waiting for input is not worth a warning if the program was given some and then ended by
  // itself: it was only listening for more.
  const std::optional<std::string>& input = command.environment.input;
  const bool was_cut_short = result.is_at_a_limit() || result.stop == RunResult::Stop::interrupt ||
                             result.outcome.ending == script::Ending::deadlocked;
  if (!awaited.empty() && (was_cut_short || !(input || command.environment.realtime))) {
    print_message("sinew: at its end the program was awaiting input (" + awaited + "); " +
                  (input ? "no more came from " + *input : "--input FILE gives it some"));
  }
}

void print_verdict(const hal::Verdict& verdict) {
  using Kind = hal::RuleNote::Kind;
  for (const auto& [time, note] : verdict.notes.entries) {
    if (note.kind == Kind::message || note.kind == Kind::log) {
      print_message("sinew: at " + seconds_text(time) + " s: " + one_line(note.text));
    } else if (note.kind == Kind::error) {
      print_message(describe_fault(verdict, note));
    }
  }
  const hal::RuleNote& cause = verdict.cause;
  std::string line = std::string("sinew: ") + (verdict.passed ? "passed" : "failed") + " at " +
                     seconds_text(verdict.time) + " s";
  if (verdict.points != 0) {
    line += ", with " + points_text(verdict.points) + (verdict.points == 1 ? " point" : " points");
  }
  line += ": " + one_line(cause.text);
  if (cause.line > 0) line += " (" + verdict.file + ':' + std::to_string(cause.line) + ')';
  print_message(line);
}

/// Prints how the run went, and returns the exit status. Throws Cancelled after Ctrl-C.
ExitStatus conclude(const RunCommand& command, const RunResult& result) {
  if (const std::string ending = explain_ending(command, result); !ending.empty()) {
    print_message((result.has_error() ? "" : "sinew: ") + ending);
  }
  if (result.report) print_warnings(command, result, *result.report);
  for (const std::string& error : result.write_errors) print_message(error);
  if (result.stop == RunResult::Stop::interrupt) throw Cancelled();
  bool has_failed = result.has_error();
  if (result.report && result.report->verdict) {
    print_verdict(*result.report->verdict);
    has_failed = has_failed || !result.report->verdict->passed;
  }
  if (!result.write_errors.empty()) return kBadUsage;
  return result.is_at_a_limit() ? kTimeLimit : has_failed ? kScriptFailed : kSuccess;
}

}  // namespace

ExitStatus run(RunCommand command) {
  const ProgramFile file(command);
  EnvironmentOptions& options = command.environment;
  if (file.project && !options.on_board) {
    if (!options.world && file.project->has_world()) options.world = command.file;
    options.spare_photos = file.project->photos();
  }
  check_result_files(command);
  std::optional<Trace> trace;
  as_usage_error([&] {
    if (command.trace) trace.emplace(*command.trace);
  });
  const ExitStatus status =
      conclude(command, run_program(command, file.source, {console(options.realtime)}));
  as_usage_error([&] {
    if (trace && !trace->finish())
      print_message("sinew: the trace reached its size limit, and ends early");
  });
  return status;
}

}  // namespace sinew::cli
