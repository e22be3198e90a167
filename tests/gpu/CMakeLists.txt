# The hardware suite. It needs only Python, nvcc and four files from the build, so it also runs from a copy.
find_package(Python3 COMPONENTS Interpreter QUIET)
if(NOT TARGET kerf_inject OR NOT Python3_FOUND)
  add_test(NAME gpu_suite COMMAND ${CMAKE_COMMAND} -E echo "skipped: no CUDA toolkit or no Python")
  set_tests_properties(gpu_suite PROPERTIES SKIP_REGULAR_EXPRESSION "skipped")
  return()
endif()

add_executable(kerf-dump dump.cpp)
target_link_libraries(kerf-dump PRIVATE kerf_format)
set_target_properties(kerf-dump PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
kerf_standalone(kerf-dump)

add_test(NAME gpu_suite COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/run.py --build ${PROJECT_BINARY_DIR})
set_tests_properties(gpu_suite PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 1800 RUN_SERIAL ON)
