#include "source/marks.hpp"

#include <algorithm>
#include <charconv>

#include "source/guesses.hpp"

namespace sinew::js {
namespace {

/// To TRIK's engine "use strict" means nothing.
Scanned scan(Engine& engine, const Source& source) {
  std::string text = source.text();
  if (text.starts_with("#!")) text.replace(0, 2, "//");  // so that code can go before it
  const Scanned program = Scanned::of(engine, std::move(text));
  return program.with(strict_directives(program));
}

/// Like compile_edited(). But to TRIK's engine a `const` may be declared twice or lack a value, so
/// in an old program that needs it, each becomes a `var`.
Value compile_leniently(Engine& engine, Scanned& program, std::vector<Edit>& marks,
                        const std::string& file) {
  try {
    return compile_edited(engine, program.text, marks, file);
  } catch (const Thrown&) {
    engine.take_exception();
  }
  const std::string& code = program.code;
  const bool is_modern = !as_var("let", code).empty() || code.find("=>") != std::string::npos;
  Scanned lenient = program.with(as_var("const", code));
  if (!is_modern && engine.try_compile(lenient.text, file)) program = std::move(lenient);
  return compile_edited(engine, program.text, marks, file);
}

std::vector<Edit> joined(std::vector<Edit> first, const std::vector<Edit>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// Makes a `var` of the outermost `let` or `const` that declares the name at `place`, if one does.
std::vector<Edit> var_at(std::size_t place, const std::string& code) {
  std::vector<Edit> edits = joined(outermost_as_var("let", code), outermost_as_var("const", code));
  std::erase_if(edits, [&](const Edit& edit) {
    return code.find_first_not_of(' ', edit.place + edit.length) != place;
  });
  return edits;
}

}  // namespace

Value MarkedFile::compile(Engine& engine, const Source& source) {
  file_ = source.file();
  program_ = scan(engine, source);
  const std::string& code = program_.code;
  if (const std::optional<std::size_t> place = computed_main(code)) {
    computes_main_ = true;  // only a property of the global object can be watched
    program_ = program_.with(var_at(*place, code));
  }
  marks_ = joined(joined(main_calls(code), main_entries(code)), throws(code));
  return compile_leniently(engine, program_, marks_, file_);
}

const ThreadCode& MarkedFile::thread_code(Engine& engine) {
  if (thread_code_) return *thread_code_;
  const std::string& text = program_.text;
  const std::string& code = program_.code;
  std::vector<Edit> constants = outermost_as_var("const", code);
  std::erase_if(constants, [first = code.find("startThread")](const Edit& edit) {
    return first != std::string::npos && edit.place < first;
  });
  const std::vector<Edit> variables = joined(outermost_as_var("let", code), constants);
  std::vector<Edit> all = joined(marks_, variables);
  ThreadCode made{.bytecode = engine.serialize(compile_edited(engine, text, all, file_))};

  std::optional<std::vector<std::string>> declared;
  const auto names_added_by = [&](const std::vector<Edit>& edits) {
    std::vector<std::string> names;
    if (edits.empty()) return names;
    if (!declared) declared = engine.names_declared_by(text);
    std::ranges::set_difference(engine.names_declared_by(edited(text, edits)), *declared,
                                std::back_inserter(names));
    return names;
  };
  made.variables = names_added_by(variables);
  made.constants = names_added_by(constants);
  // Compiling gives way to other threads, but only the main one exists before this has returned.
  return thread_code_.emplace(std::move(made));
}

Value compile_part(Engine& engine, const Source& source, Scoping scoping) {
  Scanned program = scan(engine, source);
  std::vector<Edit> marks = throws(program.code);
  // By itself first, so that a stray brace is its own error.
  Value whole = compile_leniently(engine, program, marks, source.file());
  if (scoping == Scoping::global) return whole;
  const std::string head = std::string("(function ") + kIncludedFile + "() { ";
  return engine.compile(head + edited(program.text, marks) + "\n})", source.file());
}

std::optional<int> entry_mark_of(const Value& function) {
  const std::string text = function.to_string();
  const std::string lead = kEntryHook + std::string("(");
  const std::size_t found = text.find(lead);
  if (found == std::string::npos) return std::nullopt;
  int place = 0;
  std::from_chars(text.data() + found + lead.size(), text.data() + text.size(), place);
  return place;
}

}  // namespace sinew::js
