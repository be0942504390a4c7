// Datum's constructors, and its accessors, which check the type.
#include <array>
#include <sinew/script/datum.hpp>
#include <stdexcept>

namespace sinew::script {
namespace {

template <class T>
const T& expect(const Datum& datum) {
  if (const T* const found = std::get_if<T>(&datum.value)) return *found;
  constexpr std::array kKinds{"nothing", "a boolean", "a number", "a string", "a list", "a record"};
  throw std::invalid_argument(std::string("expected ") + kKinds[Datum(T{}).value.index()] +
                              ", but got " + kKinds[datum.value.index()]);
}

}  // namespace

Datum::Datum() noexcept = default;
Datum::Datum(const char* text) : value(std::string(text)) {}
Datum::Datum(std::string text) noexcept : value(std::move(text)) {}
Datum::Datum(Data list) noexcept : value(std::move(list)) {}
Datum::Datum(Record record) noexcept : value(std::move(record)) {}
Datum::Datum(const Datum& other) = default;
Datum::Datum(Datum&& other) noexcept = default;
Datum& Datum::operator=(const Datum& other) = default;
Datum& Datum::operator=(Datum&& other) noexcept = default;
Datum::~Datum() = default;

bool Datum::flag() const { return expect<bool>(*this); }
double Datum::number() const { return expect<double>(*this); }
const std::string& Datum::text() const { return expect<std::string>(*this); }
const Data& Datum::list() const { return expect<Data>(*this); }
const Record& Datum::record() const { return expect<Record>(*this); }

}  // namespace sinew::script
