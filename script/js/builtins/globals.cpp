// JavaScript's own global functions, the hooks that instrumented code calls, and the order in which
// all globals are installed.
#include "api/globals.hpp"

#include "api/files.hpp"
#include "js/builtins/builtins.hpp"
#include "js/thread/top_level.hpp"

namespace sinew::js {
namespace {

/// Errors can quote this many of a program's files. The text of further ones is not kept.
constexpr std::size_t kMaxSources = 16;

std::string print(HostCall& call) {
  std::string text;
  while (call.remaining() > 0) append_printed(text, call.take_value());
  text += '\n';
  if (!call.caller.in_definition_pass()) call.caller.print(text);
  return text;
}

void include(Interpreter& interpreter, const std::string& name) {
  LoadedProgram& program = interpreter.program();
  const std::optional<std::string> path = api::Files::of(interpreter).find_library(name);
  if (!path) throw std::runtime_error("cannot include \"" + name + "\": there is no such file");
  const auto source = std::make_shared<Source>(
      name, api::Files::read(*path, program.options.source_limit), program.options.encoding);
  if (program.sources.size() < kMaxSources) program.sources.emplace(name, source);
  interpreter.engine.run(compile_part(interpreter.engine, *source, interpreter, Scoping::local))
      .call();
}

void collect_garbage(Interpreter& interpreter) {
  interpreter.charge_turn();
  JS_RunGC(JS_GetRuntime(interpreter.engine.context()));
}

/// QtScript has this function, and it returns 1 there.
int version() { return 1; }

void note_call(HostCall& call) {
  call.interpreter().top_level->note_call(call.take_value());
  call.give(call.engine().make_array());
}

void note_entry(Interpreter& interpreter, int place) { interpreter.top_level->note_entry(place); }

void note_throw(HostCall& call) { call.give(call.interpreter().errors.note_throw()); }

constexpr auto kGlobal = table(   //
    bind<print>("print"),         //
    bind<collect_garbage>("gc"),  //
    bind<version>("version"),     //
    bind<include>("include"));
constexpr auto kHooks = table(bind<note_throw>(kThrowHook));
/// Direct commands have no `main`, and so lack these.
constexpr auto kFileHooks =
    table(bind<note_call>(kMainHook), bind<note_entry>(kEntryHook, api::InDefinitionPass::skipped));

}  // namespace

// The embedder's functions come last, so that they can replace any other global.
void install_globals(Interpreter& interpreter) {
  const Value global = interpreter.engine.global();
  const Value hook_owner = global.get("Number").get("prototype");
  interpreter.hosts.add_members(global, {kGlobal.members});
  interpreter.hosts.add_members(hook_owner, {kHooks.members});
  if (interpreter.program().source) interpreter.hosts.add_members(hook_owner, {kFileHooks.members});
  install_language(interpreter);
  install_lazy_globals(interpreter);
  for (const auto& install : interpreter.program().options.bindings) install(interpreter);
  api::define_globals(interpreter, interpreter.program().source != nullptr);
}

}  // namespace sinew::js
