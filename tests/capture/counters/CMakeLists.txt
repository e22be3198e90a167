kerf_test(counters_test SOURCES *.cpp LIBRARIES kerf_tracing kerf_sections kerf_capture_harness)
