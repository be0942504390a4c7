#include "diagnostics/call_text.hpp"

#include <boost/core/demangle.hpp>
#include <charconv>
#include <typeinfo>

#include "diagnostics/names.hpp"
#include "diagnostics/symbols.hpp"

namespace sinew::detail {
namespace {

template <class T>
T load(const std::byte* bytes) noexcept {
  T value;
  std::memcpy(static_cast<void*>(&value), bytes, sizeof(T));  // NOLINT(bugprone-sizeof-expression)
  return value;
}

/// Extracts the type's name from the result of type_text(): "... [with T = int]" from GCC, or "...
/// [T = int]" from Clang.
std::string type_in(const char* text) {
  if (text == nullptr) return "...";
  std::string_view name = text;
  name.remove_prefix(name.find("T = ") + 4);
  std::string type(name.substr(0, name.size() - 1));
  for (const std::string_view noise : {"{anonymous}::", "(anonymous namespace)::", "__cxx11::"}) {
    for (std::size_t at = 0; (at = type.find(noise, at)) != std::string::npos;)
      type.erase(at, noise.size());
  }
  return type;
}

template <class Small, class Short, class Medium, class Large>
std::string integer(const std::byte* bytes, std::size_t size) {
  if (size == sizeof(Small)) return std::to_string(load<Small>(bytes));
  if (size == sizeof(Short)) return std::to_string(load<Short>(bytes));
  return std::to_string(size == sizeof(Medium) ? load<Medium>(bytes) : load<Large>(bytes));
}

template <class Real>
std::string real(const std::byte* bytes) {
  std::array<char, 64> digits{};
  return {digits.data(),
          std::to_chars(digits.data(), digits.data() + digits.size(), load<Real>(bytes)).ptr};
}

/// Quotes `text`, followed by "..." if it is only the start of a longer one.
std::string start_of(std::string_view text, bool was_cut) {
  if (!was_cut) return quoted(text);
  // Leave out the character that may have been cut in two.
  while (!text.empty() && (text.back() & 0xc0) == 0x80) text.remove_suffix(1);
  if (!text.empty() && (text.back() & 0x80) != 0) text.remove_suffix(1);
  return quoted(text) + "...";
}

/// Shows the text only if it is a constant. Any other may be unterminated, changed or freed by now,
/// so its address is shown instead.
std::string c_string(const char* address) {
  const std::optional<std::string_view> text = constant_text_at(address);
  return text ? start_of(text->substr(0, kLargestSnapshot), text->size() > kLargestSnapshot)
              : hexadecimal(address);
}

std::string function(const ValueShape& shape, std::uintptr_t address) {
  // A pointer to a virtual function holds a small offset, not an address.
  constexpr std::uintptr_t kFirstAddress = 1 << 15;
  if (address < kFirstAddress) return address == 0 ? "nullptr" : '<' + type_in(shape.type) + '>';
  return frames_at(address).back().function;
}

std::string value(const ValueShape& shape, const std::byte* bytes) {
  const auto of_enum = [&](const std::string& digits) {
    return shape.type != nullptr ? type_in(shape.type) + '(' + digits + ')' : digits;
  };
  switch (shape.kind) {
    case ValueKind::boolean:
      return load<bool>(bytes) ? "true" : "false";
    case ValueKind::character: {
      std::string text = quoted({reinterpret_cast<const char*>(bytes), 1});
      text.front() = text.back() = '\'';
      return text;
    }
    case ValueKind::signed_number:
      return of_enum(
          integer<std::int8_t, std::int16_t, std::int32_t, std::int64_t>(bytes, shape.size));
    case ValueKind::unsigned_number:
      return of_enum(
          integer<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>(bytes, shape.size));
    case ValueKind::real:
      if (shape.size == sizeof(float)) return real<float>(bytes);
      return shape.size == sizeof(double) ? real<double>(bytes) : real<long double>(bytes);
    case ValueKind::pointer:
      return hexadecimal(load<const void*>(bytes));
    case ValueKind::c_string:
      return c_string(load<const char*>(bytes));
    case ValueKind::function:
      return function(shape, load<std::uintptr_t>(bytes));
    case ValueKind::erased:
      if (const auto plain = load<std::uintptr_t>(bytes)) return function(shape, plain);
      return plain_name(
          boost::core::demangle(load<const std::type_info*>(bytes + sizeof(void*))->name()));
    case ValueKind::text: {
      const auto length = load<std::uint8_t>(bytes);
      return start_of({reinterpret_cast<const char*>(bytes + 1),
                       static_cast<std::size_t>(length & ~kTextWasCut)},
                      (length & kTextWasCut) != 0);
    }
    case ValueKind::other:
      break;
  }
  return shape.type != nullptr ? '<' + type_in(shape.type) + '>' : "...";
}

/// Names an operation that does not describe itself. The name comes from the symbol of its virtual
/// table, which unlike typeid is there without RTTI.
std::string class_of(const Operation& operation) {
  const std::string table =
      symbol_at(load<std::uintptr_t>(reinterpret_cast<const std::byte*>(&operation)));
  return table.empty() ? "an operation" : symbol_name(table);
}

}  // namespace

std::string function_of(const TaskRecord& task) {
  const ValueShape& shape = *task.type->signature.parts;
  if (shape.kind == ValueKind::other) return plain_name(type_in(shape.type));
  return value(shape, task.snapshot());
}

std::uintptr_t identity_of_function(const TaskRecord& task) noexcept {
  std::uintptr_t identity = 0;
  for (std::size_t at = 0; at < task.type->signature.parts->size; at += sizeof identity) {
    identity ^= load<std::uintptr_t>(task.snapshot() + at);
  }
  return identity;
}

std::string call_of(const TaskRecord& task) {
  const Signature& signature = task.type->signature;
  std::string call = function_of(task) + '(';
  const std::byte* bytes = task.snapshot();
  for (std::size_t index = 1; index < signature.count; ++index) {
    bytes += signature.parts[index - 1].size;
    call.append(index > 1 ? ", " : "").append(value(signature.parts[index], bytes));
  }
  return call + ')';
}

std::span<Operation* const> operations_of(const Waiter& waiter) noexcept {
  if (waiter.winner != nullptr) return {&waiter.winner, 1};
  return waiter.cases();
}

std::string kind_of_wait(const Operation& operation) {
  const Awaited awaited = operation.awaited();
  return awaited.action != nullptr ? awaited.action : "for " + class_of(operation);
}

std::string describe_wait(const Operation& operation) {
  const Awaited awaited = operation.awaited();
  std::string words = kind_of_wait(operation);
  if (!awaited.name.empty()) return words.append(" ").append(quoted(awaited.name));
  if (awaited.number) return words.append(" ").append(std::to_string(*awaited.number));
  return awaited.object != nullptr ? words.append(" ").append(hexadecimal(awaited.object)) : words;
}

}  // namespace sinew::detail
