// Reference counting without atomics, for objects that one rank owns.
#pragma once

#include <utility>

namespace vmpi {

template <typename T>
class Ref;

/// Base of what a Ref can hold.
class Counted {
 public:
  Counted() = default;
  Counted(const Counted& /*other*/) {}
  Counted& operator=(const Counted&) = delete;

  /// For predefined objects that all ranks share: references to them write nothing.
  void make_permanent() { references_ = permanent; }

 protected:
  ~Counted() = default;

 private:
  template <typename T>
  friend class Ref;

  static constexpr long permanent = -1;
  mutable long references_ = 0;
};

template <typename T>
class Ref {
 public:
  Ref() = default;
  explicit Ref(T* object) : object_(object) {
    if (counts()) ++object_->references_;
  }
  Ref(const Ref& other) : Ref(other.object_) {}
  Ref(Ref&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  template <typename Other>
  Ref(const Ref<Other>& other) : Ref(other.get()) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() {
    if (counts() && --object_->references_ == 0) destroy(object_);
  }

  [[nodiscard]] T* get() const { return object_; }
  T& operator*() const { return *object_; }
  T* operator->() const { return object_; }
  explicit operator bool() const { return object_ != nullptr; }
  /// Whether the object dies with this reference.
  [[nodiscard]] bool unique() const { return object_ != nullptr && object_->references_ == 1; }

 private:
  [[nodiscard]] bool counts() const {
    return object_ != nullptr && object_->references_ != Counted::permanent;
  }
  [[gnu::noinline]] static void destroy(T* object) { delete object; }

  T* object_ = nullptr;
};

template <typename T, typename... Args>
Ref<T> make_ref(Args&&... args) {
  return Ref<T>(new T(std::forward<Args>(args)...));
}

}  // namespace vmpi
