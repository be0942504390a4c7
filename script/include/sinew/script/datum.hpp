// Plain data that passes between a program, whatever its language, and the *host*: the C++
// application that runs it.
#pragma once

#include <concepts>
#include <string>
#include <variant>
#include <vector>

namespace sinew::script {

struct Datum;
struct Field;

/// A list, or the arguments of a call.
using Data = std::vector<Datum>;
using Record = std::vector<Field>;

/// Any value that JSON can hold. By default it holds nothing, which JavaScript sees as `undefined`.
struct Datum {
  // NOLINTBEGIN(google-explicit-constructor): so that `Data{1, "two"}` works
  Datum() noexcept;
  template <class Number>
    requires std::is_arithmetic_v<Number>
  Datum(Number number) noexcept
      : value(static_cast<std::conditional_t<std::same_as<Number, bool>, bool, double>>(number)) {}
  Datum(const char* text);
  Datum(std::string text) noexcept;
  Datum(Data list) noexcept;
  Datum(Record record) noexcept;
  // NOLINTEND(google-explicit-constructor)
  // These are defined out of line, because Field is still incomplete here.
  Datum(const Datum& other);
  Datum(Datum&& other) noexcept;
  Datum& operator=(const Datum& other);
  Datum& operator=(Datum&& other) noexcept;
  ~Datum();

  /// These throw std::invalid_argument if the datum holds another type. A host function need not
  /// catch that: it becomes the program's error.
  [[nodiscard]] bool flag() const;
  [[nodiscard]] double number() const;
  [[nodiscard]] const std::string& text() const;
  [[nodiscard]] const Data& list() const;
  [[nodiscard]] const Record& record() const;

  std::variant<std::monostate, bool, double, std::string, Data, Record> value;
};

struct Field {
  std::string name;
  Datum value;
};

}  // namespace sinew::script
