# Frozen, like main.cpp: when this no longer builds or runs, the library is what must change.
cmake_minimum_required(VERSION 3.25)
project(WrittenForRelease01 LANGUAGES CXX)

find_package(Kerf 0.1 REQUIRED)
add_executable(program main.cpp)
target_link_libraries(program PRIVATE Kerf::format)
