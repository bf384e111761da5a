// Moving bytes through a pipe, socket or device without blocking the worker.
#pragma once

#include <poll.h>
#include <sys/uio.h>

#include <functional>
#include <vector>

#include "image/kernel/thread.hpp"
#include "image/machine/user.hpp"

namespace vmpi::image {

using Buffers = std::vector<iovec>;

enum class Direction { in = POLLIN, out = POLLOUT };

Buffers read_buffers(User<iovec> vector, std::size_t count);

struct Transfer {
  File file;
  Direction direction;
  Buffers buffers;
  bool whole = false;      ///< whether to go on until all the buffers are done
  bool impatient = false;  ///< whether to fail rather than wait, even if the file would wait
  bool quiet = false;      ///< whether a broken pipe raises no signal
};

/// One attempt at a call. `move` is given what is left, and returns -EAGAIN rather than wait.
long transfer(Thread& thread, Transfer request, const std::function<long(Buffers&)>& move);

/// For a call that cannot be told not to wait: -EAGAIN, unless the file is ready for it.
long call_if_ready(const OpenFile& file, Direction direction, long number,
                   const Arguments& arguments);

/// What a call returns after -EAGAIN: that, or a wait within the socket's timeout if it has one.
long wait_until_ready(Thread& thread, const File& file, Direction direction);

}  // namespace vmpi::image
