# The same user's project for Meson, which finds holdfast in subprojects/.
project('consumer', 'cpp', default_options: ['cpp_std=c++20', 'warning_level=3', 'werror=true'])

subproject('holdfast')
executable('program', 'program.cpp', dependencies: dependency('holdfast', version: '>=0.2'), install: true)
shared_module('plugin', 'plugin.cpp', dependencies: dependency('holdfast-plugin'), name_prefix: '')
