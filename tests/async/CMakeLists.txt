holdfast_add_test(async request_test.cpp withdrawal_test.cpp extend_test.cpp failure_test.cpp property_test.cpp)
# In a unity build, GCC takes the frame of a coroutine that holds a lambda for a type in a header.
target_compile_options(test_async PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)

foreach(library asio boost_asio)
  if(TARGET holdfast_${library})
    holdfast_add_test(${library} asio_test.cpp)
    target_link_libraries(test_${library} PRIVATE holdfast_${library})
    target_compile_definitions(test_${library} PRIVATE $<$<STREQUAL:${library},boost_asio>:WITH_BOOST_ASIO>)
  else()
    holdfast_test_lacks(${library}.all "this build has no ${library}; Debian has libasio-dev and libboost1.81-dev")
  endif()
endforeach()

if(HOLDFAST_TEST_BUILDS)
  find_program(HOLDFAST_CLANG_TIDY NAMES clang-tidy-19)
  if(HOLDFAST_CLANG_TIDY)
    add_test(NAME async.TidyFlagsABlockingGuardAcrossCoAwait COMMAND ${CMAKE_COMMAND} -DTIDY=${HOLDFAST_CLANG_TIDY}
             -DSOURCE=${PROJECT_SOURCE_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/check_tidy_setting.cmake)
  else()
    holdfast_test_lacks(async.TidyFlagsABlockingGuardAcrossCoAwait "clang-tidy-19 was not found")
  endif()
endif()
