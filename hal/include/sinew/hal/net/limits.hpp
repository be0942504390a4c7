// Limits on the memory and the connections that a peer can make a robot hold. docs/robots/serve.md
// lists them.
#pragma once

#include <chrono>
#include <cstddef>

namespace sinew::hal::net {

/// Scales the limits to the machine. A 32-bit one is assumed to be a controller, with 192 MB in
/// all.
inline constexpr std::size_t kScale = sizeof(void*) == 8 ? 4 : 1;

/// The size of an uploaded file. On a desktop this equals the limit on a program's source.
inline constexpr std::size_t kFileLimit = kScale * 2 << 20;
/// The length of a file's or a host's name: Linux's own limit.
inline constexpr std::size_t kNameLimit = 255;
/// The size of a frame on the control port: a file, its name and the command.
inline constexpr std::size_t kControlFrameLimit = kFileLimit + kNameLimit + 16;
/// The size of a telemetry request or a gamepad's line, each of which is a few words.
inline constexpr std::size_t kLineLimit = 4096;
/// The size of a message. A photo, sent as text, takes two thirds of this.
inline constexpr std::size_t kMailLimit = 256 << 10;

/// The bytes queued for one peer, beyond the kernel's buffers. Past this, output and mail are
/// dropped. It is several seconds of output from a program that does nothing but print.
inline constexpr std::size_t kBacklogLimit = kScale << 20;

/// Shared by all the connections of a server, and separately by those of a mailbox: the bytes of
/// unfinished frames, and the bytes queued for sending. Each lets two peers reach their own limits.
inline constexpr std::size_t kSharedInputLimit = 2 * kControlFrameLimit;
inline constexpr std::size_t kSharedBacklogLimit = 2 * kBacklogLimit;

/// The connections to each of Studio's ports, and to the gamepad's. A robot has one or two users.
inline constexpr std::size_t kMostClients = 16;
/// The robots that a mailbox knows, and that may be connected to it. A classroom has a few dozen.
inline constexpr std::size_t kMostRobots = kScale * 32;

/// A network task above the program's priority sleeps this long between batches of work. A yield
/// would not do, since it gives no turn to a lower priority.
inline constexpr std::chrono::milliseconds kPauseForProgram(1);

}  // namespace sinew::hal::net
