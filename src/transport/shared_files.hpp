// The files in /dev/shm behind the shm provider's endpoints.
#pragma once

#include <string>

namespace vmpi::transport {

/// A fresh name, which remove_network_files knows for this process's.
std::string new_shared_file_name();

/// Whether that many would fit. A process dies of SIGBUS when it touches a page that does not.
bool room_for_shared_files(int count);

}  // namespace vmpi::transport
