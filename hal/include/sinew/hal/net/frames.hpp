// TRIK's framing: the payload's length in decimal, a colon, and the payload, as in "9:keepalive".
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace sinew::hal::net {

/// The peer does not speak the protocol, and its connection must end.
class ProtocolError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Adds a frame whose payload is `head` and then `body`.
void append_frame(std::string& stream, std::string_view head, std::string_view body = {});

/// Never looks for a later frame behind bad bytes, where a web page could have put one.
class FrameParser {
 public:
  explicit FrameParser(std::size_t limit) noexcept : limit_(limit) {}

  /// Takes bytes off `input` up to a frame's end, and gives its payload, which lasts until the next
  /// call or as long as the input does. Gives nothing once the input is used up. Throws
  /// ProtocolError at the first byte that is wrong, or that takes the length past the limit.
  std::optional<std::string_view> take(std::string_view& input);

  /// The bytes that it keeps, of a frame that has come in pieces.
  [[nodiscard]] std::size_t held() const noexcept { return pieces_.size(); }

 private:
  /// Gives whether the length is complete.
  bool take_length(std::string_view& input);

  std::size_t limit_;
  std::size_t length_ = 0;
  int digits_ = 0;
  bool in_payload_ = false;
  std::string pieces_;  // of a payload that has not come all at once
};

}  // namespace sinew::hal::net
