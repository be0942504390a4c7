// The results of `sinew grade`, and the forms in which they are shown. Names and reasons come from
// pupils, and stay text in each form.
#pragma once

#include <optional>
#include <sinew/hal/report.hpp>

namespace sinew::cli {

/// The result of one solution on one field.
struct Mark {
  bool passed = false;
  double points = 0;
  Duration time{};
  std::string reason{};
  /// The rule that has decided, and its line. Empty and 0 if none has.
  std::string rule{};
  int line = 0;
  /// The program's error with its details, or the limit that stopped it.
  std::string error{};
  /// What the rules have said, and what the solution's author should know.
  std::vector<std::string> messages{};
  std::vector<std::string> warnings{};
  /// For whoever grades: faults that the field's rules have shown, and what went wrong in grading.
  std::vector<std::string> field_faults{};
  std::vector<std::string> grading_errors{};
};

/// One line, in which a run's process passes its mark to `sinew grade`.
[[nodiscard]] std::string encode_mark(const Mark& mark);
[[nodiscard]] std::optional<Mark> decode_mark(std::string_view line);

struct MarkSheet {
  std::vector<std::string> solutions;
  std::vector<std::string> fields;
  /// By solution, and then by field.
  std::vector<Mark> marks;
};

/// A row for each run, and then the totals of each solution.
[[nodiscard]] std::string to_table(const MarkSheet& sheet);
[[nodiscard]] std::string to_csv(const MarkSheet& sheet);
[[nodiscard]] std::string to_json(const MarkSheet& sheet);

/// As "12.34" and as "7.5".
[[nodiscard]] std::string seconds_text(Duration time);
[[nodiscard]] std::string points_text(double points);
/// "FILE:LINE: warning: ...", for a note of the kind `error`.
[[nodiscard]] std::string describe_fault(const hal::Verdict& verdict, const hal::RuleNote& note);
/// Valid UTF-8 that can neither begin a line nor steer a terminal, nor reorder the text around it.
[[nodiscard]] std::string one_line(std::string_view text);

}  // namespace sinew::cli
