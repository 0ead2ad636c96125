// Which calls a pool accepts, and what a compiler says about the others.
#pragma once

#include <holdfast/detail/locks/keys/key_list.hpp>
#include <holdfast/detail/platform/config.hpp>

namespace holdfast::inline v0_3::detail {

// The first reason to refuse a call with these arguments. A Table judges each key in its `fault_of`.
template <class Table, class... Keys>
constexpr call_fault key_fault() noexcept {
  call_fault fault = sizeof...(Keys) > 0 ? call_fault::none : call_fault::no_key;
  ((fault = fault != call_fault::none ? fault : Table::template fault_of<key_in<Keys>>), ...);
  return fault;
}

template <class Table, class Wait, bool AllShared, class... Keys>
constexpr call_fault pool_fault() noexcept {
  if (key_fault<Table, Keys...>() != call_fault::none) return key_fault<Table, Keys...>();
  if (!Table::template offers<Wait>) return call_fault::no_such_form;
  const bool has_shared = (AllShared || ... || key_argument<Keys>::has_shared);
  return has_shared && !Table::template offers_shared<Wait> ? call_fault::no_shared_form : call_fault::none;
}

// For a call whose first argument is a time or a stop token.
template <class Table, class Wait, bool AllShared, class Limit = void, class... Keys>
constexpr call_fault timed_fault() noexcept {
  return pool_fault<Table, Wait, AllShared, Keys...>();
}

template <class Table, class... Keys>
concept keys_of = key_fault<Table, Keys...>() == call_fault::none;

// A plain key, with no `shared` or `each` around it.
template <class Table, class Key>
concept one_key_of = keys_of<Table, Key> && !key_argument<Key>::is_range && !key_argument<Key>::has_shared;

template <class Table, class Wait, bool AllShared, class... Keys>
concept pool_call = pool_fault<Table, Wait, AllShared, Keys...>() == call_fault::none;

}  // namespace holdfast::inline v0_3::detail

// Declares the overloads of the member `name` that refuse a call, one for each cause, since the advice must be a
// literal. The last argument is one of the three functions above, for a pack that is named Keys. Result is what a
// valid call gives, because Clang would report a declaration that cannot be initialised before it gives the advice.
#define HOLDFAST_DETAIL_REFUSE_CALLS(Result, name, ...)                                                             \
  HOLDFAST_DETAIL_REFUSE_CALL(Result, name, no_key, "the call has no key: name at least one, after any time-out",   \
                              __VA_ARGS__);                                                                         \
  HOLDFAST_DETAIL_REFUSE_CALL(                                                                                      \
      Result, name, text_or_address,                                                                                \
      "a char* key could mean its text or its address: pass std::string_view(p) or static_cast<const void*>(p)",    \
      __VA_ARGS__);                                                                                                 \
  HOLDFAST_DETAIL_REFUSE_CALL(Result, name, no_hash,                                                                \
                              "a key of a striped_mutex needs a std::hash: pass the object's address or an id, or " \
                              "wrap a range of keys in holdfast::each",                                             \
                              __VA_ARGS__);                                                                         \
  HOLDFAST_DETAIL_REFUSE_CALL(                                                                                      \
      Result, name, no_conversion,                                                                                  \
      "an argument does not convert to the pool's Key: pass a Key, or wrap a range of keys in holdfast::each",      \
      __VA_ARGS__);                                                                                                 \
  HOLDFAST_DETAIL_REFUSE_CALL(                                                                                      \
      Result, name, dangling_view,                                                                                  \
      "a view of a temporary string would dangle in the guard: make the pool's Key a std::string", __VA_ARGS__);    \
  HOLDFAST_DETAIL_REFUSE_CALL(                                                                                      \
      Result, name, no_such_form,                                                                                   \
      "the pool's mutex type has no such try or timed form: use holdfast::mutex, or call lock", __VA_ARGS__);       \
  HOLDFAST_DETAIL_REFUSE_CALL(Result, name, no_shared_form,                                                         \
                              "the pool's mutex type has no such shared form: use holdfast::striped_shared_mutex",  \
                              __VA_ARGS__)

#define HOLDFAST_DETAIL_REFUSE_CALL(Result, name, cause, advice, ...) \
  template <class... Keys>                                            \
    requires(detail::__VA_ARGS__() == detail::call_fault::cause)      \
  Result name(Keys&&...) const HOLDFAST_DETAIL_REFUSED(advice)
