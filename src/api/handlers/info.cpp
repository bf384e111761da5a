// Info objects.
#include "api/info.hpp"

#include "api/arguments.hpp"
#include "api/call.hpp"

namespace vmpi::api {
namespace {

Info& own_info(const Call& call, MPI_Info handle) {
  if (const auto* found = call.self().infos.find(handle)) return **found;
  if (handle == MPI_INFO_ENV) fail(MPI_ERR_INFO, "MPI_INFO_ENV cannot be changed");
  refuse_handle(MPI_ERR_INFO, "info object", handle, MPI_INFO_NULL, "MPI_INFO_NULL");
}

const Info& contents(const Call& call, MPI_Info handle) {
  if (handle != MPI_INFO_ENV) return own_info(call, handle);
  Info& environment = call.self().environment;
  if (environment.empty()) environment = {{"maxprocs", std::to_string(call.self().world->size())}};
  return environment;
}

std::string_view checked_key(const char* key) {
  const std::string_view text = required_string(key, "key");
  if (text.empty() || text.size() >= MPI_MAX_INFO_KEY) {
    fail(MPI_ERR_INFO_KEY, "the key has {} characters, not 1 to {}", text.size(),
         MPI_MAX_INFO_KEY - 1);
  }
  return text;
}

/// Null if there is none, which `flag` tells the caller.
const std::string* value_of(const Call& call, MPI_Info handle, const char* key, int* flag) {
  const Info& info = contents(call, handle);
  const auto entry = std::ranges::find(info, checked_key(key), &InfoEntry::key);
  required(flag, "flag") = entry != info.end() ? 1 : 0;
  return entry != info.end() ? &entry->value : nullptr;
}

int give(const Call& call, Info info, MPI_Info* handle, const char* name) {
  MPI_Info& result = required(handle, name);
  result = call.self().infos.add(std::make_unique<Info>(std::move(info)));
  return MPI_SUCCESS;
}

}  // namespace

void check_hints(const Call& call, MPI_Info hints) {
  if (hints != MPI_INFO_NULL && hints != MPI_INFO_ENV) own_info(call, hints);
}

void take_hints(const Call& call, MPI_Info hints, Info& known) {
  if (hints == MPI_INFO_NULL) return;
  for (const InfoEntry& hint : contents(call, hints)) {
    const auto entry = std::ranges::find(known, hint.key, &InfoEntry::key);
    if (entry != known.end()) entry->value = hint.value;
  }
}

int info_create(Call& call, MPI_Info* info) { return give(call, {}, info, "info"); }

int info_create_env(Call& call, int /*argc*/, char** /*argv*/, MPI_Info* info) {
  return give(call, contents(call, MPI_INFO_ENV), info, "info");
}

int info_dup(Call& call, MPI_Info info, MPI_Info* newinfo) {
  return give(call, contents(call, info), newinfo, "newinfo");
}

int info_free(Call& call, MPI_Info* info) {
  own_info(call, required(info, "info"));
  call.self().infos.remove(std::exchange(*info, MPI_INFO_NULL));
  return MPI_SUCCESS;
}

int info_set(Call& call, MPI_Info info, const char* key, const char* value) {
  Info& object = own_info(call, info);
  const std::string_view text = required_string(value, "value");
  if (text.size() > MPI_MAX_INFO_VAL) {
    fail(MPI_ERR_INFO_VALUE, "a value of {} characters exceeds MPI_MAX_INFO_VAL", text.size());
  }
  const auto entry = std::ranges::find(object, checked_key(key), &InfoEntry::key);
  if (entry != object.end()) {
    entry->value = text;
  } else {
    object.push_back({key, value});
  }
  return MPI_SUCCESS;
}

int info_delete(Call& call, MPI_Info info, const char* key) {
  const auto has_key = [wanted = checked_key(key)](const InfoEntry& entry) {
    return entry.key == wanted;
  };
  if (std::erase_if(own_info(call, info), has_key) == 0) {
    fail(MPI_ERR_INFO_NOKEY, "the info object has no key '{}'", key);
  }
  return MPI_SUCCESS;
}

int info_get_string(Call& call, MPI_Info info, const char* key, int* buflen, char* value,
                    int* flag) {
  if (required(buflen, "buflen") < 0) fail(MPI_ERR_ARG, "buflen is {}, which is negative", *buflen);
  if (const std::string* text = value_of(call, info, key, flag)) {
    if (*buflen > 0) store_string(*text, value, *buflen, "value");
    *buflen = static_cast<int>(text->size()) + 1;
  }
  return MPI_SUCCESS;
}

int info_get(Call& call, MPI_Info info, const char* key, int valuelen, char* value, int* flag) {
  if (valuelen < 0) fail(MPI_ERR_ARG, "valuelen is {}, which is negative", valuelen);
  if (const std::string* text = value_of(call, info, key, flag)) {
    store_string(*text, value, static_cast<std::size_t>(valuelen) + 1, "value");
  }
  return MPI_SUCCESS;
}

int info_get_valuelen(Call& call, MPI_Info info, const char* key, int* valuelen, int* flag) {
  int& result = required(valuelen, "valuelen");
  if (const std::string* text = value_of(call, info, key, flag)) {
    result = static_cast<int>(text->size());
  }
  return MPI_SUCCESS;
}

int info_get_nkeys(Call& call, MPI_Info info, int* nkeys) {
  required(nkeys, "nkeys") = static_cast<int>(contents(call, info).size());
  return MPI_SUCCESS;
}

int info_get_nthkey(Call& call, MPI_Info info, int n, char* key) {
  const Info& object = contents(call, info);
  if (n < 0 || n >= std::ssize(object)) {
    fail(MPI_ERR_ARG, "there is no key {} among {}", n, object.size());
  }
  store_string(object[n].key, key, MPI_MAX_INFO_KEY, "key");
  return MPI_SUCCESS;
}

int comm_set_info(Call& call, MPI_Comm comm, MPI_Info info) {
  static_cast<void>(call.communicator(comm));
  check_hints(call, info);
  return MPI_SUCCESS;
}

/// The hints in use, of which there are none.
int comm_get_info(Call& call, MPI_Comm comm, MPI_Info* info_used) {
  static_cast<void>(call.communicator(comm));
  return give(call, {}, info_used, "info_used");
}

int abi_get_info(Call& call, MPI_Info* info) {
  return give(call,
              {{"mpi_aint_size", std::to_string(sizeof(MPI_Aint))},
               {"mpi_count_size", std::to_string(sizeof(MPI_Count))},
               {"mpi_offset_size", std::to_string(sizeof(MPI_Offset))}},
              info, "info");
}

}  // namespace vmpi::api
