#include "js/marks.hpp"

#include <algorithm>
#include <charconv>

#include "js/guesses.hpp"

namespace sinew::js {
namespace {

/// A program as TRIK's engine would have read it, and its code.
struct Parsed {
  std::string text;
  Value code;
};

/// To that engine "use strict" means nothing, and a `const` may be declared twice or lack a value.
Parsed parse(Engine& engine, std::string text, const std::string& file) {
  text = edited(text, strict_directives(text));
  if (std::optional<Value> code = engine.try_compile(text, file)) return {text, std::move(*code)};
  const std::vector<Edit> guesses = as_var("const", text);
  const std::string lenient = edited(text, guesses);
  const bool is_modern = !as_var("let", text).empty() || text.find("=>") != std::string::npos;
  if (!is_modern && engine.try_compile(lenient, file)) {
    std::vector<Edit> kept;
    Editor(engine, lenient).sift(guesses, kept);
    text = edited(text, kept);
  }
  return {text, engine.compile(text, file)};
}

std::string text_of(const Source& source) {
  const std::string& text = source.text();
  return text.starts_with("#!") ? "//" + text.substr(2) : text;  // so that code can go before it
}

/// Edits that are good apart may clash, and the program then goes without.
Value compile_edited(Engine& engine, const Parsed& parsed, std::vector<Edit>& edits,
                     const std::string& file) {
  if (edits.empty()) return parsed.code;
  const std::optional<Value> code = engine.try_compile(edited(parsed.text, edits), file);
  if (!code) edits.clear();
  return code.value_or(parsed.code);
}

std::vector<Edit> joined(std::vector<Edit> first, const std::vector<Edit>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// Makes a `var` of the `let` or `const` that declares the name at `place`, if one does.
std::string with_var_at(std::size_t place, const std::string& text, Engine& engine) {
  std::vector<Edit> edits = joined(as_var("let", text), as_var("const", text));
  std::erase_if(edits, [&](const Edit& edit) {
    return text.find_first_not_of(' ', edit.place + edit.length) != place;
  });
  return edited(text, Editor(engine, text).at_top_level(std::move(edits)));
}

}  // namespace

Value MarkedFile::compile(Engine& engine, const Source& source) {
  file_ = source.file();
  Parsed parsed = parse(engine, text_of(source), file_);
  if (const std::optional<std::size_t> place = computed_main(parsed.text)) {
    computes_main_ = true;  // only a property of the global object can be watched
    parsed = parse(engine, with_var_at(*place, parsed.text, engine), file_);
  }
  text_ = parsed.text;
  Editor editor(engine, text_);
  for (const auto guess : {main_calls, main_entries, throws}) editor.sift(guess(text_), marks_);
  return compile_edited(engine, parsed, marks_, file_);
}

const ThreadCode& MarkedFile::thread_code(Engine& engine) {
  if (thread_code_) return *thread_code_;
  std::vector<Edit> guesses = as_var("const", text_);
  std::erase_if(guesses, [first = text_.find("startThread")](const Edit& edit) {
    return first != std::string::npos && edit.place < first;
  });
  std::vector<Edit> edits =
      Editor(engine, text_).at_top_level(joined(std::move(guesses), as_var("let", text_)));

  ThreadCode code;
  code.bytecode = engine.serialize(engine.compile(edited(text_, joined(marks_, edits)), file_));
  const auto names_added_by_edits = [&] {
    std::vector<std::string> names;
    if (edits.empty()) return names;
    std::ranges::set_difference(engine.names_declared_by(edited(text_, edits)),
                                engine.names_declared_by(text_), std::back_inserter(names));
    return names;
  };
  code.variables = names_added_by_edits();
  std::erase_if(edits, [&](const Edit& edit) { return text_[edit.place] != 'c'; });
  code.constants = names_added_by_edits();
  // Compiling gives way to other threads, but only the main one exists before this has returned.
  return thread_code_.emplace(std::move(code));
}

Value compile_part(Engine& engine, const Source& source, Scoping scoping) {
  // By itself first, so that a stray brace is its own error.
  const Parsed parsed = parse(engine, text_of(source), source.file());
  std::vector<Edit> marks;
  Editor(engine, parsed.text).sift(throws(parsed.text), marks);
  if (scoping == Scoping::global) return compile_edited(engine, parsed, marks, source.file());
  const std::string head = std::string("(function ") + kIncludedFile + "() { ";
  return engine.compile(head + edited(parsed.text, marks) + "\n})", source.file());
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
