// What a mailbox keeps across restarts, as a line of text: "HULL", or "HULL HOST PORT".
#pragma once

#include <mutex>

#include <sinew/hal/net/tcp_server.hpp>

namespace sinew::hal::net {

/// A robot to join, as a program has named it.
struct JoinTarget {
  std::string host;
  std::uint16_t port = 0;

  [[nodiscard]] std::string to_string() const { return host + " port " + std::to_string(port); }
  auto operator<=>(const JoinTarget&) const = default;
};

/// Any thread may call it, and none waits for the disk. Failures are logged.
class MailSettingsFile {
 public:
  struct Values {
    std::optional<int> hull;
    JoinTarget joined;
    bool operator==(const Values&) const = default;
  };

  /// Reads the file. With an empty `path`, nothing outlasts the process.
  MailSettingsFile(NetworkContext& context, std::string path);
  /// Writes the last change.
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
  Channel<bool> changed_{1};
  BackgroundTask writer_;
};

}  // namespace sinew::hal::net
