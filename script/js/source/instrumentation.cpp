// Compiles a program's files, with their instrumentation and, in the old dialect, TRIK's leniency.
#include "js/source/instrumentation.hpp"

#include <sinew/hal/text.hpp>

#include "js/source/candidate_edits.hpp"
#include "js/source/cursor.hpp"
#include "js/source/dialect.hpp"

namespace sinew::js {
namespace {

void add(std::vector<Edit>& edits, const std::vector<Edit>& more) {
  edits.insert(edits.end(), more.begin(), more.end());
}

/// Removes U+FEFF from inside names. TRIK's engine ignores it even there, where the standard treats
/// it as a space.
std::string with_names_rejoined(const Scanned& program) {
  constexpr std::string_view kMark = "\uFEFF";
  const auto& [text, code] = program;
  std::string joined;
  std::size_t copied = 0;
  for (std::size_t at = 0; (at = text.find(kMark, at + 1)) != std::string::npos;) {
    if (!is_in_word(code[at - 1]) || !is_in_word(code[at + kMark.size()])) continue;
    joined.append(text, copied, at - copied);
    copied = at + kMark.size();
  }
  return joined.append(text, copied);
}

InstrumentedFile scan(Engine& engine, const Source& source, api::Caller& caller) {
  std::string text = source.text();
  if (text.starts_with("#!")) text.replace(0, 2, "//");  // so that code can go before it
  InstrumentedFile file{source.file(), Scanned::of(engine, std::move(text)), {}};
  Scanned& program = file.program;
  if (std::string joined = with_names_rejoined(program);
      joined != program.text && !engine.try_compile(program.text, file.name)) {
    program = Scanned::of(engine, std::move(joined));
  }
  const std::vector<Edit> directives = without_strict_mode(program);
  if (directives.empty() || uses_newer_syntax(program.code)) {
    file.is_strict = opens_with_use_strict(program);
  } else {
    file.edits = directives;
    caller.warn(file.name +
                ": \"use strict\" is ignored, as on TRIK, in a file without newer syntax " +
                "such as `let`");
  }
  add(file.edits, throw_edits(program.code));
  return file;
}

/// Like compile_edited(), with the leniency of TRIK's engine, to which "use strict" means nothing,
/// and in which a `const` may be declared twice or lack a value. So in an old program that compiles
/// no other way, each `const` becomes a `var`.
Value compile_leniently(Engine& engine, InstrumentedFile& file) {
  const auto& [text, code] = file.program;
  if (std::optional<Value> done = engine.try_compile(edited(text, file.edits), file.name)) {
    return *done;
  }
  std::vector<Edit> needed;
  if (!uses_newer_syntax(code)) {
    needed = without_strict_mode(file.program);
    std::vector<Edit> lenient = as_var("const", code);
    add(lenient, needed);
    if (!engine.try_compile(edited(text, needed), file.name) &&
        engine.try_compile(edited(text, lenient), file.name)) {
      needed = std::move(lenient);
    }
  }
  return compile_edited(engine, text, needed, file.edits, file.name);
}

/// Makes a `var` of the outermost `let` or `const` that declares the name at `place`, if one does.
std::vector<Edit> var_at(std::size_t place, const std::string& code) {
  std::vector<Edit> edits = outermost_as_var("let", code);
  add(edits, outermost_as_var("const", code));
  std::erase_if(edits, [&](const Edit& edit) {
    return Cursor(code, edit.place + edit.length).next() != place;
  });
  return edits;
}

}  // namespace

Value compile_main(Engine& engine, const Source& source, api::Caller& caller,
                   InstrumentedFile& instrumented) {
  instrumented = scan(engine, source, caller);
  const std::string& code = instrumented.program.code;
  if (const std::optional<std::size_t> place = computed_main(code)) {
    instrumented.computes_main = true;  // only a property of the global object can be watched
    add(instrumented.edits, var_at(*place, code));
  }
  instrumented.uses_main = uses_main(code);
  add(instrumented.edits, main_edits(code));
  return compile_leniently(engine, instrumented);
}

Value compile_part(Engine& engine, const Source& source, api::Caller& caller, Scoping scoping) {
  InstrumentedFile file = scan(engine, source, caller);
  // The file is first compiled unwrapped, so that a stray brace is an error and cannot close the
  // wrapper.
  Value whole = compile_leniently(engine, file);
  if (scoping == Scoping::global) return whole;
  const std::string head = std::string("(function ") + kIncludedFile + "() { ";
  return engine.compile(head + edited(file.program.text, file.edits) + "\n})", file.name);
}

std::optional<int> entry_place_of(std::string_view text) {
  const std::string lead = kEntryHook + std::string("(");
  const std::size_t found = text.find(lead);
  if (found == std::string_view::npos) return std::nullopt;
  text.remove_prefix(found + lead.size());
  return hal::take_number<int>(text);
}

}  // namespace sinew::js
