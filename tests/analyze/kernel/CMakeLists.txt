kerf_test(kernel_tests SOURCES *.cpp LIBRARIES kerf_analyzer)
if(KERF_HAVE_CUPTI)
  target_link_libraries(kernel_tests PRIVATE Kerf::cuda_headers)
endif()
