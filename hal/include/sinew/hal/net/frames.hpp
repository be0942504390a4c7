// TRIK's framing of messages on a TCP stream. A frame is the payload's length in decimal, a colon,
// and the payload, as in "9:keepalive".
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace sinew::hal::net {

/// The peer has broken the protocol, so its connection must be closed.
class ProtocolError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Appends to `stream` a frame whose payload is `head` followed by `body`.
void append_frame(std::string& stream, std::string_view head, std::string_view body = {});

/// Splits a stream into frames of at most `limit` bytes. It never resynchronises after bad bytes: a
/// web page could otherwise send a command in the body of an HTTP request.
class FrameParser {
 public:
  explicit FrameParser(std::size_t limit) noexcept : limit_(limit) {}

  /// Consumes `input` up to the end of a frame, and returns its payload, which is valid until the
  /// next call and while the input is. Returns nothing once the input is used up. Throws
  /// ProtocolError at the first byte that is wrong, or that takes the length past the limit.
  std::optional<std::string_view> take(std::string_view& input);

  /// How many bytes it has buffered of a frame that is arriving in pieces.
  [[nodiscard]] std::size_t held() const noexcept { return pieces_.size(); }

 private:
  /// Consumes the length's digits and the colon. Returns whether it has reached the colon.
  bool take_length(std::string_view& input);

  std::size_t limit_;
  std::size_t length_ = 0;
  int digits_ = 0;
  bool in_payload_ = false;
  /// The payload so far, if it did not arrive in one read.
  std::string pieces_;
};

}  // namespace sinew::hal::net
