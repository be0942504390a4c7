// Running the program `sinew`, as a user does.
#pragma once

#include "support/child.hpp"
#include "support/fixture.hpp"
#include "support/folder.hpp"

namespace sinew::test {

using Words = std::vector<std::string>;

/// Runs its standard input.
inline Words command_for(const Words& flags) {
  Words command{SINEW_PROGRAM, "run", "/dev/stdin"};
  command.insert(command.end(), flags.begin(), flags.end());
  return command;
}

inline ChildResult run_text(const std::string& text, const Words& flags = {}) {
  return run_child(command_for(flags), {.environment = {kNoSleepAtExit}, .input = text});
}

inline bool holds(const std::string& text, std::string_view part) {
  return text.find(part) != std::string::npos;
}

/// Runs `text` as the folder's file p.js, with that as the working directory.
inline ChildResult run_in(const Folder& folder, std::string_view text, Words flags = {}) {
  folder.write("p.js", text);
  flags.insert(flags.begin(), {SINEW_PROGRAM, "run", "p.js"});
  return run_child(flags, {.environment = {kNoSleepAtExit}, .directory = folder / ""});
}

}  // namespace sinew::test
