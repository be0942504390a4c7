// The two recursive conversions between JavaScript values and script::Datum.
#include "js/engine/convert.hpp"

namespace sinew::js {
namespace {

using script::Data;
using script::Datum;
using script::Record;

/// The deepest nesting. A Datum's own functions and its users recurse, on the small part of the
/// stack that JavaScript leaves to the host.
constexpr int kMaxDepth = 64;

struct ToValue {
  Engine& engine;

  Value operator()(std::monostate /*nothing*/) const { return engine.undefined(); }
  Value operator()(const auto& primitive) const { return engine.make(primitive); }

  Value operator()(const Data& list) const {
    Value array = engine.make_array();
    for (std::uint32_t i = 0; i < list.size(); ++i) array.define(i, to_value(engine, list[i]));
    return array;
  }

  Value operator()(const Record& record) const {
    Value object = engine.make_object();
    for (const auto& [name, datum] : record) object.define(name, to_value(engine, datum));
    return object;
  }
};

class ToDatum {
 public:
  explicit ToDatum(Engine& engine) : engine_(engine), charged_(engine.quota()) {}

  Datum convert(const Value& value, int depth) {
    const JSValue raw = value.raw();
    charge(2 * sizeof(script::Field));  // with what a growing vector wastes
    if (JS_IsNumber(raw)) return value.to_number();
    if (JS_IsBool(raw)) return JS_VALUE_GET_BOOL(raw) != 0;
    if (JS_IsString(raw)) return text_of(value);
    if (!JS_IsObject(raw) || value.is_function()) return {};
    if (depth == kMaxDepth)
      engine_.throw_error(JS_ThrowRangeError, "too deep a value to pass to the host");
    if (value.is_array()) {
      Data list;
      for (std::uint32_t i = 0, length = value.length(); i < length; ++i) {
        list.push_back(convert(value.at(i), depth + 1));
      }
      return list;
    }
    Record record;
    const PropertyKeys keys(value, JS_GPN_ENUM_ONLY);
    for (const JSPropertyEnum& key : keys.all()) {
      record.push_back({text_of(keys.name(key.atom)), convert(value.get(key.atom), depth + 1)});
    }
    return record;
  }

 private:
  std::string text_of(const Value& string) {
    std::string text = string.to_string();
    charge(text.size());
    return text;
  }

  void charge(std::size_t size) {
    if (!charged_.has_room(size + api::kRoomForAnError))
      engine_.throw_error(JS_ThrowRangeError, "too large a value to pass to the host");
    charged_.grow(size);
  }

  Engine& engine_;
  api::MemoryCharge charged_;
};

}  // namespace

Value to_value(Engine& engine, const Datum& datum) {
  return std::visit(ToValue{engine}, datum.value);
}

Data to_data(Engine& engine, std::span<const JSValue> values) {
  ToDatum converter(engine);
  Data data;
  for (const JSValue value : values) data.push_back(converter.convert(engine.borrow(value), 0));
  return data;
}

}  // namespace sinew::js
