# holdfast as a Meson subproject. It builds and installs nothing. Meson leaves the language standard to the main
# project, which must ask for C++20 or later.
project('holdfast', 'cpp',
  version: run_command('packaging/meson/read_version.py', 'include/holdfast/version.hpp', check: true).stdout().strip(),
  license: 'MIT',
  meson_version: '>=1.0')

compiler = meson.get_compiler('cpp')
is_windows = host_machine.system() == 'windows'
is_apple = host_machine.system() == 'darwin'
is_elf = not is_windows and not is_apple and host_machine.system() != 'cygwin'

# The options here and below are those of cmake/holdfast-add-plugin.cmake, which gives the reason for each.
link_args = []
if is_elf and compiler.get_id() == 'clang'
  link_args += compiler.get_supported_link_arguments(
    '-Wl,--export-dynamic-symbol=_ZTIN8holdfast5errorE,--export-dynamic-symbol=_ZTSN8holdfast5errorE')
endif

holdfast_dep = declare_dependency(
  include_directories: 'include',
  link_args: link_args,
  dependencies: [dependency('threads'), is_windows ? compiler.find_library('synchronization') : dependency('dl')])
meson.override_dependency('holdfast', holdfast_dep)

# A dependency's options reach a plugin's C sources too, so -fvisibility-inlines-hidden, which C rejects, is left out.
plugin_compile_args = is_windows ? [] : ['-fvisibility=hidden']
plugin_link_args = []
if is_apple
  plugin_link_args += '-Wl,-rpath,@loader_path'
elif is_elf
  plugin_link_args += '-Wl,-rpath,$ORIGIN'
  plugin_link_args += compiler.get_supported_link_arguments('-Wl,-Bsymbolic-functions')
  if compiler.get_id() == 'gcc'
    plugin_compile_args += '-fno-gnu-unique'
    plugin_link_args += '-fno-gnu-unique'
  endif
endif

holdfast_plugin_dep = declare_dependency(
  compile_args: plugin_compile_args,
  link_args: plugin_link_args,
  dependencies: holdfast_dep)
meson.override_dependency('holdfast-plugin', holdfast_plugin_dep)
