// The program's file, as the threads other than the main one run it: a statement at a time, so that
// one of them can be left unfinished. Its `let` and `const` declarations are `var`s there, since
// the host cannot set the others.
#pragma once

#include "js/source/instrumentation.hpp"

namespace sinew::js {

/// It belongs to no engine.
struct ThreadCode {
  struct Statement {
    std::string bytecode;
    int first_line;
    int last_line;
    /// Includes all the constants that it declares.
    std::vector<std::string> constants{};
  };

  /// `engine` must have begun to run the file.
  [[nodiscard]] static ThreadCode of(Engine& engine, const MarkedFile& file);

  /// Bytecode that declares the file's functions and variables.
  std::string declarations;
  /// The other statements, less a `main()` that closes the file.
  std::vector<Statement> statements;
  /// What the top level declares with `let`, and with `const`. Both are sorted.
  std::vector<std::string> variables;
  std::vector<std::string> constants;
};

}  // namespace sinew::js
