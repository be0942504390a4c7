// Dispatches the runtime's observer calls to the registered TaskListeners.
#include <pthread.h>

#include <mutex>
#include <sinew/coro/lasting.hpp>
#include <vector>

#include "diagnostics/call_text.hpp"
#include "diagnostics/dump.hpp"
#include "diagnostics/error_report.hpp"
#include "platform/blocking_mutex.hpp"
#include "runtime/fork_join/thief.hpp"
#include "runtime/processor/processor.hpp"

namespace sinew {
namespace detail {

std::atomic<bool> someone_listens{false};

namespace {

/// How many of a select's cases are named. The text is built at every wait, so it is kept short.
constexpr std::size_t kMostWaitsReported = 3;

struct Listeners {
  Listeners() noexcept;

  /// Guards `all`, and is held during each call of a listener, so the calls come one at a time.
  BlockingMutex mutex;
  std::vector<TaskListener*> all;
};

[[gnu::init_priority(coro::kLoadThird)]] coro::NoDestructor<Listeners> listeners;

/// The child of a fork drops the listeners: its tasks are not the ones that they are following, and
/// it must not write to their files.
Listeners::Listeners() noexcept {
  pthread_atfork([] { listeners->mutex.lock(); }, [] { listeners->mutex.unlock(); },
                 [] {
                   someone_listens = false;
                   listeners->all.clear();
                   listeners->mutex.unlock();
                 });
}

template <class... Parameters, class... Details>
void notify(void (TaskListener::*call)(const TaskInfo&, Parameters...), const TaskRecord& task,
            const Details&... details) noexcept {
  const ErrnoKeeper keeper;
  const std::lock_guard lock(listeners->mutex);
  for (TaskListener* const listener : listeners->all) (listener->*call)(TaskInfo(task), details...);
}

std::string describe_current_wait(TaskRecord& task) {
  std::array<const Operation*, kMostWaitsReported> first{};
  std::size_t count = 0;
  {
    const Locked locked(task.lock);
    if (!task.waiting) return "for something that came at once";
    const std::span<Operation* const> operations = operations_of(task);
    count = operations.size();
    std::copy_n(operations.begin(), std::min(count, first.size()), first.begin());
  }
  std::string words = count == 0 ? "to be cancelled" : "";
  for (const Operation* const operation : std::span(first).first(std::min(count, first.size()))) {
    words.append(words.empty() ? "" : ", or ").append(describe_wait(*operation));
  }
  return count > first.size() ? words + ", or more" : words;
}

}  // namespace

void observer::task_created(const TaskRecord& task) noexcept {
  notify(&TaskListener::on_create, task);
}

void observer::task_resumed(const TaskRecord& task, std::size_t processor) noexcept {
  if (Thief::is_on_standby(task)) task_created(task);
  notify(&TaskListener::on_resume, task, processor);
}

void observer::task_suspended(TaskRecord& task, bool to_wait) noexcept {
  const ErrnoKeeper keeper;
  notify(&TaskListener::on_suspend, task, to_wait ? describe_current_wait(task) : "");
}

void observer::task_ended(const TaskRecord& task) noexcept { notify(&TaskListener::on_end, task); }

}  // namespace detail

std::uint64_t TaskInfo::id() const noexcept { return task_.id; }
std::string_view TaskInfo::name() const noexcept { return task_.name(); }
int TaskInfo::priority() const noexcept { return task_.priority; }
std::string TaskInfo::call() const { return detail::call_of(task_); }

Listening::Listening(TaskListener& listener) : listener_(listener) {
  detail::read_symbols();
  {
    const std::lock_guard lock(detail::listeners->mutex);
    detail::listeners->all.push_back(&listener);
    detail::someone_listens = true;
  }
  // This sends each processor through its scheduler loop at its next switch. The loop sees the
  // listener, and from then on handles every switch itself.
  detail::ProcessorRegistry().for_each([](detail::Processor& processor) {
    processor.flags.raise(detail::ProcessorFlags::kMaintenance);
  });
}

Listening::~Listening() {
  const std::lock_guard lock(detail::listeners->mutex);
  std::vector<TaskListener*>& all = detail::listeners->all;
  if (const auto own = std::ranges::find(all, &listener_); own != all.end()) all.erase(own);
  detail::someone_listens = !all.empty();
}

bool Activity::begin(std::string_view action, std::string_view subject) noexcept {
  const detail::TaskRecord* const task = detail::task_on_this_thread();
  if (task == nullptr) return false;
  detail::notify(&TaskListener::on_activity, *task,
                 std::string(action).append(subject.empty() ? "" : " ").append(subject));
  return true;
}

void Activity::end() noexcept {
  if (const auto* const task = detail::task_on_this_thread())
    detail::notify(&TaskListener::on_activity_end, *task);
}

}  // namespace sinew
