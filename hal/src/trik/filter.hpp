// The optional median filter that the `filter` attribute puts on analog sensors and sonars.
#pragma once

#include <climits>

#include "trik/configuration.hpp"
#include "trik/conversions.hpp"

namespace sinew::hal::trik {

class Filter {
 public:
  explicit Filter(const Settings& settings) {
    const std::string name = settings.text("filter", "");
    if (name.empty()) return;
    if (name != "median3") settings.refuse("filter", "median3 or empty");
    median_.emplace(settings.integer("minValue", INT_MIN, INT_MAX),
                    settings.integer("maxValue", INT_MIN, INT_MAX));
  }

  int operator()(int value) noexcept { return median_ ? (*median_)(value) : value; }

 private:
  std::optional<MedianOfThree> median_;
};

}  // namespace sinew::hal::trik
