// Bodies in C++ that many tests use.
#pragma once

#include "../rig.hpp"

namespace sinew::script {

/// What the program prints, and then its report if it does not finish.
inline std::string output_of(Body main) {
  test::Rig rig;
  const Outcome outcome = rig.program.run(std::move(main));
  return rig.output + (outcome.ending == Ending::finished ? "" : outcome.report());
}

inline Body printing(const char* text) {
  return [text](Thread& self) { self.print(text); };
}

inline void print_next_message(Thread& self) {
  self.print(std::any_cast<const char*>(self.receive()));
}
inline void sleep_for_ever(Thread& /*self*/) { wait_any({}); }

inline void spin(Thread& /*self*/) {
  while (true) yield();
}

}  // namespace sinew::script
