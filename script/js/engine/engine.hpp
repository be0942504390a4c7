// One QuickJS engine, and the two ways in which control passes between it and C++.
//
// JavaScript can catch the engine's own interrupt, so a thread is ended by *abandoning* its engine:
// the engine is never entered again, and its arena is freed at once. No C++ exception may cross the
// engine's C frames, so they are jumped over instead. Every call that can run JavaScript goes in
// through enter(), and every call from the engine to C++ goes through callback(). An exception that
// must abandon the engine is caught in callback(), which jumps to the innermost enter(), and is
// thrown again there. C++ frames therefore unwind as usual, and the C frames in between own nothing
// outside the arena.
#pragma once

#include <algorithm>
#include <array>
#include <csetjmp>
#include <exception>
#include <functional>
#include <map>
#include <optional>
#include <sinew/script/outcome.hpp>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "js/engine/arena.hpp"
#include "js/engine/preemption.hpp"
#include "js/engine/quickjs.hpp"
#include "js/engine/stack_meter.hpp"

namespace sinew::js {

class Atom;
class Engine;

/// The C++ exception that says that a JavaScript exception is pending in the engine.
struct Thrown {};

/// Throws Thrown for a negative status, by which the engine's functions report an exception.
inline int checked(int status) {
  if (status < 0) throw Thrown{};
  return status;
}

/// Owns a reference to a JavaScript value. Its functions throw Thrown.
class Value {
 public:
  /// Takes over `raw`, or throws Thrown if that is the exception marker.
  Value(Engine& engine, JSValue raw) : engine_(&engine), raw_(raw) {
    if (JS_IsException(raw)) throw Thrown{};
  }
  inline Value(const Value& other) noexcept;
  Value(Value&& other) noexcept : engine_(other.engine_), raw_(other.release()) {}
  Value& operator=(Value other) noexcept {
    std::swap(raw_, other.raw_);
    return *this;
  }
  inline ~Value();

  [[nodiscard]] Engine& engine() const noexcept { return *engine_; }
  [[nodiscard]] JSValue raw() const noexcept { return raw_; }
  [[nodiscard]] JSValue release() noexcept { return std::exchange(raw_, JS_UNDEFINED); }

  [[nodiscard]] bool is_function() const noexcept;
  [[nodiscard]] bool is_array() const;
  [[nodiscard]] bool is_pending_promise() const noexcept;
  [[nodiscard]] bool same_as(const Value& other) const noexcept;
  /// Tells an object from all others, for as long as it exists. Null for any other value.
  [[nodiscard]] const void* address() const noexcept {
    return JS_IsObject(raw_) ? JS_VALUE_GET_PTR(raw_) : nullptr;
  }

  /// JavaScript's ToInt32, ToNumber and ToString.
  [[nodiscard]] int to_int() const;
  [[nodiscard]] double to_number() const;
  [[nodiscard]] std::string to_string() const;
  /// The elements of an array or a typed array, by ToInt32. None for any other value.
  [[nodiscard]] std::vector<int> to_ints() const;

  [[nodiscard]] Value get(const char* name) const;
  [[nodiscard]] Value get(JSAtom key) const;
  /// An own property's value. Nothing for an accessor, which is not called, or for a property
  /// with any of the `unwanted` flags.
  [[nodiscard]] std::optional<Value> get_data(JSAtom key, int unwanted = 0) const;
  [[nodiscard]] Value at(std::uint32_t index) const;
  [[nodiscard]] std::uint32_t length() const;

  /// A call into the engine costs more than one element does, so elements are moved in batches of
  /// this size.
  static constexpr std::uint32_t kBatchSize = 128;
  /// Calls `visit` with each of the first `count` elements.
  template <class Visit>
  void for_each(std::uint32_t count, Visit visit) const {
    std::array<JSValue, kBatchSize> run;
    for (std::uint32_t done = 0; done < count;) {
      const std::uint32_t size =
          get_batch(done, std::span(run).first(std::min(kBatchSize, count - done)));
      const Value last(*engine_, run[size - 1]);
      for (std::uint32_t i = 0; i + 1 < size; ++i) visit(Value(*engine_, run[i]));
      visit(last);
      done += size;
    }
  }
  /// Moves `values` to the elements from `first` on.
  void set_elements(std::uint32_t first, std::span<Value> values) const;

  /// The flags of a property that is not enumerable, like the language's own methods.
  static constexpr int kHidden = JS_PROP_WRITABLE | JS_PROP_CONFIGURABLE;
  /// Makes an own property, without calling setters.
  void define(std::string_view name, Value value, int flags = JS_PROP_C_W_E) const;
  void define(const Atom& key, Value value, int flags = JS_PROP_C_W_E) const;
  void define(std::uint32_t index, Value value) const;
  void define_accessor(std::string_view name, Value get, Value set) const;
  void remove(std::string_view name) const;

  Value call(std::span<const Value> arguments = {}) const;
  Value call(const Value& self, std::span<const Value> arguments) const;
  Value call_method(const char* name, std::span<const Value> arguments = {}) const;
  Value construct(std::span<const Value> arguments = {}) const;

 private:
  /// Fetches elements from `first` on, and returns how many. It stops after one that is reference
  /// counted or is an exception, so only the last element can need freeing.
  std::uint32_t get_batch(std::uint32_t first, std::span<JSValue> run) const;

  Engine* engine_;
  JSValue raw_;
};

/// Owns a property's key.
class Atom {
 public:
  Atom(Engine& engine, std::string_view name);
  [[nodiscard]] static Atom of_index(Engine& engine, std::uint32_t index);
  [[nodiscard]] static Atom borrow(Engine& engine, JSAtom raw);
  Atom(Atom&& other) noexcept
      : engine_(other.engine_), raw_(std::exchange(other.raw_, JS_ATOM_NULL)) {}
  Atom& operator=(Atom&&) = delete;
  ~Atom();

  [[nodiscard]] JSAtom get() const noexcept { return raw_; }
  [[nodiscard]] Value name() const;

 private:
  /// Takes over `raw`, or throws Thrown if that is null.
  Atom(Engine& engine, JSAtom raw);

  Engine& engine_;
  JSAtom raw_;
};

/// An object's own string keys, with indices first.
class PropertyKeys {
 public:
  PropertyKeys(const Value& object, int flags);
  PropertyKeys(const PropertyKeys&) = delete;
  PropertyKeys& operator=(const PropertyKeys&) = delete;
  ~PropertyKeys();

  [[nodiscard]] std::span<const JSPropertyEnum> all() const noexcept { return {keys_, count_}; }
  [[nodiscard]] Value name(JSAtom key) const;

 private:
  Engine& engine_;
  JSPropertyEnum* keys_ = nullptr;
  std::uint32_t count_ = 0;
};

/// Only the task that creates an engine may use it, since it runs on that task's stack.
class Engine {
 public:
  struct Limits {
    std::size_t stack;  // the size of the task's whole stack
    std::shared_ptr<api::MemoryQuota> memory;
  };

  /// The owner's callbacks. They may wait, and may throw to abandon the engine.
  struct Callbacks {
    /// Is called about every 0.25 ms of computing, and may run JavaScript.
    std::function<void()> interrupt;
    /// Is called every few milliseconds during a *stall*: one long step, such as a sort, in which
    /// no interrupt comes. `length` is the computing time since the last interrupt, and `step` is
    /// the part since the previous call. The engine is in the middle of its work, and must not be
    /// used.
    std::function<void(Duration length, Duration step)> stall;
    /// Is called once the engine has exceeded its quota, and must throw. Unless the engine has been
    /// abandoned, the callback may use it to find the error's line.
    std::function<void()> out_of_memory;
  };

  /// The file name for Sinew's own JavaScript code, whose frames are left out of errors.
  static constexpr const char* kInternalFile = "<sinew>";

  Engine(const Limits& limits, Callbacks callbacks);

  [[nodiscard]] static Engine& of(JSContext* context) noexcept {
    return *static_cast<Engine*>(JS_GetContextOpaque(context));
  }
  [[nodiscard]] JSContext* context() const noexcept { return context_; }
  [[nodiscard]] bool abandoned() const noexcept { return abandoned_; }
  /// Call it before destroying the engine. From then on values are dropped without being freed one
  /// by one, since the arena frees them all.
  void abandon() noexcept { abandoned_ = true; }
  [[nodiscard]] const std::shared_ptr<api::MemoryQuota>& quota() const noexcept {
    return arena_.quota();
  }

  /// Counts the used stack against the quota, and throws if the quota has been exceeded. Call it
  /// before the program acts on the world or the task yields.
  void check_memory() {
    if (memory_ == Memory::exceeded) report_out_of_memory();
    stack_.check();
  }
  /// Records that the thread has waited or yielded, which restarts the measurement of a stall.
  void note_progress() noexcept { stalled_for_ = {}; }
  /// Is called by the signal handler of preemption.hpp, after `step` more of computing time.
  void tick(Duration step);

  /// Makes a call into the engine. `call` must hold nothing that has a destructor.
  template <class Call>
  auto enter(Call call) {
    decltype(call()) result{};
    auto run = [&] { result = call(); };
    enter([](void* closure) { (*static_cast<decltype(run)*>(closure))(); }, &run);
    return result;
  }

  /// Serves a call from the engine, and returns the Value that `answer` gives. A std::exception
  /// becomes an Error that the program can catch; script::Error and any other exception abandon the
  /// engine. The caller's frame may be jumped over, so it must hold nothing that has a destructor.
  template <class Answer>
  JSValue callback(Answer answer) {
    const RunningEngine in_host(nullptr);
    try {
      return answer().release();
    } catch (...) {
      translate_exception();
    }
    if (abandoned()) leave();
    return JS_EXCEPTION;
  }

  [[nodiscard]] Value global() { return {*this, JS_GetGlobalObject(context_)}; }
  /// The prototype of a built-in class, whatever the program has done with the class's name.
  /// JavaScript's null if the class has none.
  [[nodiscard]] Value prototype(JSClassID kind) {
    return {*this, JS_GetClassProto(context_, kind)};
  }
  [[nodiscard]] Value borrow(JSValue raw) { return {*this, JS_DupValue(context_, raw)}; }
  [[nodiscard]] Value undefined() { return {*this, JS_UNDEFINED}; }
  [[nodiscard]] Value make(bool flag) { return {*this, JS_NewBool(context_, flag ? 1 : 0)}; }
  [[nodiscard]] Value make(int number) { return {*this, JS_NewInt32(context_, number)}; }
  [[nodiscard]] Value make(double number) { return {*this, JS_NewFloat64(context_, number)}; }
  [[nodiscard]] Value make(std::string_view text) {
    return {*this, JS_NewStringLen(context_, text.data(), text.size())};
  }
  /// A fresh array.
  [[nodiscard]] Value make(std::span<const int> numbers);
  [[nodiscard]] Value make(std::span<const std::string> texts);
  [[nodiscard]] Value make_array() { return {*this, JS_NewArray(context_)}; }
  [[nodiscard]] Value make_object() { return {*this, JS_NewObject(context_)}; }
  [[nodiscard]] Value null() { return {*this, JS_NULL}; }

  /// Throws Thrown, with a new error pending. `kind` is a function such as JS_ThrowTypeError.
  [[noreturn]] void throw_error(decltype(JS_ThrowTypeError) kind, const std::string& message);
  /// Takes the pending exception.
  Value take_exception() { return {*this, JS_GetException(context_)}; }

  /// Returns compiled code for run().
  [[nodiscard]] Value compile(const std::string& text, const std::string& file);
  Value run(Value code);
  /// Compiles and runs `text` in the global scope.
  Value evaluate(const std::string& text) { return run(compile(text, kInternalFile)); }
  /// These return nothing instead of throwing Thrown.
  [[nodiscard]] std::optional<Value> try_compile(const std::string& text, const std::string& file);
  [[nodiscard]] std::optional<Value> try_evaluate(const std::string& text);
  /// The names that a program's `var` and function declarations would make global, in order.
  [[nodiscard]] std::vector<std::string> names_declared_by(const std::string& text);

  /// The global names that `var` or `function` has declared, and that now hold functions.
  [[nodiscard]] std::vector<std::string> variables_with_functions();

  /// Whether a promise job waits, or a rejection that nobody has handled.
  [[nodiscard]] bool has_jobs() const noexcept {
    return JS_IsJobPending(JS_GetRuntime(context_)) != 0 || !rejected_.empty();
  }
  /// Runs one promise job. Returns false if none was pending.
  bool run_job();
  /// Throws Thrown for the oldest unhandled rejection, if there is one.
  void throw_unhandled_rejection();

  /// Compiled code, dates, buffers and big integers can pass between engines as bytes.
  [[nodiscard]] std::string serialize(const Value& value);
  [[nodiscard]] Value deserialize(std::string_view bytes);

 private:
  /// `exceeded` means that the quota has been passed and Callbacks::out_of_memory is still to be
  /// called.
  enum class Memory : std::uint8_t { enough, exceeded, reported };

  void enter(void (*call)(void*), void* closure);
  /// Jumps to the innermost enter(), which restores RunningEngine.
  [[noreturn]] void leave() noexcept { siglongjmp(*innermost_entry_, 1); }
  void note_excess(Arena::Excess excess) noexcept;
  void report_out_of_memory();
  /// Turns the current C++ exception into a JavaScript one, or else abandons the engine.
  void translate_exception() noexcept;
  void track_rejection(JSValue promise, bool handled);

  Arena arena_;
  /// The bytes of stack that JavaScript calls may use.
  const std::size_t stack_for_calls_;
  Memory memory_ = Memory::enough;
  StackMeter stack_;
  JSContext* context_ = nullptr;
  Callbacks callbacks_;
  /// The computing time since the last interrupt or wait.
  Duration stalled_for_{0};
  sigjmp_buf* innermost_entry_ = nullptr;
  bool abandoned_ = false;
  /// The exception that enter() throws once the engine has been abandoned.
  std::exception_ptr abandoned_for_;
  std::optional<Value> gather_;  // makes an array of its arguments
  /// The promises without a handler, by address. Each has its number in the order of rejection.
  std::map<const void*, std::pair<std::uint64_t, Value>> rejected_;
  std::uint64_t rejections_ = 0;
};

Value::Value(const Value& other) noexcept
    : engine_(other.engine_), raw_(JS_DupValue(engine_->context(), other.raw_)) {}

Value::~Value() {
  if (JS_VALUE_HAS_REF_COUNT(raw_) && !engine_->abandoned()) JS_FreeValue(engine_->context(), raw_);
}

}  // namespace sinew::js
