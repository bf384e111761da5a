// Attribute caching. A callback may set, delete or free anything, so nothing that was looked up
// before one is used after it.
#include "api/attributes.hpp"

#include <algorithm>
#include <climits>
#include <optional>
#include <type_traits>

#include "api/call.hpp"
#include "api/windows.hpp"

namespace vmpi::api {
namespace {

using Attribute = AttributeCache::Attribute;
using Key = AttributeCache::Key;

template <typename Handle>
using CopyFunction = int(Handle, int, void*, void*, void*, int*);
template <typename Handle>
using DeleteFunction = int(Handle, int, void*, void*);

template <typename Handle>
constexpr HandleKind kind_of = std::is_same_v<Handle, MPI_Comm>  ? HandleKind::communicator
                               : std::is_same_v<Handle, MPI_Win> ? HandleKind::window
                                                                 : HandleKind::datatype;

bool is_predefined(int keyval) {
  return (keyval >= MPI_TAG_UB && keyval <= MPI_UNIVERSE_SIZE) ||
         (keyval >= MPI_WIN_BASE && keyval <= MPI_WIN_MODEL);
}

/// The attributes of one rank's objects of one kind.
template <typename Handle>
class Attributes {
 public:
  explicit Attributes(Call& call) : call_(call), cache_(call.self().attribute_cache) {}

  int create_key(CopyFunction<Handle>* copy, DeleteFunction<Handle>* destroy, void* extra_state) {
    return cache_.keys.add(
        std::make_unique<Key>(Key{kind_of<Handle>, reinterpret_cast<void*>(copy),
                                  reinterpret_cast<void*>(destroy), extra_state}));
  }

  /// Libraries free a key from its delete function, and so once for each object that has it.
  void free_key(int& keyval) {
    if (!std::exchange(key(keyval).freed, true)) release(keyval);
    keyval = MPI_KEYVAL_INVALID;
  }

  std::optional<void*> get(Handle object, int keyval) {
    key(keyval);
    return find(object, keyval);
  }

  void set(Handle object, int keyval, void* value) {
    const Hold hold(*this, keyval);
    remove(object, keyval);
    cache_.attributes[object].push_back({keyval, value});
    ++key(keyval).references;
  }

  /// The attribute stays if its callback fails.
  void remove(Handle object, int keyval) {
    const std::optional value = get(object, keyval);
    if (!value) return;
    const Hold hold(*this, keyval);
    if (const Key own = key(keyval); own.destroy != nullptr) {
      auto* callback = reinterpret_cast<DeleteFunction<Handle>*>(own.destroy);
      check(run(callback, object, keyval, *value, own.extra_state), "delete", keyval);
    }
    const auto found = cache_.attributes.find(object);
    if (found == cache_.attributes.end()) return;
    if (std::erase_if(found->second,
                      [&](const Attribute& each) { return each.keyval == keyval; })) {
      release(keyval);
    }
    if (found->second.empty()) cache_.attributes.erase(found);
  }

  void remove_all(Handle object) {
    while (cache_.attributes.contains(object)) {
      remove(object, cache_.attributes[object].back().keyval);
    }
  }

  void copy_all(Handle original, Handle* duplicate, int (*free_object)(Call&, Handle*)) {
    if (!cache_.attributes.contains(original)) return;
    for (const Attribute& attribute : std::vector(cache_.attributes[original])) {
      const int result = copy_one(original, *duplicate, attribute.keyval);
      if (result != MPI_SUCCESS) free_object(call_, duplicate);
      check(result, "copy", attribute.keyval);
    }
  }

 private:
  /// Keeps a key alive through a callback that frees it.
  class Hold {
   public:
    Hold(Attributes& owner, int keyval) : owner_(owner), keyval_(keyval) {
      ++owner.key(keyval).references;
    }
    ~Hold() { owner_.release(keyval_); }
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;

   private:
    Attributes& owner_;
    int keyval_;
  };

  Key& key(int keyval) {
    const auto* found = cache_.keys.find(keyval);
    if (found != nullptr && (*found)->kind == kind_of<Handle>) return **found;
    fail(MPI_ERR_KEYVAL, "the key {} {}", keyval,
         found != nullptr        ? "is for another kind of object"
         : is_predefined(keyval) ? "is predefined"
                                 : "does not exist or has been freed");
  }

  std::optional<void*> find(Handle object, int keyval) {
    const auto found = cache_.attributes.find(object);
    if (found == cache_.attributes.end()) return std::nullopt;
    const auto attribute = std::ranges::find(found->second, keyval, &Attribute::keyval);
    return attribute != found->second.end() ? std::optional(attribute->value) : std::nullopt;
  }

  void release(int keyval) {
    if (--key(keyval).references == 0) cache_.keys.remove(keyval);
  }

  /// Returns what the callback does.
  int copy_one(Handle original, Handle duplicate, int keyval) {
    const std::optional value = find(original, keyval);
    if (!value) return MPI_SUCCESS;
    const Hold hold(*this, keyval);
    const Key own = key(keyval);
    void* copied = *value;
    int wanted = own.copy == reinterpret_cast<void*>(MPI_COMM_DUP_FN) ? 1 : 0;
    if (own.copy != nullptr && wanted == 0) {
      const int result = run(reinterpret_cast<CopyFunction<Handle>*>(own.copy), original, keyval,
                             own.extra_state, *value, &copied, &wanted);
      if (result != MPI_SUCCESS) return result;
    }
    if (wanted != 0) set(duplicate, keyval, copied);
    return MPI_SUCCESS;
  }

  template <typename Callback, typename... Args>
  int run(Callback* callback, Args... args) {
    int result = MPI_SUCCESS;
    call_.as_rank([&] { result = callback(args...); });
    return result;
  }

  void check(int result, const char* role, int keyval) {
    if (result == MPI_SUCCESS) return;
    fail(call_.self().error_codes.known(result) ? result : MPI_ERR_OTHER,
         "the {} function of the key {} returned {}", role, keyval, result);
  }

  Call& call_;
  AttributeCache& cache_;
};

MPI_Comm checked(const Call& call, MPI_Comm comm) { return call.communicator(comm).handle; }

MPI_Datatype checked(const Call& call, MPI_Datatype datatype) {
  static_cast<void>(call.type(datatype));
  return datatype;
}

MPI_Win checked(const Call& call, MPI_Win win) {
  window_entry(call, win);
  return win;
}

std::optional<int> predefined_value(const RankState& self, int keyval) {
  switch (keyval) {
    case MPI_TAG_UB: return INT_MAX;
    case MPI_IO: return MPI_ANY_SOURCE;
    case MPI_HOST: return MPI_PROC_NULL;
    case MPI_WTIME_IS_GLOBAL: return self.shared.one_host ? 1 : 0;
    case MPI_APPNUM: return 0;
    case MPI_LASTUSEDCODE: return self.error_codes.last();
    case MPI_UNIVERSE_SIZE: return self.world->size();
    default: return std::nullopt;
  }
}

int give(std::optional<void*> value, void* attribute_val, int* flag) {
  void*& result = required(static_cast<void**>(attribute_val), "attribute_val");
  required(flag, "flag") = value ? 1 : 0;
  if (value) result = *value;
  return MPI_SUCCESS;
}

}  // namespace

void copy_attributes(Call& call, MPI_Comm original, MPI_Comm* duplicate) {
  Attributes<MPI_Comm>(call).copy_all(original, duplicate, comm_free);
}

void copy_attributes(Call& call, MPI_Datatype original, MPI_Datatype* duplicate) {
  Attributes<MPI_Datatype>(call).copy_all(original, duplicate, type_free);
}

void delete_attributes(Call& call, MPI_Comm comm) { Attributes<MPI_Comm>(call).remove_all(comm); }

void delete_attributes(Call& call, MPI_Datatype datatype) {
  Attributes<MPI_Datatype>(call).remove_all(datatype);
}

void delete_attributes(Call& call, MPI_Win win) { Attributes<MPI_Win>(call).remove_all(win); }

int comm_create_keyval(Call& call, MPI_Comm_copy_attr_function* comm_copy_attr_fn,
                       MPI_Comm_delete_attr_function* comm_delete_attr_fn, int* comm_keyval,
                       void* extra_state) {
  int& result = required(comm_keyval, "comm_keyval");
  result =
      Attributes<MPI_Comm>(call).create_key(comm_copy_attr_fn, comm_delete_attr_fn, extra_state);
  return MPI_SUCCESS;
}

int comm_free_keyval(Call& call, int* comm_keyval) {
  Attributes<MPI_Comm>(call).free_key(required(comm_keyval, "comm_keyval"));
  return MPI_SUCCESS;
}

int comm_set_attr(Call& call, MPI_Comm comm, int comm_keyval, void* attribute_val) {
  Attributes<MPI_Comm>(call).set(checked(call, comm), comm_keyval, attribute_val);
  return MPI_SUCCESS;
}

/// Every communicator has the predefined attributes. This gives their values, and the stub puts
/// those in the rank's own memory and gives the program their addresses.
int comm_get_attr(Call& call, MPI_Comm comm, int comm_keyval, void* attribute_val, int* flag) {
  checked(call, comm);
  if (const std::optional value = predefined_value(call.self(), comm_keyval)) {
    return give(reinterpret_cast<void*>(std::intptr_t{*value}), attribute_val, flag);
  }
  return give(Attributes<MPI_Comm>(call).get(comm, comm_keyval), attribute_val, flag);
}

int comm_delete_attr(Call& call, MPI_Comm comm, int comm_keyval) {
  Attributes<MPI_Comm>(call).remove(checked(call, comm), comm_keyval);
  return MPI_SUCCESS;
}

int type_create_keyval(Call& call, MPI_Type_copy_attr_function* type_copy_attr_fn,
                       MPI_Type_delete_attr_function* type_delete_attr_fn, int* type_keyval,
                       void* extra_state) {
  int& result = required(type_keyval, "type_keyval");
  result = Attributes<MPI_Datatype>(call).create_key(type_copy_attr_fn, type_delete_attr_fn,
                                                     extra_state);
  return MPI_SUCCESS;
}

int type_free_keyval(Call& call, int* type_keyval) {
  Attributes<MPI_Datatype>(call).free_key(required(type_keyval, "type_keyval"));
  return MPI_SUCCESS;
}

int type_set_attr(Call& call, MPI_Datatype datatype, int type_keyval, void* attribute_val) {
  Attributes<MPI_Datatype>(call).set(checked(call, datatype), type_keyval, attribute_val);
  return MPI_SUCCESS;
}

int type_get_attr(Call& call, MPI_Datatype datatype, int type_keyval, void* attribute_val,
                  int* flag) {
  return give(Attributes<MPI_Datatype>(call).get(checked(call, datatype), type_keyval),
              attribute_val, flag);
}

int type_delete_attr(Call& call, MPI_Datatype datatype, int type_keyval) {
  Attributes<MPI_Datatype>(call).remove(checked(call, datatype), type_keyval);
  return MPI_SUCCESS;
}

int win_create_keyval(Call& call, MPI_Win_copy_attr_function* win_copy_attr_fn,
                      MPI_Win_delete_attr_function* win_delete_attr_fn, int* win_keyval,
                      void* extra_state) {
  int& result = required(win_keyval, "win_keyval");
  result = Attributes<MPI_Win>(call).create_key(win_copy_attr_fn, win_delete_attr_fn, extra_state);
  return MPI_SUCCESS;
}

int win_free_keyval(Call& call, int* win_keyval) {
  Attributes<MPI_Win>(call).free_key(required(win_keyval, "win_keyval"));
  return MPI_SUCCESS;
}

int win_set_attr(Call& call, MPI_Win win, int win_keyval, void* attribute_val) {
  Attributes<MPI_Win>(call).set(checked(call, win), win_keyval, attribute_val);
  return MPI_SUCCESS;
}

int win_get_attr(Call& call, MPI_Win win, int win_keyval, void* attribute_val, int* flag) {
  const std::optional value = predefined_attribute(call, win, win_keyval);
  return give(value ? value : Attributes<MPI_Win>(call).get(win, win_keyval), attribute_val, flag);
}

int win_delete_attr(Call& call, MPI_Win win, int win_keyval) {
  Attributes<MPI_Win>(call).remove(checked(call, win), win_keyval);
  return MPI_SUCCESS;
}

}  // namespace vmpi::api
