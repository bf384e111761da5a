// raw_fabric [PROVIDER]: the floor under vmpi's network. A ping-pong in bare libfabric calls, on
// the provider that vmpi would choose: no header, no copy, no handshake and no way to sleep.
#include <rdma/fi_cm.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>

#include "transport/provider.hpp"
#include "transport/quarantine.hpp"
#include "two_processes.hpp"

namespace {

using namespace vmpi;
using namespace vmpi::transport;

#define CALL(function, ...) Library::get().check(function(__VA_ARGS__), #function)

class RawEndpoint {
 public:
  RawEndpoint(const Provider& provider, Bootstrap& bootstrap)
      : inject_size_(provider.info().tx_attr->inject_size) {
    if ((provider.info().domain_attr->mr_mode & FI_MR_LOCAL) != 0) {
      throw std::runtime_error("this benchmark does not register memory");
    }
    fi_cq_attr queue_attributes{};
    queue_attributes.format = FI_CQ_FORMAT_CONTEXT;
    fi_av_attr table_attributes{};
    CALL(fi_domain, &provider.fabric(), &provider.info(), &domain_, nullptr);
    CALL(fi_cq_open, domain_, &queue_attributes, &queue_, nullptr);
    CALL(fi_av_open, domain_, &table_attributes, &table_, nullptr);
    CALL(fi_endpoint, domain_, &provider.info(), &endpoint_, nullptr);
    CALL(fi_ep_bind, endpoint_, &table_->fid, 0);
    CALL(fi_ep_bind, endpoint_, &queue_->fid, FI_TRANSMIT | FI_RECV);
    CALL(fi_enable, endpoint_);
    std::string address(256, '\0');
    std::size_t size = address.size();
    CALL(fi_getname, &endpoint_->fid, address.data(), &size);
    const std::string other = bootstrap.allgather(address)[1 - bootstrap.process()];
    CALL(fi_av_insert, table_, other.data(), 1, &peer_, 0, nullptr);
  }
  ~RawEndpoint() {
    for (fid* object : {&endpoint_->fid, &table_->fid, &queue_->fid, &domain_->fid})
      fi_close(object);
  }

  void send(const std::vector<char>& data) {
    const bool inject = data.size() <= inject_size_;
    retry([&] {
      return inject ? fi_inject(endpoint_, data.data(), data.size(), peer_)
                    : fi_send(endpoint_, data.data(), data.size(), nullptr, peer_, &contexts_[0]);
    });
    if (!inject) ++pending_;
  }

  void receive(std::vector<char>& data) {
    retry([&] {
      return fi_recv(endpoint_, data.data(), data.size(), nullptr, FI_ADDR_UNSPEC, &contexts_[1]);
    });
    ++pending_;
  }

  void wait() {
    while (pending_ > 0) poll();
  }

 private:
  void retry(auto post) {
    ssize_t result = 0;
    while ((result = post()) == -FI_EAGAIN) poll();
    Library::get().check(result, "send or receive");
  }

  void poll() {
    fi_cq_entry entries[2];
    const ssize_t count = fi_cq_read(queue_, entries, 2);
    if (count == -FI_EAGAIN) return;
    Library::get().check(count, "fi_cq_read");
    pending_ -= count;
  }

  std::size_t inject_size_;
  fid_domain* domain_ = nullptr;
  fid_cq* queue_ = nullptr;
  fid_av* table_ = nullptr;
  fid_ep* endpoint_ = nullptr;
  fi_addr_t peer_ = 0;
  fi_context2 contexts_[2]{};
  ssize_t pending_ = 0;
};

void measure(Bootstrap& bootstrap, const NetworkOptions& options) {
  const bool leads = bootstrap.process() == 0;
  std::optional<Quarantine> quarantine(std::in_place, options.one_host);
  const Provider provider(options, 2);
  RawEndpoint endpoint(provider, bootstrap);
  quarantine.reset();
  if (leads) fmt::print("libfabric {}, {}\n", Library::get().version, provider.name());
  for (const std::size_t bytes : ping_pong_sizes) {
    const std::vector<char> out(bytes, 1);
    std::vector<char> in(bytes);
    const double time = time_round(bytes, [&] {
      if (leads) endpoint.send(out);
      endpoint.receive(in);
      endpoint.wait();
      if (!leads) endpoint.send(out);
    });
    endpoint.wait();
    if (leads) print_ping_pong(bytes, time);
  }
  bootstrap.allgather("");
}

}  // namespace

int main(int argc, char** argv) { return run_in_two_processes(argc, argv, measure); }
