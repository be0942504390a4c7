// The byte format of a Copy, for its writer and its reader.
//
// A copy is one string of bytes. An *item* is a tag and its data: a whole primitive value, or the
// announcement of an object. The value's item comes first, and then the *body* of each object, in
// the order in which items announce them. So neither side recurses, and depth costs no stack.
//
// | An item's Tag         | is followed by            | and has the body                         |
// |-----------------------|---------------------------|------------------------------------------|
// | integer, number, text | the value                 |                                          |
// | back_reference        | an earlier object's index |                                          |
// | object                |                           | properties                               |
// | array                 |                           | length, count, so many items, properties |
// | map, set              | its class                 | count, so many pairs of items or items   |
// | error                 | its name and message      | properties                               |
// | regexp                | its class, source, flags  |                                          |
// | view                  | its class, offset, length |                                          |
// | serialized            | the engine's own bytes    |                                          |
// | host                  | an index into `hosts`     |                                          |
//
// Properties are pairs of an item and a key's index, ended by Tag::end. When a key is used for the
// first time, its text follows the index. A view, which is a typed array, ends with its buffer's
// item, and gets its own index after the buffer has.
#pragma once

#include <array>
#include <memory_resource>

#include "js/engine/copy.hpp"

namespace sinew::js {

struct Copy::Contents {
  explicit Contents(std::shared_ptr<api::MemoryQuota> quota) noexcept : charged(std::move(quota)) {}

  api::MemoryCharge charged;
  std::string bytes;
  std::vector<HostReference> hosts;
};

namespace copy_format {

enum class Tag : std::uint8_t {
  undefined,
  null,
  false_value,
  true_value,
  integer,
  number,
  text,
  back_reference,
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

/// An object that an item has announced.
struct Object {
  Value value;
  Tag tag;
};

/// Memory for the temporary lists of one reader or writer.
class Scratch : public std::pmr::monotonic_buffer_resource {
 public:
  Scratch() noexcept : monotonic_buffer_resource(&first_, sizeof first_) {}

 private:
  std::array<std::byte, 2048> first_;  // enough for a usual message
};

}  // namespace copy_format
}  // namespace sinew::js
