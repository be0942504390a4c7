// Everything that a language must implement to use the binding tables: a Caller for each of its
// threads, and a Call, which converts the arguments and the result of one call.
//
// A *binding* is a C++ function that a program can call. A *table* (binding.hpp) lists the bindings
// of one kind of object, as Members. A language shows each Object to programs as an object of its
// own, and when a member is used it calls Member::invoke with a Call.
//
// A new thread gets the program's functions by running the file's top level again, without its
// effects. That run is the thread's *definition pass*.
#pragma once

#include <span>

#include "api/program_state.hpp"
#include "api/time_slicer.hpp"

namespace sinew::api {

class Call;

/// What a call does during a definition pass. A skipped call does nothing and has no result.
enum class InDefinitionPass : std::uint8_t { runs, skipped };

/// One line of a table.
struct Member {
  enum class Kind : std::uint8_t {
    method,
    signal,    // is invoked like a method, and its result is the SharedSignal
    property,  // is invoked with no argument to get it, and with one to set it
    constant,
  };

  const char* name;
  void (*invoke)(Call&);
  InDefinitionPass in_definition_pass = InDefinitionPass::runs;
  Kind kind = Kind::method;
  int value = 0;  // of a constant
  /// Returns the port of the device that the member belongs to. Null for other objects.
  std::string_view (*port)(const void* object) noexcept = nullptr;
};

using Members = std::span<const Member>;

/// A C++ object with its table, or one member bound to such an object. It is valid in every thread
/// of the program. A default-constructed one stands for the language's null.
struct Object {
  Members members{};
  void* object = nullptr;
  /// Keeps `object` alive. Null for an object that outlives the program.
  std::shared_ptr<void> owner{};
  const Member* member = nullptr;  // null for the object itself
};

/// A script thread, as the bindings that it calls see it.
class Caller {
 public:
  /// Warnings are cut to this many bytes, which is enough to recognise a command or a file.
  static constexpr std::size_t kMaxWarningSize = 400;

  Caller(const Caller&) = delete;
  Caller& operator=(const Caller&) = delete;

  [[nodiscard]] script::Thread& thread() const noexcept { return thread_; }
  [[nodiscard]] ProgramState& program() const noexcept { return *program_; }
  [[nodiscard]] TimeSlicer& slicer() noexcept { return slicer_; }

  /// Tells the program's author of a call that TRIK's runtime would ignore silently.
  void warn(std::string_view line);
  /// Passes text to the program's output. Throws std::length_error past Settings::print_limit.
  void print(std::string_view text);
  /// Charges a whole turn of virtual time, for a call that keeps the host busy without waiting.
  void charge_turn() noexcept { slicer_.charge(TimeSlicer::kTurn); }

  /// Defines a global name. The program may declare the same name again.
  virtual void define(std::string_view name, const Object& object) = 0;
  /// Sleeps, and meanwhile runs this thread's handlers and the language's own pending jobs.
  virtual void wait(Duration length) = 0;
  [[nodiscard]] virtual bool in_definition_pass() const noexcept = 0;
  /// Like in_definition_pass(), for a call that would wait for input and returns without it there.
  /// It also records that the pass has diverged from what the main thread did.
  [[nodiscard]] virtual bool misses_input() const noexcept = 0;

 protected:
  Caller(script::Thread& thread, std::shared_ptr<ProgramState> program) noexcept
      : thread_(thread), program_(std::move(program)), slicer_(program_->settings.virtual_time) {}
  ~Caller() = default;

 private:
  script::Thread& thread_;
  const std::shared_ptr<ProgramState> program_;
  TimeSlicer slicer_;
};

/// Selects an overload of Call::take().
template <class T>
using As = std::type_identity<T>;

/// One call of a member: the converter between a language's values and C++ types.
class Call {
 public:
  /// How many arguments have not been taken yet.
  [[nodiscard]] virtual std::size_t remaining() const noexcept = 0;
  /// Whether the next argument is missing or is the language's "no value". If so, it is taken.
  virtual bool skip_absent() = 0;
  /// Each takes the next argument, and converts it as leniently as TRIK's runtime does. If there
  /// are no arguments left, it throws the language's error for that.
  virtual int take(As<int>) = 0;
  virtual bool take(As<bool>) = 0;
  virtual std::string take(As<std::string>) = 0;
  virtual std::vector<int> take(As<std::vector<int>>) = 0;
  /// Takes a copy of the next argument that another thread can receive.
  virtual script::Message take(As<script::Message>) = 0;
  /// Takes all the remaining arguments.
  virtual script::Data take(As<script::Data>) = 0;

  /// Each sets the result. Without one of these the call has the language's "no value".
  virtual void give(bool flag) = 0;
  virtual void give(int number) = 0;
  virtual void give(double number) = 0;
  virtual void give(std::string_view text) = 0;
  virtual void give(std::span<const int> numbers) = 0;
  virtual void give(std::span<const std::string> texts) = 0;
  virtual void give(const Object& object) = 0;
  virtual void give_datum(const script::Datum& datum) = 0;
  virtual void give_message(const script::Message& message) = 0;
  /// Gives a list of the lines of `text`, each with its line end.
  virtual void give_lines(std::string_view text) = 0;
  /// For a member that is a signal: connects, disconnects or emits it, as the program has asked.
  virtual void give(const SharedSignal& signal) = 0;

  /// Takes a function, and connects it to `signal`.
  virtual void connect_function(const SharedSignal& signal) = 0;
  /// Takes a function and its arguments, and starts a thread that calls it.
  virtual void start_thread(const std::string& name) = 0;

  /// The program's signal for this object and member. See ProgramState::signal().
  const SharedSignal& own_signal(script::Signal::Source source = {}) const {
    return caller.program().signal(target.object, target.member->name, std::move(source));
  }

  Caller& caller;
  /// The member that is called, and its object.
  const Object& target;

 protected:
  Call(Caller& from, const Object& to) noexcept : caller(from), target(to) {}
  ~Call() = default;
};

}  // namespace sinew::api
