// One QuickJS engine, and the two doors between it and C++.
//
// JavaScript can swallow the engine's own interrupt, so a thread is ended by *abandoning* its
// engine: it is never entered again, and its arena is freed whole. No exception may cross the
// engine's C frames, so they are jumped over instead. Every call that can run JavaScript goes in
// through enter(), and every callback comes out through serve(). An exception that reaches serve()
// jumps to the innermost enter() and is thrown again there. C++ frames therefore unwind as usual,
// and the C frames in between own nothing outside the arena.
#pragma once

#include <quickjs.h>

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
#include "js/engine/stack_meter.hpp"

namespace sinew::js {

class Atom;
class Engine;

/// A JavaScript exception is pending in the engine.
struct Thrown {};

/// For the engine's functions that give a negative status with an exception.
inline int checked(int status) {
  if (status < 0) throw Thrown{};
  return status;
}

/// Names a class of objects in every engine.
[[nodiscard]] inline JSClassID new_class_id() noexcept {
  JSClassID id = 0;
  return JS_NewClassID(&id);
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

  /// A call into the engine costs more than an element does, so elements pass in runs this long.
  static constexpr std::uint32_t kRun = 128;
  /// Calls `visit` with each of the first `count` elements.
  template <class Visit>
  void for_each(std::uint32_t count, Visit visit) const {
    std::array<JSValue, kRun> run;
    for (std::uint32_t done = 0; done < count;) {
      const std::uint32_t size = get_run(done, std::span(run).first(std::min(kRun, count - done)));
      const Value last(*engine_, run[size - 1]);
      for (std::uint32_t i = 0; i + 1 < size; ++i) visit(Value(*engine_, run[i]));
      visit(last);
      done += size;
    }
  }
  /// Moves `values` to the elements from `first` on.
  void set_elements(std::uint32_t first, std::span<Value> values) const;

  /// As the language's own methods are.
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
  /// Gives how many it has got, of which only the last can own anything or be an exception.
  std::uint32_t get_run(std::uint32_t first, std::span<JSValue> run) const;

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
class Keys {
 public:
  Keys(const Value& object, int flags);
  Keys(const Keys&) = delete;
  Keys& operator=(const Keys&) = delete;
  ~Keys();

  [[nodiscard]] std::span<const JSPropertyEnum> all() const noexcept { return {keys_, count_}; }
  [[nodiscard]] Value name(JSAtom key) const;

 private:
  Engine& engine_;
  JSPropertyEnum* keys_ = nullptr;
  std::uint32_t count_ = 0;
};

/// For the task that makes it, on whose stack it runs.
class Engine {
 public:
  struct Limits {
    std::size_t stack;  // the whole of the task's
    std::shared_ptr<Allowance> memory;
  };

  /// They may wait, and throw to abandon the engine.
  struct Callbacks {
    /// Is called about every 0.25 ms of computing, and may run JavaScript.
    std::function<void()> interrupt;
    /// Is called every few milliseconds while no interrupt comes, with the computing since the last
    /// and how much of that is new. The engine is then in the middle of a step: it must not be
    /// used.
    std::function<void(Duration length, Duration step)> stall;
    /// Is called once the engine has passed its allowance, and must throw. Unless the engine has
    /// been abandoned, it may be asked for the place.
    std::function<void()> out_of_memory;
  };

  /// The name of code that is no part of the program, and is left out of its errors.
  static constexpr const char* kOwnFile = "<sinew>";

  Engine(const Limits& limits, Callbacks callbacks);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine() = default;

  [[nodiscard]] static Engine& of(JSContext* context) noexcept {
    return *static_cast<Engine*>(JS_GetContextOpaque(context));
  }
  [[nodiscard]] JSContext* context() const noexcept { return context_; }
  [[nodiscard]] bool abandoned() const noexcept { return abandoned_; }
  /// For its owner's end: from here on, values are dropped without being freed one by one.
  void abandon() noexcept { abandoned_ = true; }
  [[nodiscard]] const std::shared_ptr<Allowance>& allowance() const noexcept {
    return arena_.allowance();
  }

  /// Counts the stack against the allowance, and throws if that has been passed. Call it before the
  /// program acts or the task gives way.
  void check_memory() {
    if (memory_ == Memory::exceeded) report_out_of_memory();
    stack_.check();
  }
  /// Says that the thread has waited, so what it computed before was no stall.
  void note_progress() noexcept { stalled_for_ = {}; }
  /// For the handler of preemption.hpp.
  void tick(Duration step);

  /// Makes a call into the engine. `call` must hold nothing that has a destructor.
  template <class Call>
  auto enter(Call call) {
    decltype(call()) result{};
    auto run = [&] { result = call(); };
    enter([](void* closure) { (*static_cast<decltype(run)*>(closure))(); }, &run);
    return result;
  }

  /// Answers a call from the engine with the Value that `answer` gives. A std::exception becomes an
  /// Error that the program can catch; script::Error and all else abandon the engine. The caller
  /// must hold nothing that has a destructor.
  template <class Answer>
  JSValue serve(Answer answer) {
    const Inside ours(nullptr);
    try {
      return answer().release();
    } catch (...) {
      absorb_exception();
    }
    if (abandoned()) leave();
    return JS_EXCEPTION;
  }

  [[nodiscard]] Value global() { return {*this, JS_GetGlobalObject(context_)}; }
  /// That of a built-in class, whatever the program has done with its name. Null if it has none.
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

  [[noreturn]] void throw_type_error(const std::string& message);
  [[noreturn]] void throw_range_error(const std::string& message);
  [[noreturn]] void throw_syntax_error(const std::string& message);
  /// Takes the pending exception.
  Value take_exception() { return {*this, JS_GetException(context_)}; }

  /// Gives code for run().
  [[nodiscard]] Value compile(const std::string& text, const std::string& file);
  Value run(Value code);
  /// In the global scope.
  Value evaluate(const std::string& text) { return run(compile(text, kOwnFile)); }
  /// These give nothing in place of an exception.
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
  /// False if there was none.
  bool run_job();
  /// Throws the first, if there is any.
  void throw_unhandled_rejection();

  /// Compiled code, dates, buffers and big integers can pass between engines as bytes.
  [[nodiscard]] std::string serialize(const Value& value);
  [[nodiscard]] Value deserialize(std::string_view bytes);

 private:
  enum class Memory : std::uint8_t { enough, exceeded, reported };

  void enter(void (*call)(void*), void* closure);
  /// Jumps to the innermost enter(), which undoes any `Inside` on the way.
  [[noreturn]] void leave() noexcept { siglongjmp(*innermost_entry_, 1); }
  void note_excess(Arena::Excess excess) noexcept;
  void report_out_of_memory();
  void absorb_exception() noexcept;
  void track_rejection(JSValue promise, bool handled);

  Arena arena_;
  const std::size_t stack_for_calls_;
  Memory memory_ = Memory::enough;
  StackMeter stack_;
  JSContext* context_ = nullptr;
  Callbacks callbacks_;
  Duration stalled_for_{0};
  sigjmp_buf* innermost_entry_ = nullptr;
  bool abandoned_ = false;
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
