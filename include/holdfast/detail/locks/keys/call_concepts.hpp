// Which calls a pool accepts, each with the sentence that a compiler prints when it does not.
#pragma once

#include <holdfast/detail/common/because.hpp>
#include <holdfast/detail/locks/keys/key_list.hpp>

namespace holdfast::inline v0_3::detail {

// clang-format off
template <class Table, class... Keys>
concept keys_of =
    because(sizeof...(Keys) > 0, "name at least one key") &&
    because(!(Table::template is_ambiguous<key_in<Keys>> || ...),
            "a char* key could mean its text or its address: pass std::string_view(p) or static_cast<const void*>(p)") &&
    because((Table::template is_key<key_in<Keys>> && ...),
            "a key of a striped_mutex needs a std::hash, and a key of a keyed_mutex must convert to a Key that owns its value; wrap a range of keys in holdfast::each");

template <class Table, class Wait, bool AllShared, class... Keys>
concept pool_call =
    keys_of<Table, Keys...> &&
    because(Table::template offers<Wait>, "the pool's mutex type has no try or timed form") &&
    because(!(AllShared || ... || key_argument<Keys>::has_shared) || Table::template offers_shared<Wait>,
            "the pool's mutex type has no such shared form: use holdfast::striped_shared_mutex");
// clang-format on

}  // namespace holdfast::inline v0_3::detail
