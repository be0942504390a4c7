// The merge, which is written in JavaScript because it only walks JavaScript objects.
#include "js/engine/merge.hpp"

#include "js/engine/host_objects.hpp"

namespace sinew::js {
namespace {

// merge(own, given) returns the value that replaces `own`. Where the copy lacks a property or has
// undefined, the original may have held something that cannot be copied, so the thread's own value
// stays.
constexpr const char* kMerge = R"(((Object, Map, isHost, target, copy) => {
  const kindOf = x => typeof x != 'object' || x === null || isHost(x)
      ? '' : Object.prototype.toString.call(x).slice(8, -1);
  const isData = x => typeof x != 'function' && typeof x != 'symbol' &&
      ['', 'Object', 'Array'].includes(kindOf(x));
  const results = new Map(), used = new Map();

  function mergeProperties(own, given) {
    let result = own;
    for (const key of Object.keys(given)) {
      const value = merge(own[key], given[key]);
      if (key in own && Object.is(value, own[key])) continue;
      if (Object.isFrozen(result)) {
        const empty = kindOf(own) == 'Array' ? [] : Object.create(Object.getPrototypeOf(own));
        result = Object.assign(empty, own);
      }
      result[key] = value;
    }
    return result === own ? own : Object.freeze(result);
  }

  function merge(own, given) {
    if (typeof given == 'function') return given;
    if (typeof own == 'function' || typeof own == 'symbol') return own;
    if (given === undefined && kindOf(own)) return own;
    if (results.has(given)) return results.get(given);
    const kind = kindOf(given), ownKind = kindOf(own);
    const isAlike = kind == 'Object' ? ownKind && ownKind != 'Array' : kind && kind == ownKind;
    if (!isAlike || used.has(own)) return given;
    results.set(given, own);
    used.set(own);
    if (kind == 'Object' || kind == 'Array') {
      for (const key of Object.keys(own)) {
        const property = Object.getOwnPropertyDescriptor(own, key);
        if (!(key in given) && 'value' in property && isData(property.value)) delete own[key];
      }
      if (kind == 'Array') own.length = given.length;
      return mergeProperties(own, given);
    }
    if (kind == 'Map' || kind == 'Set') {
      // Nothing tells which object in the copy stands for which key of its own.
      if ([...own.keys()].some(key => Object(key) === key)) return own;
      const entries = [...given.entries()].map(([key, x]) => [key, merge(own.get?.(key), x)]);
      own.clear();
      for (const [key, value] of entries) kind == 'Map' ? own.set(key, value) : own.add(key);
    } else if (kind == 'Date') {
      own.setTime(given);
    } else if (kind.endsWith('Array')) {
      if (own.length != given.length) return given;
      own.set(given);
    }
    return own;
  }

  mergeProperties(target, copy);
}))";

JSValue is_host(JSContext* context, JSValue /*self*/, int /*count*/, JSValue* arguments) {
  Engine& engine = Engine::of(context);
  return engine.callback(
      [&] { return engine.make(HostObjects::unwrap(engine.borrow(arguments[0])) != nullptr); });
}

}  // namespace

Merger::Merger(Engine& engine)
    : object_(engine.global().get("Object")), map_(engine.global().get("Map")) {}

void Merger::merge(const Value& object, const Value& copy) const {
  Engine& engine = object.engine();
  const Value test(engine, JS_NewCFunction(engine.context(), is_host, "isHost", 1));
  engine.evaluate(kMerge).call(std::array{object_, map_, test, object, copy});
}

}  // namespace sinew::js
