// Writes JavaScript values into a Copy. copy_format.hpp describes the bytes.
#include <algorithm>
#include <cstring>
#include <unordered_map>

#include "js/engine/copy_format.hpp"

namespace sinew::js {

using namespace copy_format;

namespace {

/// The language's own global objects, which every engine already has.
constexpr std::array<std::string_view, 4> kNamespaces{"Math", "JSON", "Reflect", "globalThis"};
/// The first size of a copy's buffer, which is enough for a usual message.
constexpr std::size_t kFirstBytes = 96;

bool is_original_global(const Value& name, const Value& value) {
  if (HostObjects::unwrap(value) != nullptr) return false;
  if (value.is_function() || (JS_IsString(value.raw()) && value.same_as(name))) return true;
  return JS_IsObject(value.raw()) &&
         std::ranges::find(kNamespaces, name.to_string()) != kNamespaces.end();
}

bool is_plain(const Value& value) {
  static const JSClassID plain = JS_GetClassID(value.engine().make_object().raw());
  return JS_GetClassID(value.raw()) == plain;
}

std::string constructor_name(const Value& value) {
  const Value constructor = JS_IsNull(value.raw()) ? value : value.get("constructor");
  return constructor.is_function() ? constructor.get("name").to_string() : "built-in object";
}

}  // namespace

class Copy::Writer {
 public:
  /// A lenient writer leaves out what cannot be copied, instead of throwing.
  Writer(Engine& engine, bool lenient)
      : engine_(engine), lenient_(lenient), copy_(std::make_shared<Contents>(engine.quota())) {
    charge(sizeof(Contents));
  }

  Copy write(const Value& value, std::size_t depth) {
    put_element(value);
    return finish(0, depth);
  }

  // The built-in globals are not enumerable. But a program may have stored its own values under
  // those names, so non-enumerable globals are copied too unless they look original.
  Copy write_globals(std::span<const std::pair<std::string, Value>> more) {
    const Value global = engine_.global();
    begin(global, Tag::object);
    const PropertyKeys keys(global, JS_GPN_SET_ENUM);
    for (const JSPropertyEnum& key : keys.all()) {
      const Value value = global.get(key.atom);
      if (key.is_enumerable == 0 && is_original_global(keys.name(key.atom), value)) continue;
      put_property(key.atom, value);
    }
    for (const auto& [name, value] : more) put_property(Atom(engine_, name).get(), value);
    put(Tag::end);
    return finish(1, SIZE_MAX);
  }

 private:
  /// Writes the bodies of the objects from index `next` on, breadth first. The bodies of one level
  /// announce the objects of the next.
  Copy finish(std::size_t next, std::size_t depth) {
    for (std::size_t level = 0; next < objects_.size(); ++level) {
      if (level == depth) {
        engine_.throw_error(JS_ThrowRangeError,
                            "too deep a message; the limit is " + std::to_string(depth));
      }
      for (const std::size_t end = objects_.size(); next < end; ++next) put_body(objects_[next]);
    }
    return Copy(std::move(copy_));
  }

  /// The quota is charged as the copy grows, because a copy can be far larger than its original: a
  /// string that the original shares is written each time that it occurs.
  void charge(std::size_t size) const {
    if (!copy_->charged.has_room(size + api::kRoomForAnError)) {
      throw std::length_error("out of memory: too much is being copied between threads");
    }
    copy_->charged.grow(size);
  }

  char* extend(std::size_t more) {
    std::string& bytes = copy_->bytes;
    if (more > bytes.size() - size_) {
      const std::size_t growth = std::max({more, bytes.size(), kFirstBytes});
      charge(growth);
      bytes.resize(bytes.size() + growth);
    }
    return bytes.data() + std::exchange(size_, size_ + more);
  }

  template <class... Parts>
  void put(Parts... parts) {
    char* next = extend((sizeof parts + ...));
    ((std::memcpy(next, &parts, sizeof parts), next += sizeof parts), ...);
  }

  void put_text(std::string_view text) {
    put(text.size());
    text.copy(extend(text.size()), text.size());
  }

  /// Returns false, and writes nothing, if the value is to be left out.
  bool put_item(const Value& value) {
    const JSValue raw = value.raw();
    if (JS_VALUE_GET_TAG(raw) == JS_TAG_INT) {
      put(Tag::integer, JS_VALUE_GET_INT(raw));
    } else if (JS_IsNumber(raw)) {
      put(Tag::number, value.to_number());
    } else if (JS_IsString(raw)) {
      put(Tag::text);
      put_text(value.to_string());
    } else if (JS_IsBool(raw)) {
      put(JS_VALUE_GET_BOOL(raw) != 0 ? Tag::true_value : Tag::false_value);
    } else if (JS_IsNull(raw) || JS_IsUndefined(raw)) {
      put(JS_IsNull(raw) ? Tag::null : Tag::undefined);
    } else if (!put_object(value)) {
      return refuse(value);
    }
    return true;
  }

  bool refuse(const Value& value) const {
    if (lenient_) return false;
    const std::string kind = value.is_function() ? "function" : constructor_name(value);
    engine_.throw_error(JS_ThrowTypeError, "a " + kind + " cannot be copied to another thread");
  }

  /// Big integers count as objects here.
  bool put_object(const Value& value) {
    const auto seen =
        JS_IsObject(value.raw()) ? seen_.find(JS_VALUE_GET_PTR(value.raw())) : seen_.end();
    if (seen != seen_.end()) {
      put(Tag::back_reference, seen->second);
    } else if (is_plain(value)) {
      begin(value, Tag::object);
    } else if (value.is_array()) {
      begin(value, Tag::array);
    } else if (const HostReference* const host = HostObjects::unwrap(value)) {
      charge(sizeof(HostReference));
      begin(value, Tag::host);
      put(copy_->hosts.size());
      copy_->hosts.push_back(*host);
    } else {
      return !value.is_function() && !JS_IsSymbol(value.raw()) && put_built_in(value);
    }
    return true;
  }

  // The engine's class id decides, not the constructor's name: a program may derive its own class
  // from Map, or reuse that name.
  bool put_built_in(const Value& value) {
    const JSClassID kind = JS_GetClassID(value.raw());
    const std::string name = constructor_name(engine_.prototype(kind));
    const auto put_texts = [&](const char* first, const char* second) {
      for (const char* const part : {first, second}) put_text(value.get(part).to_string());
    };
    if (quickjs::is_error(engine_.context(), value.raw())) {
      begin(value, Tag::error);
      put_texts("name", "message");
    } else if (name == "RegExp") {
      begin(value, Tag::regexp, kind);
      put_texts("source", "flags");
    } else if (name == "Map" || name == "Set") {
      begin(value, name == "Map" ? Tag::map : Tag::set, kind);
    } else {
      const std::size_t before = size_;
      try {
        if (name.ends_with("Array") ? put_view(value, kind) : put_serialized(value)) return true;
      } catch (const Thrown&) {
        engine_.take_exception();
      }
      size_ = before;
      return false;
    }
    return true;
  }

  /// Writes a typed array. The engine's own serialiser would repeat the whole buffer for each view
  /// of it.
  bool put_view(const Value& view, JSClassID kind) {
    std::size_t offset = 0;
    std::size_t size = 0;
    std::size_t width = 1;
    const Value buffer(
        engine_, JS_GetTypedArrayBuffer(engine_.context(), view.raw(), &offset, &size, &width));
    const std::size_t length = size / width;
    put(Tag::view, kind, static_cast<double>(offset), static_cast<double>(length));
    if (!put_object(buffer)) return false;
    number(view, Tag::view);
    return true;
  }

  bool put_serialized(const Value& value) {
    const std::string bytes = engine_.serialize(value);
    begin(value, Tag::serialized);
    put_text(bytes);
    return true;
  }

  template <class... Parts>
  void begin(const Value& value, Tag tag, Parts... parts) {
    put(tag, parts...);
    number(value, tag);
  }

  /// Gives an object the next index.
  void number(const Value& value, Tag tag) {
    if (JS_IsObject(value.raw())) {
      seen_.emplace(JS_VALUE_GET_PTR(value.raw()), static_cast<Index>(objects_.size()));
    }
    objects_.push_back({value, tag});
  }

  // NOLINTNEXTLINE(performance-unnecessary-value-param): the list that it is from grows meanwhile
  void put_body(const Object object) {
    const auto& [value, tag] = object;
    if (tag == Tag::map || tag == Tag::set) return put_entries(value, tag == Tag::map);
    if (tag != Tag::object && tag != Tag::array && tag != Tag::error) return;
    const PropertyKeys keys(value, JS_GPN_ENUM_ONLY);
    const Index done = tag == Tag::array ? put_elements(value, keys.all()) : 0;
    for (const JSPropertyEnum& key : keys.all().subspan(done)) {
      // The program did not ask for its globals to be copied, so their getters are not called: they
      // could have effects, throw, or never return.
      const std::optional<Value> part = lenient_ ? value.get_data(key.atom) : value.get(key.atom);
      if (part) put_property(key.atom, *part);
    }
    put(Tag::end);
  }

  /// Returns how many elements it has written. For an array with holes that is none, and the
  /// elements are written as properties instead.
  Index put_elements(const Value& array, std::span<const JSPropertyEnum> keys) {
    const Index length = array.length();
    // PropertyKeys ascend, so an array has no holes if its last index is in its own place.
    const bool is_whole = length > 0 && length <= keys.size() &&
                          keys[length - 1].atom == Atom::of_index(engine_, length - 1).get();
    const Index count = is_whole ? length : 0;
    put(length, count);
    array.for_each(count, [this](const Value& element) { put_element(element); });
    return count;
  }

  void put_entries(const Value& collection, bool are_pairs) {
    const Value prototype = engine_.prototype(JS_GetClassID(collection.raw()));
    const Value iterator = prototype.get(are_pairs ? "entries" : "values").call(collection, {});
    const Value entries = engine_.global().get("Array").call_method("from", {&iterator, 1});
    const Index count = entries.length();
    put(count);
    entries.for_each(count, [&](const Value& entry) {
      if (are_pairs) put_element(entry.at(0));
      put_element(are_pairs ? entry.at(1) : entry);
    });
  }

  void put_element(const Value& value) {
    if (!put_item(value)) put(Tag::undefined);
  }

  void put_property(JSAtom key, const Value& value) {
    if (!put_item(value)) return;
    const auto [known, is_new] = key_indices_.try_emplace(key, static_cast<Index>(keys_.size()));
    put(known->second);
    if (is_new) put_text(keys_.emplace_back(Atom::borrow(engine_, key)).name().to_string());
  }

  Engine& engine_;
  const bool lenient_;
  std::shared_ptr<Contents> copy_;
  std::size_t size_ = 0;  // of the part of its bytes that is in use
  Scratch scratch_;
  // The lists keep the objects and keys alive. Otherwise a new one could get the same address or
  // atom, and the maps would mistake it for the old one.
  std::pmr::vector<Object> objects_{&scratch_};
  std::pmr::unordered_map<void*, Index> seen_{&scratch_};
  std::pmr::vector<Atom> keys_{&scratch_};
  std::pmr::unordered_map<JSAtom, Index> key_indices_{&scratch_};
};

Copy Copy::of(const Value& value, std::size_t depth) {
  return Writer(value.engine(), false).write(value, depth);
}

Copy Copy::of_globals(Engine& engine, std::span<const std::pair<std::string, Value>> more) {
  return Writer(engine, true).write_globals(more);
}

}  // namespace sinew::js
