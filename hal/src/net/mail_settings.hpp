// The file in which a mailbox keeps its hull number and the robot that it last joined, across
// restarts. It is one line of text: "HULL", or "HULL HOST PORT".
#pragma once

#include <mutex>
#include <sinew/hal/net/tcp_server.hpp>

namespace sinew::hal::net {

/// A robot to join, by the host name or address that the program gave.
struct JoinTarget {
  std::string host;
  std::uint16_t port = 0;

  [[nodiscard]] std::string to_string() const { return host + " port " + std::to_string(port); }
  auto operator<=>(const JoinTarget&) const = default;
};

/// Holds the values in memory, and has a task write each change. So any thread may call it, and
/// none waits for the disk. Failures are logged.
class MailSettingsFile {
 public:
  struct Values {
    std::optional<int> hull;
    JoinTarget joined;
    bool operator==(const Values&) const = default;
  };

  /// Reads the file. With an empty `path` there is no file, and the values end with the process.
  MailSettingsFile(NetworkContext& context, std::string path);
  /// Waits until the last change has been written.
  ~MailSettingsFile();

  [[nodiscard]] Values get() const;
  void set(Values values);

 private:
  void load();
  void save_changes();

  AsyncLog& log_;
  const std::string path_;
  mutable std::mutex mutex_;
  Values values_;
  /// Wakes the writer task.
  Channel<bool> changed_{1};
  BackgroundTask writer_;
};

}  // namespace sinew::hal::net
