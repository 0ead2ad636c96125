include(CMakeFindDependencyMacro)
find_dependency(Threads)

include("${CMAKE_CURRENT_LIST_DIR}/holdfast-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/holdfast-add-plugin.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/holdfast-add-simulated-cuda.cmake")
