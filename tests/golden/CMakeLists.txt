kerf_test(golden_tests SOURCES *.cpp NEEDS kerf-analyze kerf-diff)
