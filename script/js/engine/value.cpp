// Value, Atom and PropertyKeys: wrappers that own the engine's references, and enter the engine
// safely.
#include <algorithm>
#include <memory>

#include "js/engine/engine.hpp"

namespace sinew::js {
namespace {

std::vector<JSValue> raw_values(std::span<const Value> values) {
  std::vector<JSValue> raw(values.size());
  std::ranges::transform(values, raw.begin(), &Value::raw);
  return raw;
}

}  // namespace

bool Value::is_function() const noexcept { return JS_IsFunction(engine_->context(), raw_) != 0; }
bool Value::is_array() const { return checked(quickjs::is_array(engine_->context(), raw_)) != 0; }

bool Value::is_pending_promise() const noexcept {
  return JS_PromiseState(engine_->context(), raw_) == JS_PROMISE_PENDING;
}

bool Value::same_as(const Value& other) const noexcept {
  return quickjs::strictly_equal(engine_->context(), raw_, other.raw_);
}

int Value::to_int() const {
  if (JS_VALUE_GET_TAG(raw_) == JS_TAG_INT) return JS_VALUE_GET_INT(raw_);
  std::int32_t number = 0;
  checked(engine_->enter([&] { return JS_ToInt32(engine_->context(), &number, raw_); }));
  return number;
}

double Value::to_number() const {
  if (JS_VALUE_GET_TAG(raw_) == JS_TAG_INT) return JS_VALUE_GET_INT(raw_);
  if (JS_IsNumber(raw_)) return JS_VALUE_GET_FLOAT64(raw_);
  double number = 0;
  checked(engine_->enter([&] { return JS_ToFloat64(engine_->context(), &number, raw_); }));
  return number;
}

std::string Value::to_string() const {
  JSContext* const context = engine_->context();
  std::size_t size = 0;
  const auto convert = [&] { return JS_ToCStringLen(context, &size, raw_); };
  const auto free = [context](const char* text) { JS_FreeCString(context, text); };
  // The engine keeps a concatenation as a rope, which may need far more memory once it is
  // flattened. So only a flat string is converted without enter(), which handles running out of
  // memory.
  const bool is_simple = JS_VALUE_GET_TAG(raw_) == JS_TAG_STRING;
  const std::unique_ptr<const char, decltype(free)> text(
      is_simple ? convert() : engine_->enter(convert), free);
  if (!text) throw Thrown{};
  return {text.get(), size};
}

std::vector<int> Value::to_ints() const {
  const std::uint32_t count = JS_IsObject(raw_) ? length() : 0;
  // An array can claim a length of four billion.
  if (count > engine_->quota()->limit / sizeof(JSValue)) {
    engine_->throw_error(JS_ThrowRangeError, "too long an array to pass to the host");
  }
  std::vector<int> numbers(count);
  checked(engine_->enter([&] {
    for (std::uint32_t i = 0; i < count; ++i) {
      const JSValue element = JS_GetPropertyUint32(engine_->context(), raw_, i);
      const int status = JS_ToInt32(engine_->context(), &numbers[i], element);
      JS_FreeValue(engine_->context(), element);
      if (status < 0) return status;
    }
    return 0;
  }));
  return numbers;
}

Value Value::get(const char* name) const {
  return {*engine_,
          engine_->enter([&] { return JS_GetPropertyStr(engine_->context(), raw_, name); })};
}

Value Value::get(JSAtom key) const {
  return {*engine_, engine_->enter([&] { return JS_GetProperty(engine_->context(), raw_, key); })};
}

std::optional<Value> Value::get_data(JSAtom key, int unwanted) const {
  JSPropertyDescriptor found{};
  const auto find = [&] { return JS_GetOwnProperty(engine_->context(), &found, raw_, key); };
  if (checked(engine_->enter(find)) == 0) return std::nullopt;
  const Value getter(*engine_, found.getter);
  const Value setter(*engine_, found.setter);
  Value value(*engine_, found.value);
  if ((found.flags & (JS_PROP_GETSET | unwanted)) != 0) return std::nullopt;
  return value;
}

Value Value::at(std::uint32_t index) const {
  return {*engine_,
          engine_->enter([&] { return JS_GetPropertyUint32(engine_->context(), raw_, index); })};
}

std::uint32_t Value::length() const { return static_cast<std::uint32_t>(get("length").to_int()); }

std::uint32_t Value::get_batch(std::uint32_t first, std::span<JSValue> run) const {
  return engine_->enter([&] {
    std::uint32_t count = 0;
    for (JSValue& element : run) {
      element = JS_GetPropertyUint32(engine_->context(), raw_, first + count++);
      if (JS_VALUE_HAS_REF_COUNT(element) || JS_IsException(element)) break;
    }
    return count;
  });
}

// The engine appends faster by assigning than by defining.
void Value::set_elements(std::uint32_t first, std::span<Value> values) const {
  checked(engine_->enter([&] {
    for (Value& value : values) {
      if (JS_SetPropertyUint32(engine_->context(), raw_, first++, value.release()) < 0) return -1;
    }
    return 0;
  }));
}

void Value::define(std::string_view name, Value value, int flags) const {
  define(Atom(*engine_, name), std::move(value), flags);
}

void Value::define(const Atom& key, Value value, int flags) const {
  checked(engine_->enter([&] {
    return JS_DefinePropertyValue(engine_->context(), raw_, key.get(), value.release(), flags);
  }));
}

void Value::define_accessor(std::string_view name, Value get, Value set) const {
  const Atom key(*engine_, name);
  checked(engine_->enter([&] {
    return JS_DefinePropertyGetSet(engine_->context(), raw_, key.get(), get.release(),
                                   set.release(), JS_PROP_CONFIGURABLE | JS_PROP_ENUMERABLE);
  }));
}

void Value::remove(std::string_view name) const {
  const Atom key(*engine_, name);
  checked(
      engine_->enter([&] { return JS_DeleteProperty(engine_->context(), raw_, key.get(), 0); }));
}

void Value::define(std::uint32_t index, Value value) const {
  checked(engine_->enter([&] {
    return JS_DefinePropertyValueUint32(engine_->context(), raw_, index, value.release(),
                                        JS_PROP_C_W_E);
  }));
}

Value Value::call(std::span<const Value> arguments) const {
  return call(engine_->undefined(), arguments);
}

Value Value::call(const Value& self, std::span<const Value> arguments) const {
  std::vector<JSValue> raw = raw_values(arguments);
  return {*engine_, engine_->enter([&] {
            return JS_Call(engine_->context(), raw_, self.raw_, static_cast<int>(raw.size()),
                           raw.data());
          })};
}

Value Value::call_method(const char* name, std::span<const Value> arguments) const {
  return get(name).call(*this, arguments);
}

Value Value::construct(std::span<const Value> arguments) const {
  std::vector<JSValue> raw = raw_values(arguments);
  return {*engine_, engine_->enter([&] {
            return JS_CallConstructor(engine_->context(), raw_, static_cast<int>(raw.size()),
                                      raw.data());
          })};
}

Atom::Atom(Engine& engine, JSAtom raw) : engine_(engine), raw_(raw) {
  if (raw == JS_ATOM_NULL) throw Thrown{};
}

Atom::Atom(Engine& engine, std::string_view name)
    : Atom(engine, JS_NewAtomLen(engine.context(), name.data(), name.size())) {}

Atom Atom::of_index(Engine& engine, std::uint32_t index) {
  return {engine, JS_NewAtomUInt32(engine.context(), index)};
}

Atom Atom::borrow(Engine& engine, JSAtom raw) {
  return {engine, JS_DupAtom(engine.context(), raw)};
}

Atom::~Atom() {
  if (raw_ != JS_ATOM_NULL && !engine_.abandoned()) JS_FreeAtom(engine_.context(), raw_);
}

Value Atom::name() const { return {engine_, JS_AtomToString(engine_.context(), raw_)}; }

PropertyKeys::PropertyKeys(const Value& object, int flags) : engine_(object.engine()) {
  checked(engine_.enter([&] {
    return JS_GetOwnPropertyNames(engine_.context(), &keys_, &count_, object.raw(),
                                  JS_GPN_STRING_MASK | flags);
  }));
}

PropertyKeys::~PropertyKeys() {
  if (engine_.abandoned()) return;
  for (const JSPropertyEnum& key : all()) JS_FreeAtom(engine_.context(), key.atom);
  js_free(engine_.context(), keys_);
}

Value PropertyKeys::name(JSAtom key) const {
  return {engine_, JS_AtomToString(engine_.context(), key)};
}

}  // namespace sinew::js
