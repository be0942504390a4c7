// The contents and the layout of the start screen.
#pragma once

#include <optional>
#include <sinew/hal/display.hpp>
#include <string>
#include <vector>

namespace sinew::serve {

class StartPage {
 public:
  std::vector<std::string> addresses;
  std::optional<int> hull;
  std::optional<double> volts;

  /// Keeps the choice if that program is still there, and otherwise chooses the first.
  void set_programs(std::vector<std::string> names);
  /// Chooses the program `steps` further down the list, which wraps around.
  void move_choice(int steps);
  /// Nothing if there are no programs.
  [[nodiscard]] std::optional<std::string> chosen() const;

  /// Does nothing if the display already shows the same. Never waits.
  void show_on(hal::Display& display) const;

 private:
  [[nodiscard]] std::vector<hal::Label> labels() const;

  std::vector<std::string> programs_;
  int choice_ = 0;  // an index into those
};

}  // namespace sinew::serve
