foreach(way fetch_content add_subdirectory find_package cpack pkg_config include_path no_exceptions)
  add_test(NAME package.${way} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/way_in.sh ${way} ${PROJECT_VERSION})
  set_tests_properties(package.${way} PROPERTIES TIMEOUT 300)
endforeach()

function(add_dependency_test name available expected)
  add_test(NAME package.${name} COMMAND ${CMAKE_COMMAND} --fresh -DAVAILABLE=${available} ${ARGN}
           -S ${CMAKE_CURRENT_SOURCE_DIR}/dependency -B ${CMAKE_CURRENT_BINARY_DIR}/${name})
  set_tests_properties(package.${name} PROPERTIES PASS_REGULAR_EXPRESSION "${expected}" TIMEOUT 60)
endfunction()

add_dependency_test(absent_test_dependency_is_fetched ON "the widget was fetched")
add_dependency_test(failed_download_names_the_package OFF "apt[ \n]+install[ \n]+libwidget-dev")
add_dependency_test(download_with_a_wrong_hash_is_refused ON "CMake Error.*has[ \n]+the[ \n]+SHA-256" -DWRONG_HASH=ON)
set_tests_properties(package.download_with_a_wrong_hash_is_refused PROPERTIES
                     FAIL_REGULAR_EXPRESSION "the widget was fetched")
