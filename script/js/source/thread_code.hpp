// The program's file, compiled for the definition pass of a new thread. Each top-level statement is
// compiled separately, so that one can be left unfinished and the next still run. The top level's
// `let` and `const` declarations become `var`s, because the engine gives C++ no way to set lexical
// variables.
#pragma once

#include "js/source/instrumentation.hpp"

namespace sinew::js {

/// It holds bytecode as bytes, so it belongs to no engine, and all threads share it.
struct ThreadCode {
  struct Statement {
    std::string bytecode;
    int first_line;
    int last_line;
    /// The names of the top-level constants that it declares; it may list other constants too.
    std::vector<std::string> constants{};
  };

  /// `engine` must have begun to run the file.
  [[nodiscard]] static ThreadCode of(Engine& engine, const InstrumentedFile& file);

  /// Bytecode that declares the file's functions and variables.
  std::string declarations;
  /// The other statements, without a `main()` call that ends the file.
  std::vector<Statement> statements;
  /// What the top level declares with `let`, and with `const`. Both are sorted.
  std::vector<std::string> variables;
  std::vector<std::string> constants;
};

}  // namespace sinew::js
