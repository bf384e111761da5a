#include <sys/mman.h>

#include "image/calls/calls.hpp"

namespace vmpi::image {

long sys_mmap(Thread& thread, Address address, std::size_t length, int protection, int flags,
              int fd, std::uint64_t offset) {
  Mapping mapping{address, length, protection, flags, -1, offset};
  File file;
  if ((flags & MAP_ANONYMOUS) == 0) {
    file = thread.process.descriptors.at(fd);
    mapping.fd = file->host.get();
    mapping.path = file->name ? file->name : std::make_shared<std::string>(path_of(mapping.fd));
  }
  return thread.process.memory.map(std::move(mapping));
}

long sys_munmap(Thread& thread, Address address, std::size_t length) {
  thread.process.memory.unmap(address, length);
  return 0;
}

long sys_mprotect(Thread& thread, Address address, std::size_t length, int protection) {
  thread.process.memory.protect(address, length, protection);
  return 0;
}

long sys_mremap(Thread& thread, Address address, std::size_t old_length, std::size_t length,
                int flags, Address target) {
  return thread.process.memory.remap(address, old_length, length, flags, target);
}

long sys_brk(Thread& thread, Address address) { return thread.process.memory.set_break(address); }

long sys_shmat(Thread& thread, int id, Address address, int flags) {
  return thread.process.memory.attach(id, address, flags);
}

long sys_shmdt(Thread& thread, Address address) {
  thread.process.memory.detach(address);
  return 0;
}

}  // namespace vmpi::image
