// Lays the start page out as labels, on a screen of 240 by 320 pixels.
#include "server/start_page.hpp"

#include <algorithm>
#include <cmath>

namespace sinew::serve {
namespace {

constexpr int kLeftMargin = 6;
constexpr int kTextSize = 18;
constexpr int kRowHeight = 25;
/// The list is shown a page of rows at a time, between the status and the last line.
constexpr int kListTop = 84;
constexpr int kRowsPerPage = 8;
constexpr int kHintTop = 298;
constexpr int kHintSize = 14;
/// Wi-Fi's, and that of a cable.
constexpr std::size_t kMostAddresses = 2;
constexpr hal::Color kAccent{0, 80, 170};
constexpr hal::Color kGrey{100, 100, 100};

std::string in_tenths(double number) {
  const long tenths = std::lround(number * 10);
  return std::to_string(tenths / 10) + '.' + std::to_string(std::abs(tenths % 10));
}

}  // namespace

void StartPage::set_programs(std::vector<std::string> names) {
  const auto same = std::ranges::find(names, chosen().value_or(""));
  choice_ = same != names.end() ? static_cast<int>(same - names.begin()) : 0;
  programs_ = std::move(names);
}

void StartPage::move_choice(int steps) {
  const int count = static_cast<int>(programs_.size());
  if (count > 0) choice_ = (choice_ + steps % count + count) % count;
}

std::optional<std::string> StartPage::chosen() const {
  if (programs_.empty()) return std::nullopt;
  return programs_[static_cast<std::size_t>(choice_)];
}

std::vector<hal::Label> StartPage::labels() const {
  std::vector<hal::Label> all;
  const auto add = [&](std::string text, int y, hal::Color color, int size = kTextSize) {
    all.push_back({std::move(text), kLeftMargin, y, size, color});
  };
  int y = 2;
  add((hull ? "Hull " + std::to_string(*hull) + "    " : "") +
          (volts ? in_tenths(*volts) + " V" : "No battery"),
      y, kAccent);
  if (addresses.empty()) add("No network", y += kRowHeight, kAccent);
  for (std::size_t i = 0; i < std::min(addresses.size(), kMostAddresses); ++i) {
    add(addresses[i], y += kRowHeight, kAccent);
  }

  if (programs_.empty()) {
    add("No programs yet", kListTop, kGrey);
    return all;
  }
  const int count = static_cast<int>(programs_.size());
  const int first = choice_ - choice_ % kRowsPerPage;
  for (int i = first; i < std::min(count, first + kRowsPerPage); ++i) {
    add(programs_[static_cast<std::size_t>(i)], kListTop + (i - first) * kRowHeight,
        i == choice_ ? hal::kWhite : hal::kBlack);
  }
  add(std::to_string(choice_ + 1) + " of " + std::to_string(count) + ". Enter starts it.", kHintTop,
      kGrey, kHintSize);
  return all;
}

void StartPage::show_on(hal::Display& display) const {
  const std::vector<hal::Label> wanted = labels();
  if (display.visible() && display.labels() == wanted) return;
  display.clear();
  display.set_background(hal::kWhite);
  if (!programs_.empty()) {
    display.set_pen_color(kAccent);
    display.draw_rectangle(0, kListTop + choice_ % kRowsPerPage * kRowHeight - 1,
                           hal::Display::kWidth, kRowHeight - 2, true);
  }
  for (const hal::Label& label : wanted) {
    display.set_pen_color(label.color);
    display.add_label(label.text, label.x, label.y, label.size);
  }
  display.show_live();
}

}  // namespace sinew::serve
