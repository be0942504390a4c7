// Writes a class's solutions and a contest's fields, and times `sinew grade` on them.
#include "grading.hpp"

#include <unistd.h>

#include <filesystem>
#include <random>
#include <sinew/hal/input_file.hpp>
#include <sinew/process.hpp>

namespace bench {
namespace {

constexpr int kSolutions = 30;
constexpr int kFields = 10;
constexpr int kCellsInAField = 8;
constexpr int kCellSide = 70;  // centimetres

/// A maze with a rule for each cell, as in contests. A robot passes if it has been in a second
/// cell by the end of a minute.
std::string field(unsigned seed) {
  const auto point = [](int x, int y) { return std::to_string(x) + ':' + std::to_string(y); };
  std::mt19937 random(seed);
  std::string walls;
  std::string regions;
  std::string rules;
  for (int cell = 0; cell < kCellsInAField * kCellsInAField; ++cell) {
    const int x = (cell % kCellsInAField - kCellsInAField / 2) * kCellSide - kCellSide / 2;
    const int y = (cell / kCellsInAField - kCellsInAField / 2) * kCellSide - kCellSide / 2;
    const std::string id = "'cell " + std::to_string(cell) + "'";
    const std::string end = random() % 2 == 0 ? point(x + kCellSide, y) : point(x, y + kCellSide);
    walls += "<wall begin='" + point(x, y) + "' end='" + end + "'/>";
    regions += "<region type='rectangle' width='70' height='70' id=" + id + " x='" +
               std::to_string(x) + "' y='" + std::to_string(y) + "'/>";
    rules +=
        "<ts:object-region-with-score settedUpInit='true' value='1' message='A new cell' id='to " +
        id.substr(1) + " regionId=" + id + "/>";
  }
  return "<root><settings sizeUnit='cm'/><world><walls>" + walls + "</walls><regions>" + regions +
         "</regions></world><constraints><timelimit value='60010'/>" + rules +
         "<event settedUpInitially='true'><conditions glue='and'><timer timeout='60000'/>"
         "<greater _1='${total_score}' _2='1'/></conditions><trigger><success/></trigger></event>"
         "</constraints></root>";
}

/// Of each ten, five wait 10 ms in their loop, two poll without waiting, two have a second thread
/// that draws, and one is stuck in an empty loop and fails.
std::string solution(int number) {
  const int kind = number % 10;
  if (kind == 9) return "while (true) {}";
  return "var SPEED = " + std::to_string(50 + number) +
         ", WAIT = " + (kind == 5 || kind == 6 ? "0" : "10") +
         ", DRAWS = " + (kind > 6 ? "true" : "false") + R"(;
    function show() {
      for (var display = brick.display(); ; display.redraw()) display.addLabel(Threading.receiveMessage(), 1, 1);
    }
    function main() {
      if (DRAWS) Threading.startThread('show', show);
      for (var backUntil = 0; ; ) {
        var distance = brick.sensor(D1).read(), now = script.time();
        if (now > backUntil && (distance < 12 || now % 7000 < 20)) backUntil = now + 1500;
        brick.motor(M4).setPower(now < backUntil ? -SPEED : SPEED);
        brick.motor(M3).setPower(now < backUntil ? -SPEED / 4 : SPEED);
        if (DRAWS) Threading.sendMessage('show', distance);
        if (WAIT) script.wait(WAIT);
      }
    })";
}

int count_of(const std::string& text, const std::string& part) {
  int count = 0;
  for (std::size_t at = 0; (at = text.find(part, at)) != std::string::npos; at += part.size())
    ++count;
  return count;
}

}  // namespace

double grade_class(Count runs) {
  const std::string folder = P_tmpdir "/sinew-bench-" + std::to_string(getpid());
  for (const char* const part : {"/class", "/fields"})
    std::filesystem::create_directories(folder + part);
  for (int i = 0; i < kSolutions; ++i) {
    sinew::hal::write_output_file(folder + "/class/" + std::to_string(i) + ".js", solution(i));
  }
  for (unsigned i = 0; i < kFields; ++i) {
    sinew::hal::write_output_file(folder + "/fields/" + std::to_string(i) + ".xml", field(i));
  }
  std::vector<double> seconds;
  for (Count run = 0; run < runs; ++run) {
    const auto start = Clock::now();
    const std::string table = sinew::run_command({SINEW_PROGRAM, "grade", folder + "/class",
                                                  "--field", folder + "/fields"})
                                  .output;
    seconds.push_back(milliseconds_since(start) / 1000);
    check(count_of(table, " 60.00  A new cell") == kSolutions * kFields * 9 / 10 &&
              count_of(table, " 60.01  Program worked") == kSolutions * kFields / 10,
          "the verdicts were wrong");
  }
  std::filesystem::remove_all(folder);
  return percentile(seconds, 50);
}

}  // namespace bench
