"""What the reference shows where a public declaration has an internal name."""

# For each concept of `detail`, a sentence. {0}, {1} and so on are its arguments, as the declaration gives them.
REQUIREMENTS = {
    "adapter_for": "`{0}` is callable as const with a `{1}*` and a `foreign_registrar<{2}>&`.",
    "any_id": "`{0}` is holdfast::entry_id or holdfast::id_view.",
    "can_enter": "The back end has an `enter` that takes a `{1}`.",
    "changes_in_place": "`{0}` takes a `{1}&`, and not a copy or a const reference.",
    "cheap_to_copy": "`T` is trivially copyable, and has 64 bytes at most.",
    "copied_whole": "`{0}` can be copied, and is final if it is polymorphic.",
    "creates_from": "`{0}` is callable as const with the arguments and returns a `std::unique_ptr`, as a factory does.",
    "creator_of": "`{0}` is callable with `{2}`, and returns a `std::unique_ptr` to `{1}` or a class derived from it.",
    "guarded_value": "`{0}` names only holdfast::guarded types, const or not.",
    "id_text": "`{0}` converts to `std::string_view`, and is not `std::nullptr_t`.",
    "key_range": "`{0}` can be walked by a range-based `for`.",
    "keyed_by": "`{0}` can be copied, and `{2}` compares two and is callable as const.",
    "keys_of": "There is at least one key, and each is of a type that the pool takes.",
    "lockable_by": "`{0}` is a BasicLockable.",
    "mutable_creator_of": "`{0}` would be a valid creator, but is not callable as const.",
    "of_one_pool": "All the values have the same pool.",
    "one_key_of": "`{1}` is one key of a type that the pool takes, and not a `shared(key)` or an `each(range)`.",
    "pool_call": "There is at least one key, and each is of a type that the pool takes. In a striped pool, the mutex "
                 "type has this kind of call, and its shared form too if a key is shared.",
    "stoppable_token": "`{0}` is `std::stop_token`, or has the members of C++26's `stoppable_token`.",
    "stripe_key": "`{0}` is one key, and not a `shared(key)` or an `each(range)`.",
    "unique_owner": "`{0}` is a `std::unique_ptr` or a holdfast::instance.",
    "update_body": "`{0}` is callable with a `{1}&`, and returns `void` or `bool`.",
    "value_for": "`{0}` converts to `{1}`, derives from it, or is a `std::shared_ptr` or `std::unique_ptr` to such an "
                 "object. A factory's creator is callable as const, or is wrapped in holdfast::serialized.",
}

# Patterns and their replacements, applied in order. front_page.dox explains `unspecified` and `text`.
SPELLINGS = [
    (r" \|\| (\(detail::refuse_\w+<\w+>\(\)\)|detail::refuse_\w+<\w+>\(\))", ""),
    (r"public lock_pool<.*> \{", "public lock_pool<unspecified> {"),
    (r"public registry_contents<T, .*> \{", "public registry_contents<T, unspecified> {"),
    (r" : detail::(record|cell_version) \{", " {"),
    (r"using typename lock_pool<table>::guard;", ""),
    (r"using guard = guard_for<>;(?=[^}]*lock_pool\()", "using guard = pool_guard<unspecified>;"),
    (r"using guard = guard_for<>;", "using guard = async_guard<unspecified>;"),
    (r"enum : std::size_t \{ (.*) \};", r"static constexpr std::size_t \1;"),
    (r"guard_for<Keys\.\.\.>", "guard"),
    (r"request_for<Keys\.\.\.>|extension<sizeof\.\.\.\(Keys\)>|condition<Predicate>", "async_request<unspecified>"),
    (r"typename State::result_type", "unspecified"),
    (r"detail::(shared_key|each_key|entry_iterator)<\w+>|detail::(run_in_place|async_task)", "unspecified"),
    (r"detail::call_site site = [\w:]+\(\)", "unspecified caller = {}"),
    (r"detail::usual_stop_token", "std::stop_token"),
    (r"typename State::template with_stop<Token>", "unspecified"),
    (r"detail::id_part", "text"),
    (r"detail::most_context_mutexes", "16"),
    (r"holdfast::detail::os::cuda_device_pointer", "unspecified"),
    (r"detail::cu::(context|device)_backend", "unspecified"),
    (r"detail::can_enter<Backend, typename Backend::context_type> &&",
     "(requires(status& outcome, const typename Backend::context_type& context) {\n"
     "      { Backend::enter(outcome, context) } -> std::same_as<typename Backend::saved_type>;\n    }) &&"),
]
