file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(REMOVE_ITEM sources reader_module.cpp own_id_support.cpp)
holdfast_add_test(registry ${sources})

if(UNIX)
  add_library(registry_reader_module MODULE reader_module.cpp)
  target_link_libraries(registry_reader_module PRIVATE holdfast_development)
  set_target_properties(registry_reader_module PROPERTIES CXX_VISIBILITY_PRESET hidden)
  add_dependencies(test_registry registry_reader_module)
  target_compile_definitions(test_registry PRIVATE "REGISTRY_READER_MODULE=\"$<TARGET_FILE:registry_reader_module>\"")
endif()

file(GLOB further_tests CONFIGURE_DEPENDS *.cmake)
foreach(file IN LISTS further_tests)
  include(${file})
endforeach()

# GCC 16 guesses the wrong class for a virtual call on a test's codec, and then warns about the bounds of its own guess.
target_compile_options(test_registry PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-devirtualize-speculatively>)
