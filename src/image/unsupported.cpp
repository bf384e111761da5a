// What is built instead of rank images on other processors.
#include <stdexcept>

#include "image/images.hpp"

namespace vmpi::image {

std::string why_unsupported() { return "rank images need an x86-64 processor"; }
std::string why_not_an_image(const std::string& /*path*/) { return why_unsupported(); }

struct Images::State {
  Host host;
};

Images::Images(Scheduler& /*scheduler*/, Program /*program*/, Observer& /*observer*/) {
  throw std::runtime_error(why_unsupported());
}
Images::~Images() = default;
void Images::start(int /*rank*/, const Gate& /*gate*/, std::vector<std::string> /*extra*/) {}
Host& Images::host() { return state_->host; }
void Images::signal_all(int /*signal*/) {}
void Images::drain_output() {}

}  // namespace vmpi::image
