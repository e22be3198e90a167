# ./dev web-test runs the tests here.
add_executable(kerf-view-text EXCLUDE_FROM_ALL screen_text.cpp)
target_link_libraries(kerf-view-text PRIVATE kerf_view_ui)
set_target_properties(kerf-view-text PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
