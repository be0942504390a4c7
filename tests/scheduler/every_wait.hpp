// A table of whatever can be awaited, for tests of the rules that hold for all of it.
#pragma once

#include <functional>
#include <sinew/async.hpp>

#include "support/task_kind.hpp"

namespace sinew::test::waits {

/// Something that is not ready until release(), which never parks, and then is ready at least once.
struct Awaited {
  Awaited() = default;
  Awaited(const Awaited&) = delete;
  Awaited& operator=(const Awaited&) = delete;
  virtual ~Awaited() = default;

  /// Waits by the plain call, or by `co_await` on the operation.
  virtual Async<> await(TaskKind kind) = 0;
  /// Whether it wins a select against a sleep of a second.
  virtual Async<bool> beats_a_second(TaskKind kind) = 0;
  virtual void offer(Selector& selector) = 0;
  virtual void release() = 0;
  [[nodiscard]] virtual bool sends() const = 0;
};

using Check = std::function<void(Awaited&, TaskKind)>;

/// Calls `check` on a fresh one of each, for each kind of task.
void for_every_wait(const Check& check);
/// The same for those that cost no system call, and so can be tried thousands of times.
void for_every_wait_in_memory(const Check& check);

}  // namespace sinew::test::waits
