// The global functions, ours and the embedder's, and the order in which all is installed.
#include "api/binding.hpp"
#include "js/builtins/builtins.hpp"
#include "js/thread/top_level.hpp"

namespace sinew::js {
namespace {

using script::HostFunction;

std::string print(Session& session, const Rest& values) {
  std::string text;
  for (const Value& value : values) append_printed(text, value);
  text += '\n';
  if (!session.defining()) session.print(text);
  return text;
}

void collect_garbage(Session& session) {
  session.charge_turn();
  JS_RunGC(JS_GetRuntime(session.engine().context()));
}

/// QtScript's.
int version() { return 1; }

Value note_call(Session& session, const Value& callee) {
  session.top_level->note_call(callee);
  return session.engine().make_array();
}

void note_entry(Session& session, int place) { session.top_level->note_entry(place); }
Value note_throw(Session& session) { return session.note_throw(); }

constexpr auto kGlobal = table(   //
    bind<print>("print"),         //
    bind<collect_garbage>("gc"),  //
    bind<version>("version"));

constexpr auto kHooks = table(bind<note_throw>(kThrowHook));
constexpr auto kFileHooks =
    table(bind<note_call>(kMainHook), bind<note_entry>(kEntryHook, InPass::skipped));

Value call_embedder(const Call& call) {
  const HostFunction& function = *static_cast<const HostFunction*>(call.host.object);
  if (function.has_effects && call.session.defining()) return call.engine.undefined();
  return to_value(call.engine,
                  function.call(call.session.thread(), to_data(call.engine, call.arguments)));
}

constexpr Member kEmbedders{"hostFunction", call_embedder};

}  // namespace

void install_api(Session& session) {
  const Value global = session.engine().global();
  const Value hook_owner = global.get("Number").get("prototype");
  extend(session, global, kGlobal);
  extend(session, hook_owner, kHooks);
  install_language(session);
  install_constants(session);
  install_script(session);
  install_system(session);
  install_brick(session);
  if (session.shared().source) {
    extend(session, hook_owner, kFileHooks);
    install_threading(session);
  }
  for (const auto& install : session.shared().options.bindings) install(session);
  for (const auto& [name, function] : session.thread().options().functions) {
    const Host host{
        .interface = {}, .object = const_cast<HostFunction*>(&function), .member = &kEmbedders};
    session.define(name, session.hosts().wrap(host));
  }
}

}  // namespace sinew::js
