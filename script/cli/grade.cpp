// `sinew grade`. Each run is a child process, `sinew run --for-grading`, with an empty folder of
// its own. A task for each job starts those one after another. The tasks share one processor, so
// the batch needs no lock.
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <set>
#include <sinew/hal/checker.hpp>
#include <sinew/hal/text.hpp>
#include <sinew/process.hpp>
#include <sinew/scope.hpp>
#include <sinew/signals.hpp>

#include "cli/commands.hpp"
#include "cli/grade_files.hpp"
#include "cli/marks.hpp"
#include "cli/result_files.hpp"

namespace sinew::cli {
namespace {

namespace fs = std::filesystem;

/// Holds the files that the runs write, and is removed with them.
class ScratchFolder {
 public:
  ScratchFolder() : path_(fs::temp_directory_path() / "sinew-grade-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) {
      throw std::system_error(errno, std::generic_category(), "cannot make " + path_);
    }
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::string& path() const noexcept { return path_; }

 private:
  std::string path_;
};

/// Sets the field up as a run would, so that its faults are found once and before any run.
void check_field(const GradedFile& field, const RunCommand& each_run) {
  EnvironmentOptions options = each_run.environment;
  options.world = field.path;
  options.data = field.data;
  const RunEnvironment trial(options, [&](RunEnvironment& made) {
    if (!made.simulator()->world().rules) {
      throw hal::InputError(field.path + ": this world has no <constraints>, so nothing in it " +
                            "can give a verdict");
    }
    const hal::Checker checker(*made.simulator(), each_run.score);
  });
}

Mark failure_to_grade(const std::string& cause) {
  return {.reason = "could not be graded: " + cause, .grading_errors = {cause}};
}

/// The mark of a run whose process has ended, and whose last line was `line`.
Mark mark_from(const sinew::ExitStatus& status, std::string_view line) {
  if (status.signal == SIGXCPU) return {.reason = "was stopped at the limit of processor time"};
  if (status.signal != 0) {
    return {.reason = "its run was ended by signal " + std::to_string(status.signal)};
  }
  const std::optional<Mark> mark = status.succeeded() ? decode_mark(line) : std::nullopt;
  return mark.value_or(failure_to_grade(std::string(line)));
}

class Batch {
 public:
  /// Throws hal::InputError for whatever would keep the batch from being of use.
  explicit Batch(const GradeCommand& command)
      : command_(command),
        fields_(find_fields(command.fields)),
        solutions_(find_solutions(command.solutions, fields_)) {
    std::vector<std::string> inputs;
    for (const GradedFile& field : fields_) {
      check_field(field, command.each_run);
      sheet.fields.push_back(field.name);
      inputs.push_back(field.path);
    }
    for (const GradedFile& solution : solutions_) {
      sheet.solutions.push_back(solution.name);
      inputs.push_back(solution.path);
    }
    sheet.marks.resize(solutions_.size() * fields_.size());
    if (command.replays) {
      as_usage_error([&] { fs::create_directories(*command.replays); });
    }
    if (command.report) check_result_file(*command.report, inputs);
  }

  /// On a task.
  void run(std::size_t jobs) {
    show_progress();
    Scope scope;
    for (std::size_t job = 0; job < std::min(jobs, sheet.marks.size()); ++job) {
      scope.go([this] {
        for (std::size_t index = 0; (index = started_++) < sheet.marks.size();) {
          sheet.marks[index] =
              run_one(solutions_[index / fields_.size()], fields_[index % fields_.size()]);
          ++finished_;
          show_progress();
        }
      });
    }
    scope.join();
    if (command_.replays) remove_empty_replay_folders(*command_.replays);
  }

  MarkSheet sheet;

 private:
  Mark run_one(const GradedFile& solution, const GradedFile& field) const try {
    const std::optional<fs::path> replay = clear_replay(solution, field);
    if (!solution.fault.empty()) return {.reason = solution.fault};
    const ScratchFolder scratch;
    std::vector<std::string> words{program_, "run", "--for-grading", "--world=" + field.path,
                                   "--output=" + scratch.path()};
    words.insert(words.end(), command_.run_options.begin(), command_.run_options.end());
    if (field.data) words.push_back("--data=" + *field.data);
    if (replay) words.push_back("--replay=" + replay->string());
    words.insert(words.end(), {"--", solution.path});
    // In a group of its own, so that Ctrl-C cannot look like a run's failure.
    const Process process(words, {.input = Stream::null,
                                  .output = Stream::pipe,
                                  .error = Stream::output,
                                  .own_group = true});
    std::string output;
    std::array<char, BUFSIZ> block{};
    while (const std::size_t count = process.output.read(block)) output.append(block.data(), count);
    const std::string_view lines = hal::trim(output);
    return mark_from(process.wait(), lines.substr(lines.rfind('\n') + 1));
  } catch (const std::system_error& error) {
    return failure_to_grade(error.what());
  }

  /// Makes a place for the run's replay, if one is wanted. An earlier grading's is removed, since
  /// it would pass for that of a run which writes none.
  std::optional<fs::path> clear_replay(const GradedFile& solution, const GradedFile& field) const {
    if (!command_.replays) return std::nullopt;
    fs::path replay = fs::path(*command_.replays) / solution.name / (field.name + ".html");
    // If these fail, the run still gives its verdict, and reports that it cannot write.
    std::error_code ignored;
    fs::create_directories(replay.parent_path(), ignored);
    unlink(replay.c_str());
    return replay;
  }

  void remove_empty_replay_folders(const fs::path& replays) const {
    for (const GradedFile& solution : solutions_) rmdir((replays / solution.name).c_str());
  }

  void show_progress() const {
    constexpr std::size_t kWidth = 30;
    if (isatty(STDERR_FILENO) == 0) return;
    const std::size_t filled = kWidth * finished_ / sheet.marks.size();
    show_status('[' + std::string(filled, '#') + std::string(kWidth - filled, '.') + "] " +
                std::to_string(finished_) + " of " + std::to_string(sheet.marks.size()) + " runs");
  }

  const GradeCommand& command_;
  const std::string program_ = fs::read_symlink("/proc/self/exe");
  const std::vector<GradedFile> fields_;
  const std::vector<GradedFile> solutions_;
  std::size_t started_ = 0;
  std::size_t finished_ = 0;
};

/// Prints each of the marks' faults and errors once, and returns the batch's status.
ExitStatus review(const std::vector<Mark>& marks) {
  std::set<std::string> lines;
  ExitStatus status = kSuccess;
  for (const Mark& mark : marks) {
    lines.insert(mark.field_faults.begin(), mark.field_faults.end());
    lines.insert(mark.grading_errors.begin(), mark.grading_errors.end());
    status = std::max(status, !mark.grading_errors.empty() ? kBadUsage
                              : mark.passed                ? kSuccess
                                                           : kScriptFailed);
  }
  for (const std::string& line : lines) print_message(one_line(line));
  return status;
}

}  // namespace

ExitStatus grade(const GradeCommand& command) {
  const std::string report_name = hal::lower_case(command.report.value_or(".json"));
  if (!report_name.ends_with(".json") && !report_name.ends_with(".csv")) {
    throw hal::InputError(command.report.value_or("") +
                          ": a report's name must end in .json or .csv");
  }
  Batch batch(command);
  // By default a scheduler has a processor for each core that this process may use.
  const std::size_t jobs = command.jobs ? *command.jobs : Scheduler().statistics().size();
  {
    const CancelOnSignal signals;
    sinew::run({.processors = 1}, [&] { batch.run(jobs); });
  }
  show_status({});
  // The report comes first, since whoever reads the table may close the pipe.
  const MarkSheet& sheet = batch.sheet;
  std::string write_error;
  try {
    if (command.report) {
      hal::write_output_file(*command.report,
                             report_name.ends_with(".csv") ? to_csv(sheet) : to_json(sheet));
    }
  } catch (const hal::InputError& error) {
    write_error = error.what();
  }
  const bool is_shown =
      std::fputs(to_table(sheet).c_str(), stdout) >= 0 && std::fflush(stdout) == 0;
  if (!is_shown && write_error.empty()) write_error = "sinew: the table could not be written";
  const ExitStatus status = review(sheet.marks);
  if (!write_error.empty()) throw hal::InputError(write_error);
  return status;
}

}  // namespace sinew::cli
