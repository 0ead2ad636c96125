# MSVC does not show the advice of a refusing overload.
function(expect_refusal case advice)
  holdfast_add_compile_fail_test(registry.cpp ${case} "${advice}" MSVC "deleted function")
endfunction()

expect_refusal(MUTABLE_CREATOR_IN_FACTORY "not callable as const: wrap it in holdfast::serialized")
expect_refusal(RAW_POINTER_IN_FACTORY "does not own an object ... return a std::unique_ptr")
expect_refusal(MUTABLE_CREATOR_IN_ADD "callable as const: wrap a mutable one in holdfast::serialized")
expect_refusal(MUTABLE_CREATOR_IN_TRANSACTION "callable as const: wrap a mutable one in holdfast::serialized")
expect_refusal(CREATOR_OF_A_RAW_POINTER "must ... return a std::unique_ptr")
expect_refusal(VERSION_AS_AN_ARGUMENT "arguments after the id must match ... Write a version as")
expect_refusal(RELEASED_INSTANCE "could outlive its library: keep the instance")
expect_refusal(INSTANCE_RESET_TO_A_POINTER "has no maker: assign holdfast::adopt")
expect_refusal(INSTANCE_OF_A_POINTER "has no maker: write holdfast::adopt")
holdfast_add_compile_fail_test(registry.cpp DISCARDED_REGISTRATION "the entry is removed at once: keep the registration")
holdfast_add_compile_fail_test(registry.cpp DISCARDED_SUBSCRIPTION
  "the listener is unsubscribed at once: keep the subscription")
holdfast_add_compile_fail_test(registry.cpp WORK_ON_A_COPY "would be lost: take T& or auto&")
