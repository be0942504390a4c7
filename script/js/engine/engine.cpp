// Creates an engine, passes control and exceptions in and out of it, and compiles and runs code.
#include "js/engine/engine.hpp"

#include <memory>

namespace sinew::js {
namespace {

/// The stack that JavaScript may not use. It is for the bindings that the deepest JavaScript frame
/// calls, and for unwinding from them.
constexpr std::size_t kHostStack = std::size_t{128} << 10;
/// The free quota that a new engine needs, which is several times what it holds at first.
constexpr std::size_t kRoomToStart = std::size_t{512} << 10;
constexpr const char* kNoRoomToStart = "out of memory: there is no room for another thread";
/// Computing for this long without an interrupt counts as a stall. Normally a dozen interrupts come
/// in this time.
constexpr Duration kMinStall = std::chrono::milliseconds(3);

void require_room_for_context(const Arena& arena) {
  if (!arena.can_grow_by(kRoomToStart)) throw script::Error(kNoRoomToStart);
}

/// The stack is at most half the quota, so that runaway recursion overflows the stack, which the
/// program can catch, before it runs out of memory.
std::size_t stack_for_calls(const Engine::Limits& limits) {
  return std::min(limits.stack - std::min(kHostStack, limits.stack / 4 * 3),
                  limits.memory->limit / 2);
}

}  // namespace

Engine::Engine(const Limits& limits, Callbacks callbacks)
    : arena_(limits.memory, std::bind_front(&Engine::note_excess, this)),
      stack_for_calls_(stack_for_calls(limits)),
      stack_(stack_for_calls_, limits.memory),
      callbacks_(std::move(callbacks)) {
  require_room_for_context(arena_);
  JSRuntime* const runtime = arena_.new_runtime();
  if (runtime != nullptr) context_ = JS_NewContext(runtime);
  if (context_ == nullptr) throw script::Error(kNoRoomToStart);
  JS_SetContextOpaque(context_, this);
  JS_SetMaxStackSize(runtime, stack_for_calls_);

  const auto interrupt = [](JSRuntime*, void* self) {
    Engine& engine = *static_cast<Engine*>(self);
    const JSValue result = engine.callback([&] {
      engine.note_progress();
      engine.callbacks_.interrupt();
      return engine.undefined();
    });
    return JS_IsException(result) ? 1 : 0;
  };
  JS_SetInterruptHandler(runtime, interrupt, this);

  const auto rejection = [](JSContext* context, JSValue promise, JSValue, quickjs::Bool handled,
                            void*) {
    Engine& engine = of(context);
    engine.callback([&] {
      engine.track_rejection(promise, static_cast<bool>(handled));
      return engine.undefined();
    });
  };
  JS_SetHostPromiseRejectionTracker(runtime, rejection, nullptr);
}

void Engine::enter(void (*call)(void*), void* closure) {
  if (!abandoned()) {
    sigjmp_buf entry;
    sigjmp_buf* const outer = std::exchange(innermost_entry_, &entry);
    const RunningEngine in_host(nullptr);
    if (sigsetjmp(entry, 0) == 0) {
      const RunningEngine in_engine(this);
      call(closure);
    }
    innermost_entry_ = outer;
  }
  if (memory_ == Memory::exceeded) report_out_of_memory();
  if (abandoned()) std::rethrow_exception(abandoned_for_);
}

// The arena calls this in the middle of an allocation. It jumps out only if the engine's own code
// is running. An allocation by our code, outside enter(), always goes ahead: its size has been
// checked, and its C++ frames must not be jumped over.
void Engine::note_excess(Arena::Excess excess) noexcept {
  if (memory_ == Memory::enough && context_ != nullptr) {
    memory_ = Memory::exceeded;
    // The next interrupt may be thousands of allocations away. With a stack limit of one byte, the
    // next function call fails instead.
    JS_SetMaxStackSize(JS_GetRuntime(context_), 1);
  }
  if (excess == Arena::Excess::over_hard_limit && RunningEngine::current() == this) {
    memory_ = Memory::exceeded;
    abandoned_ = true;
    leave();
  }
}

void Engine::report_out_of_memory() {
  memory_ = Memory::reported;
  JS_SetMaxStackSize(JS_GetRuntime(context_), stack_for_calls_);
  try {
    callbacks_.out_of_memory();
  } catch (...) {
    abandoned_for_ = std::current_exception();
    abandoned_ = true;
    throw;
  }
}

void Engine::tick(Duration step) {
  const bool was_stalled = stalled_for_ > Duration::zero();
  stalled_for_ += step;
  if (!was_stalled || stalled_for_ < kMinStall) return;
  callback([&] {
    callbacks_.stall(stalled_for_, step);
    return undefined();
  });
}

void Engine::translate_exception() noexcept {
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
  abandoned_ = abandoned_for_ != nullptr;
}

// The engine has no function that makes a whole array at once, except for a rest parameter. Calling
// `(...items) => items` is four times as fast as appending the elements.
Value Engine::make(std::span<const int> numbers) {
  if (!gather_) gather_ = evaluate("(...items) => items");
  const JSValue gather = gather_->raw();
  std::vector<JSValue> items(numbers.size());
  std::ranges::transform(numbers, items.begin(),
                         [this](int n) { return JS_NewInt32(context_, n); });
  return {*this, enter([&] {
            return JS_Call(context_, gather, JS_UNDEFINED, static_cast<int>(items.size()),
                           items.data());
          })};
}

Value Engine::make(std::span<const std::string> texts) {
  Value array = make_array();
  for (std::uint32_t i = 0; i < texts.size(); ++i) array.define(i, make(texts[i]));
  return array;
}

void Engine::throw_error(decltype(JS_ThrowTypeError) kind, const std::string& message) {
  kind(context_, "%s", message.c_str());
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

std::optional<Value> Engine::try_compile(const std::string& text, const std::string& file) try {
  return compile(text, file);
} catch (const Thrown&) {
  take_exception();
  return std::nullopt;
}

std::optional<Value> Engine::try_evaluate(const std::string& text) try {
  return evaluate(text);
} catch (const Thrown&) {
  take_exception();
  return std::nullopt;
}

// Declarations take effect before the first statement runs. So the text is run after a `throw`, in
// a scratch context, whose global object then shows the declared names.
std::vector<std::string> Engine::names_declared_by(const std::string& text) {
  require_room_for_context(arena_);
  JSContext* const scratch = JS_NewContext(JS_GetRuntime(context_));
  if (scratch == nullptr) throw script::Error(kNoRoomToStart);
  const Value global(*this, JS_GetGlobalObject(scratch));
  const auto list = [&] {
    std::vector<std::string> names;
    const PropertyKeys keys(global, 0);
    for (const JSPropertyEnum& key : keys.all()) names.push_back(keys.name(key.atom).to_string());
    return names;
  };
  for (const std::string& name : list()) global.remove(name);
  const std::vector<std::string> permanent = list();  // such as NaN
  const std::string cut_short = "throw 0;" + text;
  enter([&] { return JS_Eval(scratch, cut_short.c_str(), cut_short.size(), kInternalFile, 0); });
  take_exception();
  std::vector<std::string> names = list();
  JS_FreeContext(scratch);
  std::erase_if(names, [&](const auto& name) { return std::ranges::count(permanent, name) > 0; });
  std::ranges::sort(names);
  return names;
}

// Only a declaration makes a property of the global object that cannot be removed.
std::vector<std::string> Engine::variables_with_functions() {
  const Value object = global();
  const PropertyKeys keys(object, JS_GPN_ENUM_ONLY);
  std::vector<std::string> names;
  for (const JSPropertyEnum& key : keys.all()) {
    const std::optional<Value> value = object.get_data(key.atom, JS_PROP_CONFIGURABLE);
    if (value && value->is_function()) names.push_back(keys.name(key.atom).to_string());
  }
  return names;
}

bool Engine::run_job() {
  JSContext* job_context = nullptr;
  const auto next = [&] { return JS_ExecutePendingJob(JS_GetRuntime(context_), &job_context); };
  return checked(enter(next)) > 0;
}

void Engine::throw_unhandled_rejection() {
  if (rejected_.empty()) return;
  const auto number = [](const auto& entry) { return entry.second.first; };
  const Value& promise = std::ranges::min_element(rejected_, {}, number)->second.second;
  JS_Throw(context_, JS_PromiseResult(context_, promise.raw()));
  rejected_.clear();
  throw Thrown{};
}

void Engine::track_rejection(JSValue promise, bool handled) {
  const Value value = borrow(promise);
  if (handled) {
    rejected_.erase(value.address());
  } else {
    rejected_.try_emplace(value.address(), rejections_++, value);
  }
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
