// A vector for columns with an entry per event. It is on the heap, unless a FileBacking lets it move to a temporary
// file: see file_backing.h. Either way its elements lie side by side, and cost the same to read.
#pragma once

#include <cstddef>
#include <cstring>
#include <type_traits>
#include <utility>

namespace kerf {

// The bytes behind a LargeVector.
class LargeBuffer {
 public:
  LargeBuffer() = default;
  LargeBuffer(const LargeBuffer&) = delete;
  LargeBuffer& operator=(const LargeBuffer&) = delete;
  ~LargeBuffer();

  void* data() const { return data_; }
  size_t capacity() const { return capacity_; }
  // Raises the capacity, and keeps the first `used` bytes. Throws std::bad_alloc.
  void grow(size_t used);
  // A hint, which is ignored where the bytes would rather go to a file.
  void reserve(size_t bytes);
  void swap(LargeBuffer& other) noexcept;

 private:
  class File;

  bool belongs_in_file(size_t bytes) const;
  void grow_on_heap(size_t used, size_t bytes);

  void* data_ = nullptr;
  size_t capacity_ = 0;
  File* file_ = nullptr;  // owned; null on the heap
};

template <class T>
class LargeVector {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  LargeVector() = default;
  LargeVector(const LargeVector& other) {
    reserve(other.size_);
    extend_to(other.size_);
    if (size_ > 0) std::memcpy(buffer_.data(), other.begin(), size_ * sizeof(T));
  }
  LargeVector(LargeVector&& other) noexcept { swap(other); }
  LargeVector& operator=(LargeVector other) noexcept {
    swap(other);
    return *this;
  }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* begin() { return static_cast<T*>(buffer_.data()); }
  T* end() { return begin() + size_; }
  const T* begin() const { return static_cast<const T*>(buffer_.data()); }
  const T* end() const { return begin() + size_; }
  T& operator[](size_t i) { return begin()[i]; }
  const T& operator[](size_t i) const { return begin()[i]; }

  void push_back(T value) {
    if ((size_ + 1) * sizeof(T) > buffer_.capacity()) [[unlikely]]
      buffer_.grow(size_ * sizeof(T));
    begin()[size_++] = value;
  }
  // Lengthens it to `count` with elements that have no value yet.
  void extend_to(size_t count) {
    while (count * sizeof(T) > buffer_.capacity()) buffer_.grow(size_ * sizeof(T));
    size_ = count;
  }
  void reserve(size_t count) { buffer_.reserve(count * sizeof(T)); }
  void clear() { size_ = 0; }

 private:
  void swap(LargeVector& other) noexcept {
    buffer_.swap(other.buffer_);
    std::swap(size_, other.size_);
  }

  LargeBuffer buffer_;
  size_t size_ = 0;
};

}  // namespace kerf
