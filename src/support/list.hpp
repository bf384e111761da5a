// An intrusive first-in, first-out list whose head is one pointer that no element points back to,
// so that heads can live in a hash table that moves them.
#pragma once

namespace vmpi {

template <typename T>
struct Link {
  T* next = nullptr;
  T* previous = nullptr;  // the first element's is the last element
};

/// `LinkOf` maps an element to the link that this list threads through it.
template <typename T, typename LinkOf>
class BasicList {
 public:
  BasicList() = default;

  [[nodiscard]] bool empty() const { return first_ == nullptr; }
  [[nodiscard]] T* first() const { return first_; }
  [[nodiscard]] static T* after(T& element) { return link(element).next; }

  void push(T& element) {
    link(element).next = nullptr;
    if (first_ == nullptr) {
      link(element).previous = first_ = &element;
      return;
    }
    T* last = link(*first_).previous;
    link(element).previous = last;
    link(*last).next = link(*first_).previous = &element;
  }

  void remove(T& element) {
    T* next = link(element).next;
    T* previous = link(element).previous;
    if (&element == first_) {
      first_ = next;
      if (next != nullptr) link(*next).previous = previous;
    } else {
      link(*previous).next = next;
      link(next != nullptr ? *next : *first_).previous = previous;
    }
  }

  /// Null if the list is empty.
  T* pop() {
    T* element = first_;
    if (element != nullptr) remove(*element);
    return element;
  }

 private:
  static Link<T>& link(T& element) { return LinkOf{}(element); }

  T* first_ = nullptr;
};

template <typename T, Link<T> T::*member>
struct MemberLink {
  Link<T>& operator()(T& element) const { return element.*member; }
};

template <typename T, Link<T> T::*member>
using List = BasicList<T, MemberLink<T, member>>;

}  // namespace vmpi
