#include "transport/provider.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <netinet/in.h>

#include <cstring>
#include <set>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "transport/shared_files.hpp"
#include "transport/wire.hpp"

namespace vmpi::transport {
namespace {

/// An shm endpoint has room for this many peers.
constexpr int most_shared_endpoints = 256;

/// On shm, workers nap instead of sleeping, and each nap may add 3% to a wait. If a message passes
/// through more workers than this in turn, their naps could keep each other long.
constexpr int most_shared_endpoints_by_default = 32;

/// What can do the job, with one entry for each interface. A null `provider` stands for all.
Owned<fi_info> offers(const char* provider, std::uint64_t further_caps = 0) {
  const Library& library = Library::get();
  const Owned<fi_info> hints(library.dupinfo(nullptr));
  if (!hints) throw std::bad_alloc();
  hints->caps = FI_MSG | FI_TAGGED | further_caps;
  hints->mode = FI_CONTEXT | FI_CONTEXT2;
  hints->ep_attr->type = FI_EP_RDM;
  hints->ep_attr->max_msg_size = max_packet;
  hints->domain_attr->threading = FI_THREAD_DOMAIN;
  hints->domain_attr->data_progress = FI_PROGRESS_MANUAL;
  hints->domain_attr->resource_mgmt = FI_RM_ENABLED;
  hints->domain_attr->mr_mode =
      FI_MR_LOCAL | FI_MR_ENDPOINT | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_VIRT_ADDR;
  if (provider != nullptr) hints->fabric_attr->prov_name = strdup(provider);
  fi_info* list = nullptr;
  library.getinfo(Library::api_version, nullptr, nullptr, 0, hints.get(), &list);
  return Owned<fi_info>(list);
}

/// Empty for a provider that does not use IP addresses.
std::string ip_address(const fi_info& offer) {
  const auto format = offer.addr_format;
  if (format != FI_SOCKADDR && format != FI_SOCKADDR_IN && format != FI_SOCKADDR_IN6) return {};
  char text[INET6_ADDRSTRLEN] = "any";
  if (const auto* address = static_cast<const sockaddr*>(offer.src_addr)) {
    const void* bytes = &static_cast<const sockaddr_in*>(offer.src_addr)->sin_addr;
    if (address->sa_family == AF_INET6) {
      bytes = &static_cast<const sockaddr_in6*>(offer.src_addr)->sin6_addr;
    }
    inet_ntop(address->sa_family, bytes, text, sizeof text);
  }
  return text;
}

/// How well an offer's interface suits the job: zero if not at all, and more is better.
int merit(const fi_info& offer, const NetworkOptions& options) {
  const std::string address = ip_address(offer);
  const bool loopback = address.starts_with("127.") || address == "::1";
  const int plain = address.find(':') == std::string::npos ? 2 : 1;
  if (options.one_host) return address.empty() || loopback ? plain : 0;
  if (address.starts_with("fe80:")) return 0;  // its scope means nothing to another host
  if (options.interface.empty()) return loopback ? 0 : plain;
  return options.interface == address || options.interface == offer.domain_attr->name ? plain : 0;
}

Owned<fi_info> best_offer(const std::string& provider, bool exactly, const NetworkOptions& options,
                          std::uint64_t further_caps = 0) {
  const Owned<fi_info> list = offers(provider.c_str(), further_caps);
  const fi_info* best = nullptr;
  int best_merit = 0;
  for (const fi_info* offer = list.get(); offer != nullptr; offer = offer->next) {
    if (exactly && provider != offer->fabric_attr->prov_name) continue;
    if (const int value = merit(*offer, options); value > best_merit) {
      best = offer;
      best_merit = value;
    }
  }
  return Owned<fi_info>(best != nullptr ? Library::get().dupinfo(best) : nullptr);
}

void require_shm_to_suit(const NetworkOptions& options, int endpoints) {
  if (!options.one_host) throw std::runtime_error("provider 'shm' cannot join several hosts");
  if (endpoints > most_shared_endpoints) {
    throw std::runtime_error(fmt::format("provider 'shm' can join {} workers, not {}",
                                         most_shared_endpoints, endpoints));
  }
}

/// Exact names, best first.
std::vector<std::string> preferences(const NetworkOptions& options, int endpoints) {
  // What 1.17 calls net became tcp in 1.18. Before that, tcp needs the larger and slower rxm.
  std::vector<std::string> names = {"tcp", "net", "tcp;ofi_rxm"};
  if (!options.provider.empty()) return names;
  if (!options.one_host) {
    names.insert(names.begin(), {"cxi", "efa", "verbs;ofi_rxm"});
  } else if (endpoints <= most_shared_endpoints_by_default && room_for_shared_files(endpoints)) {
    names.insert(names.begin(), "shm");
  }
  return names;
}

std::string explain_absence(const NetworkOptions& options) {
  const std::string wanted =
      options.provider.empty() ? "provider" : fmt::format("provider '{}'", options.provider);
  const std::string lack =
      fmt::format("libfabric {} has no usable {}", Library::get().version, wanted);
  if (offers(options.provider.empty() ? nullptr : options.provider.c_str())) {
    if (options.one_host) return lack + " on loopback";
    if (options.interface.empty()) return lack + " on an interface that other hosts can reach";
    return fmt::format("{} on interface '{}'", lack, options.interface);
  }
  std::set<std::string> names;
  const Owned<fi_info> list = offers(nullptr);
  for (const fi_info* offer = list.get(); offer != nullptr; offer = offer->next) {
    const std::string_view name = offer->fabric_attr->prov_name;
    names.emplace(name.substr(0, name.find(';')));
  }
  std::string known;
  for (const std::string& name : names) known += (known.empty() ? "" : ", ") + name;
  return fmt::format("{}; it offers {}", lack, known.empty() ? "none" : known);
}

Owned<fi_info> choose(const NetworkOptions& options, int endpoints) {
  if (options.provider == "shm") require_shm_to_suit(options, endpoints);
  if (options.provider.empty() || options.provider == "tcp") {
    for (const std::string& name : preferences(options, endpoints)) {
      if (auto offer = best_offer(name, /*exactly=*/true, options)) return offer;
    }
  } else if (auto offer = best_offer(options.provider, /*exactly=*/false, options)) {
    return offer;
  }
  throw std::runtime_error(explain_absence(options));
}

}  // namespace

Provider::Provider(const NetworkOptions& options, int endpoints)
    : info_(choose(options, endpoints)), name_(info_->fabric_attr->prov_name) {
  // The wish to write has no say in which provider is used.
  if (options.writes) {
    constexpr std::uint64_t writing = FI_RMA | FI_WRITE | FI_REMOTE_WRITE;
    if (auto offer = best_offer(name_, /*exactly=*/true, options, writing)) {
      info_ = std::move(offer);
      writes_ = true;
    }
  }
  fid_fabric* fabric = nullptr;
  Library::get().check(Library::get().fabric(info_->fabric_attr, &fabric, nullptr), "fi_fabric");
  fabric_.reset(fabric);
}

bool Provider::writes_wake() const { return name_ == "net" || name_.starts_with("tcp"); }

Provider::Waiting Provider::waiting() const {
  // net's fi_trywait does nothing, so its descriptor stays readable; fi_wait does clear it.
  if (name_ == "net") return Waiting::wait_set;
  // Some others hand out a descriptor that traffic does not wake.
  return name_ == "tcp" || name_.ends_with(";ofi_rxm") ? Waiting::descriptor : Waiting::naps;
}

}  // namespace vmpi::transport
