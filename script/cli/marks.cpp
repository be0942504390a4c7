// Writes marks as a table, as CSV and as JSON.
#include "cli/marks.hpp"

#include <boost/nowide/utf/utf.hpp>
#include <cstdio>
#include <nlohmann/json.hpp>
#include <sinew/hal/text.hpp>

namespace sinew::cli {
namespace {

using Json = nlohmann::ordered_json;
using Cells = std::vector<std::string>;

/// A longer reason would wrap over several lines of a terminal. The files have all of it.
constexpr std::size_t kLongestShownReason = 300;

/// As in TRIK's grading scripts, a run that has failed earns nothing.
struct Total {
  Total(const MarkSheet& sheet, std::size_t solution)
      : marks(std::span(sheet.marks).subspan(solution * sheet.fields.size(), sheet.fields.size())) {
    for (const Mark& mark : marks) {
      passed += mark.passed ? 1 : 0;
      points += mark.passed ? mark.points : 0;
    }
  }

  std::span<const Mark> marks;
  int passed = 0;
  double points = 0;
};

const char* verdict_of(const Mark& mark) { return mark.passed ? "passed" : "failed"; }

std::string dumped(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + '\n';
}

/// What a report has of a mark.
Json json_of(const Mark& mark) {
  return {{"passed", mark.passed},
          {"points", mark.points},
          {"time", std::chrono::duration<double>(mark.time).count()},
          {"reason", mark.reason},
          {"rule", mark.rule},
          {"line", mark.line},
          {"error", mark.error},
          {"messages", mark.messages},
          {"warnings", mark.warnings}};
}

/// `alignments` has an "l" or an "r" for each column.
std::string in_columns(const std::vector<Cells>& rows, std::string_view alignments) {
  const auto width_of = [](const std::string& text) {
    return static_cast<std::size_t>(
        std::ranges::count_if(text, boost::nowide::utf::utf_traits<char>::is_lead));
  };
  std::vector<std::size_t> widths(alignments.size());
  for (const Cells& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width_of(row[i]));
  }
  std::string text;
  for (const Cells& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - width_of(row[i]) + 1, ' ');
      text += alignments[i] == 'l' ? row[i] + padding + ' ' : padding.substr(1) + row[i] + "  ";
    }
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  }
  return text;
}

// A spreadsheet takes a cell that begins with one of these signs for a formula, even in quotes, but
// not after an apostrophe. Where the list separator is a semicolon, a cell may begin after one.
std::string csv_text(std::string_view text) {
  std::string cell = "\"";
  bool may_begin_a_cell = true;
  for (const char byte : one_line(text)) {
    if (may_begin_a_cell && std::string_view("=+-@").find(byte) != std::string_view::npos)
      cell += '\'';
    cell.append(byte == '"' ? 2 : 1, byte);
    may_begin_a_cell = byte == ';' || (may_begin_a_cell && (byte == ' ' || byte == '"'));
  }
  return cell + '"';
}

}  // namespace

std::string encode_mark(const Mark& mark) {
  Json json = json_of(mark);
  json.update({{"time", mark.time.count()},
               {"field_faults", mark.field_faults},
               {"grading_errors", mark.grading_errors}});
  return dumped(json, -1);
}

std::optional<Mark> decode_mark(std::string_view line) try {
  const Json json = Json::parse(line);
  return Mark{json.at("passed"),
              json.at("points"),
              Duration(json.at("time").get<Duration::rep>()),
              json.at("reason"),
              json.at("rule"),
              json.at("line"),
              json.at("error"),
              json.at("messages"),
              json.at("warnings"),
              json.at("field_faults"),
              json.at("grading_errors")};
} catch (const Json::exception&) {
  return std::nullopt;
}

std::string to_table(const MarkSheet& sheet) {
  std::vector<Cells> runs{{"Solution", "Field", "Verdict", "Points", "Seconds", "Reason"}};
  std::vector<Cells> totals{{"Solution", "Passed", "Points"}};
  for (std::size_t solution = 0; solution < sheet.solutions.size(); ++solution) {
    const std::string name = one_line(sheet.solutions[solution]);
    const Total total(sheet, solution);
    for (std::size_t field = 0; field < sheet.fields.size(); ++field) {
      const Mark& mark = total.marks[field];
      runs.push_back({name, one_line(sheet.fields[field]), verdict_of(mark),
                      points_text(mark.points), seconds_text(mark.time),
                      hal::shortened(one_line(mark.reason), kLongestShownReason)});
    }
    totals.push_back({name,
                      std::to_string(total.passed) + " of " + std::to_string(sheet.fields.size()),
                      points_text(total.points)});
  }
  return in_columns(runs, "lllrrl") + '\n' + in_columns(totals, "lrr");
}

// Without the byte order mark, Excel would not read it as UTF-8.
std::string to_csv(const MarkSheet& sheet) {
  std::string text =
      "\xEF\xBB\xBFsolution,field,verdict,points,seconds,reason,total_passed,total_points\r\n";
  for (std::size_t solution = 0; solution < sheet.solutions.size(); ++solution) {
    const Total total(sheet, solution);
    for (std::size_t field = 0; field < sheet.fields.size(); ++field) {
      const Mark& mark = total.marks[field];
      text += csv_text(sheet.solutions[solution]) + ',' + csv_text(sheet.fields[field]) + ',' +
              verdict_of(mark) + ',' + points_text(mark.points) + ',' + seconds_text(mark.time) +
              ',' + csv_text(mark.reason) + ',' + std::to_string(total.passed) + ',' +
              points_text(total.points) + "\r\n";
    }
  }
  return text;
}

std::string to_json(const MarkSheet& sheet) {
  Json solutions = Json::array();
  for (std::size_t solution = 0; solution < sheet.solutions.size(); ++solution) {
    const Total total(sheet, solution);
    Json runs = Json::array();
    for (std::size_t field = 0; field < sheet.fields.size(); ++field) {
      runs.push_back({{"field", sheet.fields[field]}});
      runs.back().update(json_of(total.marks[field]));
    }
    solutions.push_back({{"solution", sheet.solutions[solution]},
                         {"passed", total.passed},
                         {"points", total.points},
                         {"runs", std::move(runs)}});
  }
  return dumped({{"fields", sheet.fields}, {"solutions", std::move(solutions)}}, 2);
}

std::string seconds_text(Duration time) {
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%.2f", std::chrono::duration<double>(time).count());
  return text.data();
}

std::string points_text(double points) {
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%.12g", points);
  return text.data();
}

std::string describe_fault(const hal::Verdict& verdict, const hal::RuleNote& note) {
  return verdict.file + ':' + std::to_string(note.line) + ": warning: in the rule " +
         hal::in_quotes(note.rule) + ", " + note.text;
}

std::string one_line(std::string_view text) {
  using Utf8 = boost::nowide::utf::utf_traits<char>;
  const std::string valid = hal::valid_utf8(text);
  std::string line;
  for (auto at = valid.begin(); at != valid.end();) {
    const std::uint32_t code = Utf8::decode_valid(at);
    const bool is_control = code < ' ' || (code >= 0x7F && code <= 0x9F);
    const bool steers_layout =
        (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    Utf8::encode(is_control || steers_layout ? ' ' : code, std::back_inserter(line));
  }
  return line;
}

}  // namespace sinew::cli
