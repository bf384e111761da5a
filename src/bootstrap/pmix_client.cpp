#include "bootstrap/pmix_client.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <pmix.h>

#include <cstdlib>
#include <stdexcept>

#include "transport/quarantine.hpp"

namespace vmpi::bootstrap {
namespace {

/// PMIx's macros call functions that differ from release to release, so only these are used.
struct Library {
  Library() {
    void* handle = dlopen("libpmix.so.2", RTLD_NOW | RTLD_LOCAL);
    if (handle == nullptr) {
      throw std::runtime_error(fmt::format(
          "the launcher speaks PMIx, which needs libpmix (Debian's libpmix2): {}", dlerror()));
    }
    const auto find = [&]<typename Function>(Function*& function, const char* name) {
      function = reinterpret_cast<Function*>(dlsym(handle, name));
      if (function == nullptr) throw std::runtime_error(fmt::format("libpmix lacks {}", name));
    };
    find(init, "PMIx_Init");
    find(put, "PMIx_Put");
    find(commit, "PMIx_Commit");
    find(fence, "PMIx_Fence");
    find(get, "PMIx_Get");
    find(abort, "PMIx_Abort");
    find(finalize, "PMIx_Finalize");
    find(error_string, "PMIx_Error_string");
  }

  void check(pmix_status_t status, const char* call) const {
    if (status == PMIX_SUCCESS) return;
    throw std::runtime_error(
        fmt::format("cannot talk to the launcher: {} failed: {}", call, error_string(status)));
  }

  decltype(&PMIx_Init) init;
  decltype(&PMIx_Put) put;
  decltype(&PMIx_Commit) commit;
  decltype(&PMIx_Fence) fence;
  decltype(&PMIx_Get) get;
  decltype(&PMIx_Abort) abort;
  decltype(&PMIx_Finalize) finalize;
  decltype(&PMIx_Error_string) error_string;
};

struct ReleaseValue {
  void operator()(pmix_value_t* value) const {
    if (value->type == PMIX_BYTE_OBJECT) std::free(value->data.bo.bytes);
    std::free(value);
  }
};

class PmixClient final : public ProcessManager {
 public:
  PmixClient() {
    const transport::SignalsBlocked blocked;  // for the library's threads to inherit
    pmix_.check(pmix_.init(&self_, nullptr, 0), "PMIx_Init");
    size_ = static_cast<int>(get(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE, PMIX_UINT32)->data.uint32);
    if (size_ < 1 || self_.rank >= static_cast<pmix_rank_t>(size_)) {
      throw std::runtime_error(
          fmt::format("PMIx says that this is process {} of {}", self_.rank, size_));
    }
  }

  [[nodiscard]] int process() const override { return static_cast<int>(self_.rank); }
  [[nodiscard]] int process_count() const override { return size_; }

  std::vector<std::string> allgather(const std::string& mine) override {
    const std::string key = fmt::format("vmpi-{}", ++round_);
    std::string bytes = mine + '.';  // an empty value would not be stored
    pmix_value_t value{};
    value.type = PMIX_BYTE_OBJECT;
    value.data.bo = {bytes.data(), bytes.size()};
    pmix_.check(pmix_.put(PMIX_GLOBAL, key.c_str(), &value), "PMIx_Put");
    pmix_.check(pmix_.commit(), "PMIx_Commit");
    fence(/*collect=*/true);

    std::vector<std::string> all;
    for (int process = 0; process < size_; ++process) {
      const auto theirs = get(process, key.c_str(), PMIX_BYTE_OBJECT);
      const std::string_view text(theirs->data.bo.bytes, theirs->data.bo.size);
      all.emplace_back(text.substr(0, text.size() - 1));
    }
    return all;
  }

  void barrier() override { fence(/*collect=*/false); }
  void finish() override { pmix_.check(pmix_.finalize(nullptr, 0), "PMIx_Finalize"); }
  void abort(int status) override { pmix_.abort(status, "", nullptr, 0); }

 private:
  std::unique_ptr<pmix_value_t, ReleaseValue> get(pmix_rank_t rank, const char* key,
                                                  pmix_data_type_t type) {
    pmix_proc_t owner = self_;
    owner.rank = rank;
    pmix_value_t* found = nullptr;
    pmix_.check(pmix_.get(&owner, key, nullptr, 0, &found), "PMIx_Get");
    std::unique_ptr<pmix_value_t, ReleaseValue> value(found);
    if (!value || value->type != type) pmix_.check(PMIX_ERR_TYPE_MISMATCH, "PMIx_Get");
    return value;
  }

  void fence(bool collect) {
    pmix_info_t info{};
    std::string_view(PMIX_COLLECT_DATA).copy(info.key, PMIX_MAX_KEYLEN);
    info.value.type = PMIX_BOOL;
    info.value.data.flag = collect;
    pmix_.check(pmix_.fence(nullptr, 0, &info, 1), "PMIx_Fence");
  }

  Library pmix_;
  pmix_proc_t self_{};
  int size_ = 0;
  int round_ = 0;
};

}  // namespace

std::unique_ptr<ProcessManager> connect_pmix() { return std::make_unique<PmixClient>(); }

}  // namespace vmpi::bootstrap
