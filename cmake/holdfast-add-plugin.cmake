# holdfast_add_plugin(<target> [MODULE | SHARED | STATIC] <source>...)
#
# Builds a plugin for holdfast::plugin_loader: a library that links holdfast::holdfast, exports little but its
# descriptor, can be unloaded, and finds the libraries that it depends on in its own folder. Other plugins can link a
# SHARED one, and use what it marks as exported. A STATIC one is for plugin_loader::load_builtin in whatever links it.
function(holdfast_add_plugin target)
  set(sources ${ARGN})
  set(type MODULE)
  if(ARGC GREATER 1 AND ARGV1 MATCHES "^(MODULE|SHARED|STATIC)$")
    list(POP_FRONT sources type)
  endif()
  add_library(${target} ${type} ${sources})
  target_link_libraries(${target} PRIVATE holdfast::holdfast)
  set_target_properties(${target} PROPERTIES
                        C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

  if(type STREQUAL "STATIC")
    # Nothing refers to a plugin's code, so the linker would take none of it from the archive.
    set(archive "$<TARGET_FILE:${target}>")
    if(MSVC)
      target_link_options(${target} INTERFACE "/WHOLEARCHIVE:${archive}")
    elseif(APPLE)
      target_link_options(${target} INTERFACE "LINKER:-force_load,${archive}")
    else()
      # Not LINKER:, which for Clang becomes -Xlinker. Zig does not take these options that way.
      target_link_options(${target} INTERFACE "SHELL:-Wl,--whole-archive \"${archive}\" -Wl,--no-whole-archive")
    endif()
    set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
    return()
  endif()

  if(APPLE)
    set(own_folder "@loader_path")
  elseif(UNIX)
    set(own_folder "$ORIGIN")
    # GCC makes the standard library's inline statics "unique" symbols, and glibc never unloads their library.
    # Link-time optimisation generates code again, so the linker gets the flag too.
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-gnu-unique>)
    target_link_options(${target} PRIVATE $<$<LINK_LANG_AND_ID:CXX,GNU>:-fno-gnu-unique>)
    # A static library's functions are not hidden, so another plugin's of the same name could be called in their place.
    # They stay exported, because the modules of an embedded interpreter need them.
    holdfast_detail_linker_takes(takes_option -Bsymbolic-functions)
    if(takes_option)
      target_link_options(${target} PRIVATE LINKER:-Bsymbolic-functions)
    endif()
  else()
    return()
  endif()
  set_property(TARGET ${target} APPEND PROPERTY BUILD_RPATH "${own_folder}")
  set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH "${own_folder}")
endfunction()

function(holdfast_detail_linker_takes result option)
  include(CheckLinkerFlag)
  string(MAKE_C_IDENTIFIER "HOLDFAST_LINKER_TAKES${option}" cached)
  set(CMAKE_REQUIRED_QUIET ON)
  check_linker_flag(CXX LINKER:${option} ${cached})
  set(${result} ${${cached}} PARENT_SCOPE)
endfunction()

# On ELF, libc++ takes two types for one only if they have the same type information, and a program exports none. So
# without these options its catch of holdfast::error would miss one that a plugin threw.
function(holdfast_detail_export_error_type)
  if(NOT UNIX OR APPLE OR NOT CMAKE_CXX_COMPILER_LOADED OR NOT CMAKE_CXX_COMPILER_ID MATCHES "Clang")
    return()
  endif()
  set(option --export-dynamic-symbol=_ZTIN8holdfast5errorE,--export-dynamic-symbol=_ZTSN8holdfast5errorE)
  holdfast_detail_linker_takes(takes_option ${option})
  if(NOT takes_option)
    return()
  endif()
  string(REPLACE "," "$<COMMA>" option ${option})
  set(option "$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:LINKER:${option}>")
  # Whoever uses an installed holdfast may have another linker, and runs this function again.
  get_target_property(target holdfast::holdfast ALIASED_TARGET)
  if(target)
    set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_OPTIONS "$<BUILD_INTERFACE:${option}>")
  else()
    set_property(TARGET holdfast::holdfast APPEND PROPERTY INTERFACE_LINK_OPTIONS "${option}")
  endif()
endfunction()

if(TARGET holdfast::holdfast)
  holdfast_detail_export_error_type()
endif()
