#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace kerf {

// Appends indented JSON to a string. An empty optional, and a number that is not finite, give null.
//
//   json.object([&] {
//     json.field("name", name);
//     json.key("launches").array([&] { json.value(1); });
//   });
class JsonWriter {
 public:
  explicit JsonWriter(std::string& out) : out_(out) {}

  JsonWriter& key(std::string_view name);
  void null();
  void value(std::string_view text);
  void value(const char* text) { value(std::string_view(text)); }
  void value(bool truth);
  void value(double number);
  template <std::integral T>
  void value(T number) {
    literal(std::to_string(number));
  }
  template <class T>
  void value(const std::optional<T>& maybe) {
    maybe ? value(*maybe) : null();
  }
  template <class T>
  void field(std::string_view name, const T& content) {
    key(name).value(content);
  }
  template <class Body>
  void object(const Body& body) {
    open('{');
    body();
    close('}');
  }
  template <class Body>
  void array(const Body& body) {
    open('[');
    body();
    close(']');
  }

 private:
  void begin_item();
  void literal(std::string_view text);
  void open(char bracket);
  void close(char bracket);

  std::string& out_;
  size_t depth_ = 0;
  bool first_ = true;
  bool after_key_ = false;
};

}  // namespace kerf
