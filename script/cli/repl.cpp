// `sinew repl`: a prompt that runs each line as a direct command.

#include <algorithm>
#include <sinew/signals.hpp>

#include "cli/commands.hpp"
#include "cli/line_editor.hpp"

namespace sinew::cli {
namespace {

/// A command's error, or nothing if it succeeded. It is not a script::Error, because copies of an
/// exception share their text through a reference count that ThreadSanitizer cannot see.
using Reply = std::optional<script::Outcome>;

/// Runs a command in the direct program, whose globals outlast an error in it.
Reply evaluate(script::Runner& runner, js::Source source, const js::Options& options) {
  // The runner destroys a command once it has run, or been stopped or dropped. So the reply is
  // delivered by its deleter, which covers all three cases.
  const auto replied = std::make_shared<Promise<Reply>>();
  const auto deliver = [replied](Reply* reply) {
    replied->set_value(*std::unique_ptr<Reply>(reply));
  };
  runner.run_direct([reply = std::shared_ptr<Reply>(new Reply, deliver), source = std::move(source),
                     options](script::Thread& thread) {
    try {
      // print() returns the line that it has printed, which should not be shown twice.
      const bool prints = source.text().find("print") != std::string::npos;
      const auto show = [&](const std::string& value) {
        if (!prints || !value.ends_with(R"(\n")")) thread.print(value + '\n');
      };
      js::direct_command(source, options, show)(thread);
    } catch (const script::Error& error) {
      *reply = {script::Ending::failed, error.what(), {}, error.location, error.details};
    }
  });
  Reply reply = replied->get();
  runner.flush();
  return reply;
}

class Prompt {
 public:
  Prompt(RunEnvironment& environment, LineEditor& editor)
      : editor_(editor),
        options_(environment.javascript()),
        runner_(environment.scheduler(), environment.robot(),
                {environment.program(),
                 {console(true), {.ended = std::bind_front(&Prompt::ended, this)}}}) {}

  ExitStatus run() {
    if (editor_.interactive())
      print_message("Type JavaScript. Ctrl-C stops the robot, and Ctrl-D leaves.");
    while (true) {
      const CancelOnSignal signals;
      try {
        while (take_command()) {
        }
        leaving_ = true;
        runner_.stop();
        runner_.flush();
        return failed_ && !editor_.interactive() ? kScriptFailed : kSuccess;
      } catch (const Cancelled&) {
        if (!editor_.interactive() || signals.signal() != SIGINT) leaving_ = true;
        stop_and_flush(runner_);
        if (!leaving_) continue;
        exit_if_output_is_stuck();
        throw;
      }
    }
  }

 private:
  /// Gives false at the end of the input.
  bool take_command() {
    const std::string name = "command " + std::to_string(++commands_);
    std::string text;
    Reply error;
    while (const std::optional<std::string> line = editor_.read(text.empty() ? "> " : "... ")) {
      text += *line + '\n';
      try {
        const js::Source source(name, text, options_.encoding);
        error = evaluate(runner_, source, options_);
        if (error && is_unfinished(*error, source)) continue;
      } catch (const hal::InputError& refusal) {
        error = {script::Ending::failed, refusal.what()};
      }
      if (error) print_error(*error);
      return true;
    }
    if (error) print_error(*error);
    return false;
  }

  /// Whether the error only means that the command continues on the next line. The parser has then
  /// reached the end of the text, and none of the command has run.
  static bool is_unfinished(const script::Outcome& error, const js::Source& source) {
    const std::string_view message = error.message;
    if (!message.starts_with("SyntaxError") || error.location.file != source.file()) return false;
    return error.location.line > std::ranges::count(source.text(), '\n') ||
           message.ends_with("unexpected end of comment") ||
           (message.ends_with("unexpected end of string") &&
            std::ranges::count(source.text(), '`') % 2 == 1);
  }

  void print_error(const script::Outcome& error) {
    failed_ = true;
    std::string text = error.message;
    for (const std::string& detail : error.details) text += "\n  " + detail;
    print_message(text);
  }

  void ended(const script::Script& /*script*/, const script::Outcome& outcome) {
    if (!outcome.message.empty()) print_error(outcome);
    if (!leaving_) print_message("sinew: stopped; the robot is reset, and the variables are gone");
  }

  LineEditor& editor_;
  const js::Options& options_;
  int commands_ = 0;
  // The runner's observer uses these two on a thread of its own.
  std::atomic<bool> failed_{false};
  std::atomic<bool> leaving_{false};
  script::Runner runner_;
};

}  // namespace

ExitStatus repl(const EnvironmentOptions& options) {
  LineEditor editor(options.javascript.source_limit);
  RunEnvironment environment(options);
  return Prompt(environment, editor).run();
}

}  // namespace sinew::cli
