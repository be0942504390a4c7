// Both directions work through a list of nodes and never recurse, so depth costs no stack.
#include "engine/copy.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>

namespace sinew::js {
namespace {

/// The language's own global objects, which every engine already has.
constexpr std::array<std::string_view, 4> kNamespaces{"Math", "JSON", "Reflect", "globalThis"};

bool is_string_of(const Value& value, const Value& name) {
  return JS_IsString(value.raw()) && value.same_as(name);
}

}  // namespace

class Copy::Writer {
 public:
  Writer(Engine& engine, bool lenient) : engine_(engine), lenient_(lenient) {
    copy_.share_ = std::make_shared<Share>(engine.allowance());
  }

  Copy write(const Value& value, std::size_t depth) {
    copy_.root_ = item_for(value).value_or(Undefined{});
    charge(copy_.root_);
    return finish(depth);
  }

  // What an engine starts with is not enumerable, but a program may have reused those names.
  Copy write_globals(std::span<const std::pair<std::string, Value>> more) {
    const Value global = engine_.global();
    copy_.root_ = add(global, {Kind::object});
    ++filled_;
    const Keys keys(global, JS_GPN_SET_ENUM);
    for (const JSPropertyEnum& key : keys.all()) {
      const Value name = keys.name(key.atom);
      const Value value = global.get(key.atom);
      if (key.is_enumerable == 0 && is_original(name, value)) continue;
      add_property(0, name, value);
    }
    for (const auto& [name, value] : more) add_property(0, engine_.make(name), value);
    return finish(SIZE_MAX);
  }

 private:
  static bool is_original(const Value& name, const Value& value) {
    if (Hosts::unwrap(value) != nullptr) return false;
    if (value.is_function() || is_string_of(value, name)) return true;
    return JS_IsObject(value.raw()) &&
           std::ranges::find(kNamespaces, name.to_string()) != kNamespaces.end();
  }

  /// Counted as the copy grows, since a string that the original shares is copied each time.
  void charge(std::size_t size) const {
    if (!copy_.share_->has_room(size + kRoomForAnError)) {
      throw std::length_error("out of memory: too much is being copied between threads");
    }
    copy_.share_->grow(size);
  }

  void charge(const Item& item) const {
    const auto* const text = std::get_if<std::string>(&item);
    charge(sizeof(Item) + (text != nullptr ? text->size() : 0));
  }

  /// Fills the nodes a level at a time, each of which adds those of the next.
  Copy finish(std::size_t depth) {
    for (std::size_t level = 0; filled_ < originals_.size(); ++level) {
      if (level == depth) {
        engine_.throw_range_error("too deep a message; the limit is " + std::to_string(depth));
      }
      for (const std::size_t end = originals_.size(); filled_ < end; ++filled_) {
        fill(filled_, Value(originals_[filled_]));
      }
    }
    return std::move(copy_);
  }

  /// Nothing if it cannot be copied.
  std::optional<Item> item_for(const Value& value) {
    const JSValue raw = value.raw();
    if (JS_IsNumber(raw)) return value.to_number();
    if (JS_IsString(raw)) return value.to_string();
    if (JS_IsBool(raw)) return JS_VALUE_GET_BOOL(raw) != 0;
    if (JS_IsNull(raw)) return Null{};
    if (JS_IsUndefined(raw)) return Undefined{};
    if (JS_IsObject(raw)) {
      const auto seen = seen_.find(JS_VALUE_GET_PTR(raw));
      if (seen != seen_.end()) return Reference{seen->second};
    }
    if (std::optional<Node> node = node_for(value)) return add(value, std::move(*node));
    if (lenient_) return std::nullopt;
    const std::string kind = value.is_function() ? "function" : constructor_name(value);
    engine_.throw_type_error("a " + kind + " cannot be copied to another thread");
  }

  Reference add(const Value& original, Node node) {
    charge(sizeof(Node));
    for (const Item& item : node.items) charge(item);
    const std::size_t index = originals_.size();
    if (JS_IsObject(original.raw())) seen_.emplace(JS_VALUE_GET_PTR(original.raw()), index);
    originals_.push_back(original);
    copy_.nodes_.push_back(std::move(node));
    return {index};
  }

  std::optional<Node> node_for(const Value& value) {
    if (const Host* const host = Hosts::unwrap(value))
      return Node{.kind = Kind::host, .host = *host};
    if (value.is_function() || JS_IsSymbol(value.raw())) return std::nullopt;
    if (value.is_array()) return Node{Kind::array};
    if (is_plain(value)) return Node{Kind::object};
    if (JS_IsError(engine_.context(), value.raw()) != 0) {
      return Node{Kind::error, {value.get("name").to_string(), value.get("message").to_string()}};
    }
    const std::string name = constructor_name(value);
    if (name == "Map") return Node{Kind::map};
    if (name == "Set") return Node{Kind::set};
    if (name == "RegExp") {
      return Node{Kind::regexp, {value.get("source").to_string(), value.get("flags").to_string()}};
    }
    try {
      return Node{Kind::serialized, {engine_.serialize(value)}};
    } catch (const Thrown&) {
      engine_.take_exception();
      return std::nullopt;
    }
  }

  bool is_plain(const Value& value) {
    static const JSClassID plain = JS_GetClassID(engine_.make_object().raw());
    return JS_GetClassID(value.raw()) == plain;
  }

  static std::string constructor_name(const Value& value) {
    const Value constructor = value.get("constructor");
    return constructor.is_function() ? constructor.get("name").to_string() : "built-in object";
  }

  void fill(std::size_t node, const Value& original) {
    const Kind kind = copy_.nodes_[node].kind;
    if (kind == Kind::object || kind == Kind::array || kind == Kind::error) {
      fill_properties(node, original);
    } else if (kind == Kind::map || kind == Kind::set) {
      const Value entries = engine_.global().get("Array").call_method("from", {&original, 1});
      for (std::uint32_t i = 0, count = entries.length(); i < count; ++i) {
        const Value entry = entries.at(i);
        if (kind == Kind::map) add_item(node, entry.at(0));
        add_item(node, kind == Kind::map ? entry.at(1) : entry);
      }
    }
  }

  void fill_properties(std::size_t node, const Value& original) {
    const Keys keys(original, JS_GPN_ENUM_ONLY);
    std::span<const JSPropertyEnum> rest = keys.all();
    if (copy_.nodes_[node].kind == Kind::array) {
      // Keys ascend, so an array has no holes if its last index is in its own place.
      const std::uint32_t length = original.length();
      if (length > 0 && length <= rest.size() &&
          keys.name(rest[length - 1].atom).to_string() == std::to_string(length - 1)) {
        for (std::uint32_t i = 0; i < length; ++i) add_item(node, original.at(i));
        rest = rest.subspan(length);
      } else {
        copy_.nodes_[node].properties.emplace_back("length", static_cast<double>(length));
      }
    }
    for (const JSPropertyEnum& key : rest) {
      add_property(node, keys.name(key.atom), original.get(key.atom));
    }
  }

  void add_item(std::size_t node, const Value& value) {
    Item item = item_for(value).value_or(Undefined{});
    charge(item);
    copy_.nodes_[node].items.push_back(std::move(item));
  }

  void add_property(std::size_t node, const Value& name, const Value& value) {
    if (std::optional<Item> item = item_for(value)) {
      std::string key = name.to_string();
      charge(sizeof(std::string) + key.size());
      charge(*item);
      copy_.nodes_[node].properties.emplace_back(std::move(key), std::move(*item));
    }
  }

  Engine& engine_;
  const bool lenient_;
  Copy copy_;
  std::vector<Value> originals_;  // of the nodes
  std::size_t filled_ = 0;
  std::unordered_map<void*, std::size_t> seen_;
};

class Copy::Reader {
 public:
  Reader(const Copy& copy, Hosts& hosts) : copy_(copy), hosts_(hosts), engine_(hosts.engine()) {}

  /// `first` stands in for the first node, if it is given.
  Value read(std::optional<Value> first = {}) {
    values_.reserve(copy_.nodes_.size());
    if (first) values_.push_back(std::move(*first));
    while (values_.size() < copy_.nodes_.size()) {
      values_.push_back(create(copy_.nodes_[values_.size()]));
    }
    for (std::size_t i = 0; i < values_.size(); ++i) fill(copy_.nodes_[i], values_[i]);
    return value_of(copy_.root_);
  }

  Value operator()(Undefined /*nothing*/) const { return engine_.undefined(); }
  Value operator()(Null /*nothing*/) const { return engine_.null(); }
  Value operator()(Reference reference) const { return values_[reference.node]; }
  Value operator()(const auto& primitive) const { return engine_.make(primitive); }

 private:
  Value value_of(const Item& item) const { return std::visit(*this, item); }

  Value create(const Node& node) const {
    switch (node.kind) {
      case Kind::object:
        return engine_.make_object();
      case Kind::array:
        return engine_.make_array();
      case Kind::map:
        return engine_.global().get("Map").construct();
      case Kind::set:
        return engine_.global().get("Set").construct();
      case Kind::regexp:
        return engine_.global().get("RegExp").construct(
            std::array{value_of(node.items[0]), value_of(node.items[1])});
      case Kind::error:
        return {engine_, JS_NewError(engine_.context())};
      case Kind::serialized:
        return engine_.deserialize(std::get<std::string>(node.items[0]));
      case Kind::host:
        break;
    }
    return hosts_.wrap(node.host);
  }

  void fill(const Node& node, const Value& value) const {
    const std::vector<Item>& items = node.items;
    if (node.kind == Kind::array) {
      for (std::uint32_t i = 0; i < items.size(); ++i) value.define(i, value_of(items[i]));
    } else if (node.kind == Kind::set) {
      for (const Item& item : items) value.call_method("add", std::array{value_of(item)});
    } else if (node.kind == Kind::map) {
      for (std::size_t i = 0; i < items.size(); i += 2) {
        value.call_method("set", std::array{value_of(items[i]), value_of(items[i + 1])});
      }
    } else if (node.kind == Kind::error) {
      value.define("name", value_of(items[0]), Value::kHidden);
      value.define("message", value_of(items[1]), Value::kHidden);
    }
    for (const auto& [name, item] : node.properties) {
      const bool is_length = node.kind == Kind::array && name == "length";
      value.define(name, value_of(item), is_length ? JS_PROP_WRITABLE : JS_PROP_C_W_E);
    }
  }

  const Copy& copy_;
  Hosts& hosts_;
  Engine& engine_;
  std::vector<Value> values_;  // of the nodes
};

Copy Copy::of(const Value& value, std::size_t depth) {
  return Writer(value.engine(), false).write(value, depth);
}

Value Copy::restore(Hosts& hosts) const { return Reader(*this, hosts).read(); }

Copy Copy::of_globals(Engine& engine, std::span<const std::pair<std::string, Value>> more) {
  return Writer(engine, true).write_globals(more);
}

void Copy::restore_globals(Hosts& hosts) const {
  Reader(*this, hosts).read(hosts.engine().global());
}

}  // namespace sinew::js
