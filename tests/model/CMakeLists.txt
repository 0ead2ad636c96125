find_path(HOLDFAST_RELACY_INCLUDE relacy/relacy.hpp)
if(NOT HOLDFAST_RELACY_INCLUDE)
  message(FATAL_ERROR "The models need Relacy. On Debian and Ubuntu: apt install relacy-dev")
endif()

# Relacy replaces operator new, so the models are programs of their own.
add_library(model_runner OBJECT atomic.cpp runner.cpp world.cpp)
target_link_libraries(model_runner PUBLIC holdfast_development)
target_include_directories(model_runner SYSTEM PUBLIC ${HOLDFAST_RELACY_INCLUDE})
target_include_directories(model_runner PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
# Its threads are fibers, which switch stacks in a way that the fortified longjmp refuses.
target_compile_options(model_runner PUBLIC -U_FORTIFY_SOURCE PRIVATE -O1)
# Relacy knows a destroyed atomic by a store in its destructor, which GCC would remove.
target_compile_options(model_runner PUBLIC $<$<CXX_COMPILER_ID:GNU>:-fno-lifetime-dse>)

foreach(name mutex pools async cell registry listeners plugins)
  add_executable(model_${name} ${name}_model.cpp)
  target_link_libraries(model_${name} PRIVATE model_runner)
  add_test(NAME model.${name} COMMAND model_${name})
  set_tests_properties(model.${name} PROPERTIES TIMEOUT 900)
  # tests/mutation.py rebuilds a model for each fault and runs little of it.
  if(HOLDFAST_QUICK_MODEL_BUILDS)
    target_precompile_headers(model_${name} PRIVATE model.hpp)
    target_compile_options(model_${name} PRIVATE -O0)
  else()
    target_compile_options(model_${name} PRIVATE -O1)
  endif()
endforeach()
target_sources(model_pools PRIVATE keyed_model.cpp striped_model.cpp)
