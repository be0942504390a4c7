// Rebuilds JavaScript values from a Copy. copy_format.hpp describes the bytes.
#include <algorithm>
#include <cstring>

#include "js/engine/copy_format.hpp"

namespace sinew::js {

using namespace copy_format;

class Copy::Reader {
 public:
  Reader(const Contents& copy, HostObjects& hosts)
      : copy_(copy), next_(copy.bytes.data()), hosts_(hosts), engine_(hosts.engine()) {}

  Value read() {
    Value value = take_item();
    take_bodies();
    return value;
  }

  /// Reads a copy of an object into the existing `object`, instead of creating a new one.
  void read_into(Value object) {
    objects_.push_back({std::move(object), take<Tag>()});
    take_bodies();
  }

 private:
  template <class Part>
  Part take() noexcept {
    Part part;
    std::memcpy(&part, std::exchange(next_, next_ + sizeof part), sizeof part);
    return part;
  }

  std::string_view take_text() noexcept {
    const auto size = take<std::size_t>();
    return {std::exchange(next_, next_ + size), size};
  }

  Value take_constructor() { return engine_.prototype(take<JSClassID>()).get("constructor"); }

  Value take_item() {
    switch (const Tag tag = take<Tag>()) {
      case Tag::undefined:
        return engine_.undefined();
      case Tag::null:
        return engine_.null();
      case Tag::false_value:
      case Tag::true_value:
        return engine_.make(tag == Tag::true_value);
      case Tag::integer:
        return engine_.make(take<int>());
      case Tag::number:
        return engine_.make(take<double>());
      case Tag::text:
        return engine_.make(take_text());
      case Tag::back_reference:
        return objects_[take<Index>()].value;
      default:
        objects_.push_back({take_object(tag), tag});
        return objects_.back().value;
    }
  }

  Value take_object(Tag tag) {
    switch (tag) {
      case Tag::object:
        return engine_.make_object();
      case Tag::array:
        return engine_.make_array();
      case Tag::map:
      case Tag::set:
        return take_constructor().construct();
      case Tag::error: {
        Value error(engine_, JS_NewError(engine_.context()));
        for (const char* const part : {"name", "message"}) {
          error.define(part, engine_.make(take_text()), Value::kHidden);
        }
        return error;
      }
      case Tag::regexp:
        return take_constructor().construct(
            std::array{engine_.make(take_text()), engine_.make(take_text())});
      case Tag::view: {
        const Value constructor = take_constructor();
        const Value offset = engine_.make(take<double>());
        const Value length = engine_.make(take<double>());
        return constructor.construct(std::array{take_item(), offset, length});
      }
      case Tag::serialized:
        return engine_.deserialize(take_text());
      default: {
        const HostReference& host = copy_.hosts[take<std::size_t>()];
        return hosts_.wrap(host, host.part);
      }
    }
  }

  void take_bodies() {
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows meanwhile
    for (std::size_t i = 0; i < objects_.size(); ++i) {
      const auto [value, tag] = objects_[i];
      if (tag == Tag::map || tag == Tag::set) take_entries(value, tag == Tag::map);
      if (tag == Tag::array) take_elements(value);
      if (tag == Tag::object || tag == Tag::array || tag == Tag::error) take_properties(value);
    }
  }

  void take_entries(const Value& collection, bool are_pairs) {
    for (auto left = take<Index>(); left > 0; --left) {
      are_pairs ? collection.call_method("set", std::array{take_item(), take_item()})
                : collection.call_method("add", std::array{take_item()});
    }
  }

  void take_elements(const Value& array) {
    const auto length = take<Index>();
    const auto count = take<Index>();
    if (length > count) {
      array.define("length", engine_.make(static_cast<double>(length)), JS_PROP_WRITABLE);
    }
    for (Index done = 0; done < count; done += Value::kBatchSize) {
      batch_.clear();
      while (batch_.size() < std::min(Value::kBatchSize, count - done))
        batch_.push_back(take_item());
      array.set_elements(done, batch_);
    }
  }

  void take_properties(const Value& object) {
    while (static_cast<Tag>(*next_) != Tag::end) {
      Value value = take_item();
      const auto key = take<Index>();
      if (key == keys_.size()) keys_.emplace_back(engine_, take_text());
      object.define(keys_[key], std::move(value));
    }
    take<Tag>();
  }

  const Contents& copy_;
  const char* next_;
  HostObjects& hosts_;
  Engine& engine_;
  Scratch scratch_;
  /// The objects and the property keys read so far, by their index in the copy.
  std::pmr::vector<Object> objects_{&scratch_};
  std::pmr::vector<Atom> keys_{&scratch_};
  std::pmr::vector<Value> batch_{&scratch_};
};

Value Copy::restore(HostObjects& hosts) const { return Reader(*contents_, hosts).read(); }

void Copy::restore_globals(HostObjects& hosts) const {
  Reader(*contents_, hosts).read_into(hosts.engine().global());
}

}  // namespace sinew::js
