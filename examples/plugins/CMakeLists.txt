holdfast_add_plugin(example_greeter_1 greeter_plugin.cpp)
holdfast_add_plugin(example_greeter_2 greeter_plugin.cpp)
target_compile_definitions(example_greeter_1 PRIVATE GREETING="Hello")
target_compile_definitions(example_greeter_2 PRIVATE "GREETING=\"Good morning\"")
target_link_libraries(example_greeter_1 PRIVATE holdfast_development)
target_link_libraries(example_greeter_2 PRIVATE holdfast_development)

holdfast_add_example(hot_reload hot_reload.cpp ARGS $<TARGET_FILE:example_greeter_1> $<TARGET_FILE:example_greeter_2>
                     ${CMAKE_CURRENT_BINARY_DIR}/deployed${CMAKE_SHARED_MODULE_SUFFIX})
add_dependencies(example_hot_reload example_greeter_1 example_greeter_2)

holdfast_add_example(watched_folder watched_folder.cpp
                     ARGS $<TARGET_FILE:example_greeter_1> $<TARGET_FILE:example_greeter_2>
                          ${CMAKE_CURRENT_BINARY_DIR}/watched/greeter${CMAKE_SHARED_MODULE_SUFFIX})
add_dependencies(example_watched_folder example_greeter_1 example_greeter_2)

# The same source, linked into its host.
holdfast_add_plugin(example_greeter_builtin STATIC greeter_plugin.cpp)
target_compile_definitions(example_greeter_builtin PRIVATE GREETING="Welcome")
target_link_libraries(example_greeter_builtin PRIVATE holdfast_development)
holdfast_add_example(both_ways both_ways.cpp ARGS $<TARGET_FILE:example_greeter_1>)
target_link_libraries(example_both_ways PRIVATE example_greeter_builtin)
add_dependencies(example_both_ways example_greeter_1)

# This library has never heard of holdfast.
add_library(example_layer_library MODULE layer_library.cpp)
target_compile_features(example_layer_library PRIVATE cxx_std_20)
holdfast_add_example(creators_per_thread creators_per_thread.cpp ARGS $<TARGET_FILE:example_layer_library>)
add_dependencies(example_creators_per_thread example_layer_library)

if(NOT CMAKE_CROSSCOMPILING)
  find_path(HOLDFAST_LADSPA_HEADER ladspa.h)
  find_path(HOLDFAST_LADSPA_FOLDER amp.so PATHS /usr/lib /usr/lib64 /usr/local/lib PATH_SUFFIXES ladspa)
  find_program(HOLDFAST_LISTPLUGINS listplugins)
endif()
if(HOLDFAST_LADSPA_HEADER AND HOLDFAST_LADSPA_FOLDER AND HOLDFAST_LISTPLUGINS)
  holdfast_add_example(audio_effects audio_effects.cpp ARGS ${HOLDFAST_LADSPA_FOLDER} ${CMAKE_CURRENT_BINARY_DIR}/copies)
  # The header alone, because its folder may be that of another compiler's C library.
  configure_file(${HOLDFAST_LADSPA_HEADER}/ladspa.h ladspa/ladspa.h COPYONLY)
  target_include_directories(example_audio_effects SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/ladspa)
  add_test(NAME example.audio_effects.FindsWhatListpluginsDoes
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/compare_with_listplugins.sh ${HOLDFAST_LISTPLUGINS}
                   $<TARGET_FILE:example_audio_effects> ${HOLDFAST_LADSPA_FOLDER} ${CMAKE_CURRENT_BINARY_DIR}/copies)
  set_tests_properties(example.audio_effects.FindsWhatListpluginsDoes PROPERTIES TIMEOUT 120)
elseif(HOLDFAST_REQUIRE_ALL)
  message(SEND_ERROR "HOLDFAST_REQUIRE_ALL is on, but the LADSPA SDK is not installed")
else()
  holdfast_add_skipped_test(example.audio_effects "the LADSPA SDK is not installed for this machine")
endif()
