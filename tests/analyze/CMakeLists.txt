kerf_test(analyze_tests SOURCES *.cpp LIBRARIES kerf_analyzer kerf_diff NEEDS kerf-analyze kerf-diff)
add_subdirectory(kernel)
