#pragma once

namespace kerf {

// Remembers the last key's value, for a pass in which neighbours mostly share their key, as events do their stream or
// thread. A predicted branch then stands in for a chain of loads, so the processor need not wait to learn where it will
// store. No key may equal a default one.
template <class Key, class Value>
class LastLookup {
 public:
  template <class Find>
  Value operator()(Key key, const Find& find) {
    if (key != key_) [[unlikely]] {
      key_ = key;
      value_ = find();
    }
    return value_;
  }

 private:
  Key key_{};
  Value value_{};
};

}  // namespace kerf
