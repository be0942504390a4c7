// Running JavaScript in tests.
#pragma once

#include <sinew/js/javascript.hpp>

#include "rig.hpp"

namespace sinew::test {

inline script::Body javascript(std::string_view text, const js::Options& options = {}) {
  return js::main_thread({"p.js", text}, options);
}

/// What the program prints, and then its report if it does not finish.
inline std::string run_js(std::string_view text,
                          const js::Options& options = {.virtual_time = true},
                          std::size_t stack_size = Rig::kSmallStack) {
  Rig rig(stack_size);
  const script::Outcome outcome = rig.program.run(javascript(text, options));
  return rig.output + (outcome.ending == script::Ending::finished ? "" : outcome.report());
}

inline std::string first_line(const std::string& text) { return text.substr(0, text.find('\n')); }

}  // namespace sinew::test
