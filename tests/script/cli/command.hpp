// Running the program `sinew`, as a user does.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "support/child.hpp"
#include "support/fixture.hpp"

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

/// A temporary one.
class Folder {
 public:
  Folder() {
    if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot make " + path_);
  }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() { std::filesystem::remove_all(path_); }

  [[nodiscard]] std::string operator/(const std::string& name) const { return path_ + '/' + name; }

  /// Gives the file's path.
  std::string write(const std::string& name, std::string_view text) const {
    std::ofstream(*this / name) << text;
    return *this / name;
  }

  /// Empty if there is no such file.
  [[nodiscard]] std::string read(const std::string& name) const {
    std::ostringstream text;
    text << std::ifstream(*this / name).rdbuf();
    return text.str();
  }

  /// Runs `text` as its file p.js, with this as the working directory.
  ChildResult run(std::string_view text, Words flags = {}) const {
    write("p.js", text);
    flags.insert(flags.begin(), {SINEW_PROGRAM, "run", "p.js"});
    return run_child(flags, {.environment = {kNoSleepAtExit}, .directory = path_});
  }

 private:
  std::string path_ = testing::TempDir() + "sinew-XXXXXX";
};

}  // namespace sinew::test
