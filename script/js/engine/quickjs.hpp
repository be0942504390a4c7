// The engine's header, and the calls in which QuickJS and its fork quickjs-ng differ. Their
// allocators differ too, which is in arena.cpp.
#pragma once

#include <quickjs.h>

#include <atomic>

#ifdef QJS_VERSION_MAJOR
#define SINEW_QUICKJS_NG
#endif

namespace sinew::js::quickjs {

#ifdef SINEW_QUICKJS_NG

using Bool = bool;

inline bool is_error(JSContext* /*context*/, JSValue value) { return JS_IsError(value); }
inline bool strictly_equal(JSContext* context, JSValue a, JSValue b) {
  return JS_IsStrictEqual(context, a, b);
}

/// As `Array.isArray`, which looks through proxies. Negative for an exception.
inline int is_array(JSContext* context, JSValue value) {
  while (JS_IsProxy(value)) {
    value = JS_GetProxyTarget(context, value);
    if (JS_IsException(value)) return -1;
    JS_FreeValue(context, value);  // its proxy keeps it alive
  }
  return JS_IsArray(value) ? 1 : 0;
}

// Each runtime hands out ids of its own, all from the same start, and accepts any beyond that.
inline JSClassID new_class_id() {
  static std::atomic<JSClassID> next = [] {
    JSRuntime* const runtime = JS_NewRuntime();
    JSClassID first = 0;
    JS_NewClassID(runtime, &first);
    JS_FreeRuntime(runtime);
    return first;
  }();
  return next++;
}

#else

using Bool = int;

inline bool is_error(JSContext* context, JSValue value) { return JS_IsError(context, value) != 0; }
inline bool strictly_equal(JSContext* context, JSValue a, JSValue b) {
  return JS_StrictEq(context, a, b) != 0;
}

/// As `Array.isArray`, which looks through proxies. Negative for an exception.
inline int is_array(JSContext* context, JSValue value) { return JS_IsArray(context, value); }

/// Allocates an id for a class of objects, which is valid in every engine.
inline JSClassID new_class_id() {
  JSClassID id = 0;
  return JS_NewClassID(&id);
}

#endif

}  // namespace sinew::js::quickjs
