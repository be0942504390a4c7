// What the other end can make a robot hold. docs/serve.md lists these.
#pragma once

#include <chrono>
#include <cstddef>

namespace sinew::hal::net {

/// A 32-bit machine is taken to be a controller, which has 192 MB in all.
inline constexpr std::size_t kScale = sizeof(void*) == 8 ? 4 : 1;

/// Of an uploaded file: on a desktop, as much as a program may have.
inline constexpr std::size_t kFileLimit = kScale * 2 << 20;
/// As long as the system's.
inline constexpr std::size_t kNameLimit = 255;
/// Has room for a file, its name and the command.
inline constexpr std::size_t kControlFrameLimit = kFileLimit + kNameLimit + 16;
/// Requests for telemetry and the gamepad's lines are a few words.
inline constexpr std::size_t kLineLimit = 4096;
/// A photo as text is two thirds of this.
inline constexpr std::size_t kMailLimit = 256 << 10;

/// Bytes that wait for one peer, beyond the system's buffers. Past this, output and mail are
/// dropped. It is seconds' worth of a program that does nothing but print.
inline constexpr std::size_t kBacklogLimit = kScale << 20;

/// For all the connections of a server together, and again for those of a mailbox: the bytes of
/// unfinished frames, and the bytes that wait to be sent. Either lets two peers go to their limits.
inline constexpr std::size_t kSharedInputLimit = 2 * kControlFrameLimit;
inline constexpr std::size_t kSharedBacklogLimit = 2 * kBacklogLimit;

/// To each of Studio's ports and the gamepad's. A robot has one or two users.
inline constexpr std::size_t kMostClients = 16;
/// That a mailbox knows, and that may call it. A classroom has a few dozen.
inline constexpr std::size_t kMostRobots = kScale * 32;

/// A task above the program's priority sleeps this long between bouts of work for a peer, since a
/// yield would give the program no turn.
inline constexpr std::chrono::milliseconds kPauseForProgram(1);

}  // namespace sinew::hal::net
