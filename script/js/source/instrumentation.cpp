#include "js/source/instrumentation.hpp"

#include <algorithm>
#include <charconv>

#include "js/source/candidate_edits.hpp"
#include "js/source/cursor.hpp"
#include "js/source/dialect.hpp"

namespace sinew::js {
namespace {

void add(std::vector<Edit>& edits, const std::vector<Edit>& more) {
  edits.insert(edits.end(), more.begin(), more.end());
}

/// TRIK's engine drops U+FEFF even from the middle of a name, where the standard has it for a
/// space.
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

MarkedFile scan(Engine& engine, const Source& source, const Remark& remark) {
  std::string text = source.text();
  if (text.starts_with("#!")) text.replace(0, 2, "//");  // so that code can go before it
  MarkedFile file{source.file(), Scanned::of(engine, std::move(text)), {}};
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
    remark(file.name + ": \"use strict\" is ignored, as on TRIK, in a file without newer syntax " +
           "such as `let`");
  }
  add(file.edits, throws(program.code));
  return file;
}

/// Like compile_edited(). But to TRIK's engine "use strict" means nothing, and a `const` may be
/// declared twice or lack a value. So in an old program that needs it, each `const` becomes a
/// `var`.
Value compile_leniently(Engine& engine, MarkedFile& file) {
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

Value compile_main(Engine& engine, const Source& source, const Remark& remark, MarkedFile& marked) {
  marked = scan(engine, source, remark);
  const std::string& code = marked.program.code;
  if (const std::optional<std::size_t> place = computed_main(code)) {
    marked.computes_main = true;  // only a property of the global object can be watched
    add(marked.edits, var_at(*place, code));
  }
  add(marked.edits, main_marks(code));
  return compile_leniently(engine, marked);
}

Value compile_part(Engine& engine, const Source& source, const Remark& remark, Scoping scoping) {
  MarkedFile file = scan(engine, source, remark);
  // By itself first, so that a stray brace is its own error.
  Value whole = compile_leniently(engine, file);
  if (scoping == Scoping::global) return whole;
  const std::string head = std::string("(function ") + kIncludedFile + "() { ";
  return engine.compile(head + edited(file.program.text, file.edits) + "\n})", file.name);
}

std::optional<int> entry_mark_of(std::string_view text) {
  const std::string lead = kEntryHook + std::string("(");
  const std::size_t found = text.find(lead);
  if (found == std::string_view::npos) return std::nullopt;
  int place = 0;
  std::from_chars(text.data() + found + lead.size(), text.data() + text.size(), place);
  return place;
}

}  // namespace sinew::js
