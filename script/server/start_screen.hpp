// What the controller's screen shows while no program runs: the robot's address, hull number and
// battery, and a list of programs to start with the keys.
//
// The screen and the programs share one display. `mutex_` is held both while the screen is drawn
// and while a program is started, and the screen is drawn only if the runner is ready. So a program
// never finds the screen's drawing on the display, nor is drawn over. Nothing waits while holding
// the mutex.
#pragma once

#include <mutex>
#include <sinew/hal/net/tcp_server.hpp>
#include <sinew/hal/robot.hpp>
#include <sinew/script/runner.hpp>

#include "server/script_folder.hpp"
#include "server/start_page.hpp"

namespace sinew::serve {

class StartScreen {
 public:
  /// The robot must have a display and keys. `on_idle` is ServerOptions::on_idle.
  StartScreen(hal::net::NetworkContext& context, hal::Robot& robot, const ScriptFolder& folder,
              std::function<void()> on_idle);

  /// Shows the screen whenever `runner` is ready, and obeys the keys, until the caller is
  /// cancelled. It calls `start` with the name of the program that the user has chosen.
  [[noreturn]] void serve(const script::Runner& runner,
                          const std::function<void(const std::string&)>& start);

  /// Takes the screen off the display, and keeps it off while the result exists. Start every
  /// program under it.
  [[nodiscard]] std::unique_lock<std::mutex> give_way();
  /// Says that a program has ended, the robot was reset, or the folder has changed. Never waits.
  void refresh() { changed_.try_send(true); }

 private:
  /// What the display holds, as of the latest update().
  enum class Showing : std::uint8_t { program, error, start_page };

  /// Returns the program that the key starts, if any.
  std::optional<std::string> obey(hal::KeyEvent event);
  /// The page with its facts brought up to date, and the same choice. It waits for the battery and
  /// the disk.
  [[nodiscard]] StartPage read_page() const;
  /// Returns how long the screen can go without another update.
  Duration update(const script::Runner& runner);
  /// Waits for a key, which it puts in `event`, or for refresh(). Returns false at the deadline.
  bool await_change(TimePoint deadline, std::optional<hal::KeyEvent>& event);

  hal::net::NetworkContext& context_;
  hal::Robot& robot_;
  hal::Display& display_;
  const ScriptFolder& folder_;
  const std::function<void()> on_idle_;
  Channel<bool> changed_{1};

  // Only the task in serve() uses these.
  hal::Feed<hal::KeyEvent>::Reader keys_;
  StartPage page_;
  /// Whether Enter went down while the start page was showing.
  bool enter_is_down_ = false;

  std::mutex mutex_;
  Showing showing_ = Showing::program;
};

}  // namespace sinew::serve
