// Intrusive lists, small enough to put in headers that every user compiles.
#pragma once

#include <utility>

namespace sinew::detail {

/// A node of a circular, doubly linked list, and a base of whatever is listed. The tag lets one
/// object be in several lists.
template <class Tag>
struct Link {
  Link* next = nullptr;
  Link* previous = nullptr;

  void link_before(Link& position) noexcept {
    Link* const before = std::exchange(position.previous, this);
    next = &position;
    previous = before;
    before->next = this;
  }
  void unlink() noexcept {
    previous->next = next;
    next->previous = previous;
  }
};

/// A list of T, which derives from Link<Tag>. It owns nothing and never allocates.
template <class T, class Tag>
class List : public Link<Tag> {
 public:
  List() noexcept : Link<Tag>{this, this} {}
  List(const List&) = delete;
  List& operator=(const List&) = delete;

  [[nodiscard]] bool empty() const noexcept { return this->next == this; }
  /// These give null at the end.
  [[nodiscard]] T* first() const noexcept { return item(this->next); }
  [[nodiscard]] T* after(const Link<Tag>& link) const noexcept { return item(link.next); }
  [[nodiscard]] T* before(const Link<Tag>& link) const noexcept { return item(link.previous); }

  void push_back(Link<Tag>& link) noexcept { link.link_before(*this); }
  void push_front(Link<Tag>& link) noexcept { link.link_before(*this->next); }
  /// Neither may be used on an empty list.
  [[nodiscard]] T& front() const noexcept { return *static_cast<T*>(this->next); }
  void pop_front() noexcept {
    this->next = this->next->next;
    this->next->previous = this;
  }
  static void remove(Link<Tag>& link) noexcept { link.unlink(); }

 private:
  T* item(Link<Tag>* link) const noexcept { return link == this ? nullptr : static_cast<T*>(link); }
};

/// Takes `node` out of a short, singly linked list that holds it.
template <class Node>
void remove_from(Node*& head, Node& node, Node* Node::* next) noexcept {
  Node** place = &head;
  while (*place != &node) place = &((*place)->*next);
  *place = node.*next;
}

}  // namespace sinew::detail
