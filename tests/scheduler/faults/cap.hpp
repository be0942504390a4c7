// Caps on what this process may take from the system. None touches another process.
#pragma once

#include <cstddef>
#include <string_view>

namespace sinew::test {

class Cap {
 public:
  /// "allocations", "one-allocation", "address-space", "mappings", "threads" or "descriptors".
  /// Null if this machine does not enforce that one. Call it once, before any thread starts.
  static Cap* named(std::string_view name);

  /// Leaves room for `allowance` more allocations, mappings and so on, until lift().
  virtual void impose(std::size_t allowance) = 0;
  virtual void lift() = 0;
  /// True if it has refused something. Most caps cannot tell.
  [[nodiscard]] virtual bool has_refused() const { return false; }

 protected:
  ~Cap() = default;
};

}  // namespace sinew::test
