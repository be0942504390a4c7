// A plug-in that has a thread_local, which its host has not.
#include <sinew/scope.hpp>
#include <sinew/wait_group.hpp>

namespace {

thread_local std::uint64_t last_user = 0;

/// The dynamic linker holds its lock meanwhile, which a new TLS block would like to take.
const bool has_started_a_task =
    sinew::current_task_id() != 0 && sinew::spawn([] { return true; }).join();

}  // namespace

/// Returns how many of its tasks found that another had used their thread_local.
extern "C" int count_shared_uses(std::uint64_t caller) {
  constexpr int kTasks = 8;
  std::atomic<int> shared = 0;
  sinew::WaitGroup unstarted(kTasks);
  sinew::Scope scope;
  for (int index = 0; index < kTasks; ++index) {
    scope.go([&] {
      last_user = sinew::current_task_id();
      unstarted.done();
      unstarted.wait();
      shared += last_user == sinew::current_task_id() ? 0 : 1;
    });
  }
  scope.join();
  return has_started_a_task && sinew::current_task_id() == caller ? shared.load() : -1;
}
