#pragma once

#include "matching/envelope.hpp"
#include "matching/matcher.hpp"
#include "matching/sequencing_queue.hpp"
#include "support/counted.hpp"

namespace vmpi {

class Endpoint;

/// One rank's messages in one context: the part of a communicator that matching needs.
class Mailbox : public Counted {
 public:
  /// `rank` is the owner's place among the context's `size` members.
  Mailbox(Endpoint& endpoint, ContextId context, int rank, int size)
      : endpoint_(endpoint), context_(context), rank_(rank), size_(size), sequencing_(size) {}
  virtual ~Mailbox();

  [[nodiscard]] Endpoint& endpoint() const { return endpoint_; }
  [[nodiscard]] ContextId context() const { return context_; }
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }

  /// A member's rank in the world, which only routing needs.
  [[nodiscard]] int world_rank(int member) const {
    return listed_ == nullptr ? first_ + member * stride_ : listed_[member];
  }

  /// As in Resident.
  virtual void leave(Worker& /*worker*/) {}
  virtual void arrive(Worker& /*worker*/) {}

 protected:
  /// The members are `listed`, which must outlive this, or else the progression first + i * stride.
  void set_members(const int* listed, int first, int stride) {
    listed_ = listed;
    first_ = first;
    stride_ = stride;
  }

 private:
  friend class Endpoint;

  Matcher& matcher_for(int tag) { return tag >= MPI_ANY_TAG ? program_ : internal_; }

  Endpoint& endpoint_;
  ContextId context_;
  int rank_;
  int size_;
  int first_ = 0;
  int stride_ = 1;
  const int* listed_ = nullptr;
  SequencingQueue sequencing_;
  Matcher program_;
  Matcher internal_;
};

}  // namespace vmpi
