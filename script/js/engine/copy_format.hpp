// The form of a Copy, for its writer and its reader.
//
// It is one string of bytes: the value's *item*, and then the *body* of each object, in the order
// in which items first name them. So neither side recurses, and depth costs no stack.
//
// | An item's Tag         | is followed by            | and has the body                         |
// |-----------------------|---------------------------|------------------------------------------|
// | integer, number, text | the value                 |                                          |
// | again                 | an earlier object's index |                                          |
// | object                |                           | properties                               |
// | array                 |                           | length, count, so many items, properties |
// | map, set              | its class                 | count, so many pairs of items or items   |
// | error                 | its name and message      | properties                               |
// | regexp                | its class, source, flags  |                                          |
// | view                  | its class, offset, length |                                          |
// | serialized            | the engine's own bytes    |                                          |
// | host                  | an index into `hosts`     |                                          |
//
// Properties are pairs of an item and a key's index, up to Tag::end. A new key's text follows that.
// A view, or typed array, ends with its buffer's item, and gets its index after the buffer.
#pragma once

#include <array>
#include <memory_resource>

#include "js/engine/copy.hpp"

namespace sinew::js {

struct Copy::Contents {
  explicit Contents(std::shared_ptr<Allowance> allowance) noexcept : share(std::move(allowance)) {}

  Share share;
  std::string bytes;
  std::vector<Host> hosts;
};

namespace copy_form {

enum class Tag : std::uint8_t {
  undefined,
  null,
  no,
  yes,
  integer,
  number,
  text,
  again,
  object,
  array,
  map,
  set,
  error,
  regexp,
  view,
  serialized,
  host,
  end,
};

using Index = std::uint32_t;

/// One that an item has named.
struct Object {
  Value value;
  Tag tag;
};

/// Memory for the lists of one reading or writing.
class Scratch : public std::pmr::monotonic_buffer_resource {
 public:
  Scratch() noexcept : monotonic_buffer_resource(&first_, sizeof first_) {}

 private:
  std::array<std::byte, 2048> first_;  // enough for a usual message
};

}  // namespace copy_form
}  // namespace sinew::js
