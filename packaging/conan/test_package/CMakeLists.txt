cmake_minimum_required(VERSION 3.20)
project(test_package LANGUAGES CXX)

find_package(holdfast REQUIRED)

add_executable(program program.cpp)
target_link_libraries(program PRIVATE holdfast::holdfast)
holdfast_add_plugin(plugin plugin.cpp)
