#include "engine/engine.hpp"

#include <algorithm>
#include <memory>

namespace sinew::js {
namespace {

/// The stack that is kept from JavaScript, for the host calls that its deepest frame makes and for
/// unwinding from them.
constexpr std::size_t kHostStack = std::size_t{128} << 10;
/// Several times what a fresh engine holds.
constexpr std::size_t kRoomToStart = std::size_t{512} << 10;
constexpr const char* kNoRoomToStart = "out of memory: there is no room for another thread";

std::vector<JSValue> raw_values(std::span<const Value> values) {
  std::vector<JSValue> raw(values.size());
  std::ranges::transform(values, raw.begin(), &Value::raw);
  return raw;
}

int checked(int status) {
  if (status < 0) throw Thrown{};
  return status;
}

}  // namespace

bool Value::is_function() const noexcept { return JS_IsFunction(engine_->context(), raw_) != 0; }
bool Value::is_array() const { return checked(JS_IsArray(engine_->context(), raw_)) != 0; }

bool Value::same_as(const Value& other) const noexcept {
  return JS_StrictEq(engine_->context(), raw_, other.raw_) != 0;
}

int Value::to_int() const {
  if (JS_VALUE_GET_TAG(raw_) == JS_TAG_INT) return JS_VALUE_GET_INT(raw_);
  std::int32_t number = 0;
  checked(engine_->enter([&] { return JS_ToInt32(engine_->context(), &number, raw_); }));
  return number;
}

double Value::to_number() const {
  if (JS_VALUE_GET_TAG(raw_) == JS_TAG_INT) return JS_VALUE_GET_INT(raw_);
  double number = 0;
  checked(engine_->enter([&] { return JS_ToFloat64(engine_->context(), &number, raw_); }));
  return number;
}

std::string Value::to_string() const {
  JSContext* const context = engine_->context();
  std::size_t size = 0;
  const auto convert = [&] { return JS_ToCStringLen(context, &size, raw_); };
  const auto free = [context](const char* text) { JS_FreeCString(context, text); };
  const std::unique_ptr<const char, decltype(free)> text(
      JS_IsObject(raw_) ? engine_->enter(convert) : convert(), free);
  if (!text) throw Thrown{};
  return {text.get(), size};
}

Value Value::get(const char* name) const {
  return {*engine_,
          engine_->enter([&] { return JS_GetPropertyStr(engine_->context(), raw_, name); })};
}

Value Value::get(JSAtom key) const {
  return {*engine_, engine_->enter([&] { return JS_GetProperty(engine_->context(), raw_, key); })};
}

Value Value::at(std::uint32_t index) const {
  return {*engine_,
          engine_->enter([&] { return JS_GetPropertyUint32(engine_->context(), raw_, index); })};
}

std::uint32_t Value::length() const { return static_cast<std::uint32_t>(get("length").to_int()); }

void Value::define(std::string_view name, Value value, int flags) const {
  JSContext* const context = engine_->context();
  const JSAtom key = JS_NewAtomLen(context, name.data(), name.size());
  if (key == JS_ATOM_NULL) throw Thrown{};
  const int status = engine_->enter(
      [&] { return JS_DefinePropertyValue(context, raw_, key, value.release(), flags); });
  JS_FreeAtom(context, key);
  checked(status);
}

void Value::define(std::uint32_t index, Value value) const {
  checked(engine_->enter([&] {
    return JS_DefinePropertyValueUint32(engine_->context(), raw_, index, value.release(),
                                        JS_PROP_C_W_E);
  }));
}

Value Value::call(std::span<const Value> arguments) const {
  std::vector<JSValue> raw = raw_values(arguments);
  return {*engine_, engine_->enter([&] {
            return JS_Call(engine_->context(), raw_, JS_UNDEFINED, static_cast<int>(raw.size()),
                           raw.data());
          })};
}

Value Value::call_method(const char* name, std::span<const Value> arguments) const {
  const Value method = get(name);
  std::vector<JSValue> raw = raw_values(arguments);
  return {*engine_, engine_->enter([&] {
            return JS_Call(engine_->context(), method.raw_, raw_, static_cast<int>(raw.size()),
                           raw.data());
          })};
}

Value Value::construct(std::span<const Value> arguments) const {
  std::vector<JSValue> raw = raw_values(arguments);
  return {*engine_, engine_->enter([&] {
            return JS_CallConstructor(engine_->context(), raw_, static_cast<int>(raw.size()),
                                      raw.data());
          })};
}

Keys::Keys(const Value& object, int flags) : engine_(object.engine()) {
  checked(engine_.enter([&] {
    return JS_GetOwnPropertyNames(engine_.context(), &keys_, &count_, object.raw(),
                                  JS_GPN_STRING_MASK | flags);
  }));
}

Keys::~Keys() {
  if (engine_.abandoned()) return;
  for (const JSPropertyEnum& key : all()) JS_FreeAtom(engine_.context(), key.atom);
  js_free(engine_.context(), keys_);
}

Value Keys::name(JSAtom key) const { return {engine_, JS_AtomToString(engine_.context(), key)}; }

Engine::Engine(const Limits& limits, std::function<bool()> on_interrupt)
    : arena_(limits.memory), on_interrupt_(std::move(on_interrupt)) {
  // Setting an engine up does not check every allocation, so it must not run short.
  if (!Share(limits.memory).has_room(kRoomToStart)) throw script::Error(kNoRoomToStart);
  JSRuntime* const runtime = JS_NewRuntime2(&Arena::kFunctions, &arena_);
  if (runtime != nullptr) context_ = JS_NewContext(runtime);
  if (context_ == nullptr) throw script::Error(kNoRoomToStart);
  JS_SetContextOpaque(context_, this);
  JS_SetMaxStackSize(runtime, limits.stack - std::min(kHostStack, limits.stack / 4 * 3));

  const auto interrupt = [](JSRuntime*, void* self) {
    Engine& engine = *static_cast<Engine*>(self);
    const JSValue stop = engine.serve([&] { return engine.make(engine.on_interrupt_()); });
    return JS_IsException(stop) ? 1 : JS_VALUE_GET_BOOL(stop);
  };
  JS_SetInterruptHandler(runtime, interrupt, this);

  const auto rejection = [](JSContext* context, JSValue promise, JSValue, int handled, void*) {
    Engine& engine = of(context);
    engine.serve([&] {
      engine.track_rejection(promise, handled != 0);
      return engine.undefined();
    });
  };
  JS_SetHostPromiseRejectionTracker(runtime, rejection, nullptr);
}

void Engine::enter(void (*call)(void*), void* closure) {
  if (!abandoned()) {
    sigjmp_buf entry;
    sigjmp_buf* const outer = std::exchange(innermost_entry_, &entry);
    if (sigsetjmp(entry, 0) == 0) call(closure);
    innermost_entry_ = outer;
  }
  if (abandoned()) std::rethrow_exception(abandoned_for_);
}

void Engine::absorb_exception() noexcept {
  if (abandoned()) return;
  try {
    throw;
  } catch (const Thrown&) {
    return;
  } catch (const script::Error&) {
    abandoned_for_ = std::current_exception();
  } catch (const std::exception& failure) {
    const JSValue error = JS_NewError(context_);
    if (JS_IsException(error)) return;
    JS_DefinePropertyValueStr(context_, error, "message", JS_NewString(context_, failure.what()),
                              Value::kHidden);
    JS_Throw(context_, error);
  } catch (...) {
    abandoned_for_ = std::current_exception();
  }
}

void Engine::throw_type_error(const std::string& message) {
  JS_ThrowTypeError(context_, "%s", message.c_str());
  throw Thrown{};
}

void Engine::throw_range_error(const std::string& message) {
  JS_ThrowRangeError(context_, "%s", message.c_str());
  throw Thrown{};
}

void Engine::throw_syntax_error(const std::string& message) {
  JS_ThrowSyntaxError(context_, "%s", message.c_str());
  throw Thrown{};
}

Value Engine::compile(const std::string& text, const std::string& file) {
  return {*this, enter([&] {
            return JS_Eval(context_, text.c_str(), text.size(), file.c_str(),
                           JS_EVAL_TYPE_GLOBAL | JS_EVAL_FLAG_COMPILE_ONLY);
          })};
}

Value Engine::run(Value code) {
  return {*this, enter([&] { return JS_EvalFunction(context_, code.release()); })};
}

void Engine::run_jobs() {
  JSContext* job_context = nullptr;
  const auto next = [&] { return JS_ExecutePendingJob(JS_GetRuntime(context_), &job_context); };
  while (checked(enter(next)) > 0) {
  }
  if (rejected_.empty()) return;
  JS_Throw(context_, JS_PromiseResult(context_, rejected_.front().raw()));
  rejected_.clear();
  throw Thrown{};
}

void Engine::track_rejection(JSValue promise, bool handled) {
  Value value = borrow(promise);
  if (!handled) return rejected_.push_back(std::move(value));
  std::erase_if(rejected_, [&](const Value& other) { return other.same_as(value); });
}

std::string Engine::serialize(const Value& value) {
  std::size_t size = 0;
  const auto free = [this](std::uint8_t* bytes) { js_free(context_, bytes); };
  const std::unique_ptr<std::uint8_t, decltype(free)> bytes(
      enter([&] { return JS_WriteObject(context_, &size, value.raw(), JS_WRITE_OBJ_BYTECODE); }),
      free);
  if (!bytes) throw Thrown{};
  return {reinterpret_cast<const char*>(bytes.get()), size};
}

Value Engine::deserialize(std::string_view bytes) {
  return {*this, enter([&] {
            return JS_ReadObject(context_, reinterpret_cast<const std::uint8_t*>(bytes.data()),
                                 bytes.size(), JS_READ_OBJ_BYTECODE);
          })};
}

}  // namespace sinew::js
