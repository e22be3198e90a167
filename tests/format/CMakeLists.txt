kerf_test(format_tests SOURCES *.cpp LIBRARIES kerf_document kerf_format)
target_compile_definitions(format_tests PRIVATE KERF_CAPNP="${KERF_CAPNP}")
add_subdirectory(convert)
