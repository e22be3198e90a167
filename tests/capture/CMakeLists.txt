if(NOT TARGET kerf_inject)
  return()
endif()

# The fake is the driver, and CUPTI too: libcupti.so.N is an empty library that depends on it.
set(fake_folder ${PROJECT_BINARY_DIR}/tests/fake)
kerf_sources(fake_sources fake/*.cpp)
add_library(kerf_fake_cuda SHARED ${fake_sources})
target_include_directories(kerf_fake_cuda PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(kerf_fake_cuda PUBLIC Kerf::cuda_headers Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(kerf_fake_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1 CXX_VISIBILITY_PRESET default
                      LIBRARY_OUTPUT_DIRECTORY ${fake_folder})

add_executable(fake-program program.cpp)
target_link_libraries(fake-program PRIVATE kerf_fake_cuda)
set_target_properties(fake-program PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${fake_folder})

add_executable(native-job native_job.cpp)
target_link_libraries(native-job PRIVATE kerf_fake_cuda)
target_compile_options(native-job PRIVATE -g -O1)
set_target_properties(native-job PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${fake_folder})
add_dependencies(fake-program native-job)

file(CONFIGURE OUTPUT empty.cpp CONTENT "")
foreach(major 12 13)
  add_library(kerf_fake_cupti_${major} SHARED ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
  target_link_libraries(kerf_fake_cupti_${major} PRIVATE kerf_fake_cuda)
  target_link_options(kerf_fake_cupti_${major} PRIVATE LINKER:--no-as-needed)
  set_target_properties(kerf_fake_cupti_${major} PROPERTIES OUTPUT_NAME cupti SUFFIX .so.${major}
                        LIBRARY_OUTPUT_DIRECTORY ${fake_folder})
  add_dependencies(fake-program kerf_fake_cupti_${major})
endforeach()

# A test that wants one of these names its folder.
add_library(kerf_fake_nvml SHARED fake/optional/nvml.cpp)
set_target_properties(kerf_fake_nvml PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1)
add_library(kerf_fake_cupti_13_2 SHARED fake/optional/cupti_13_2.cpp)
target_link_libraries(kerf_fake_cupti_13_2 PRIVATE kerf_fake_cuda)
target_link_options(kerf_fake_cupti_13_2 PRIVATE LINKER:--no-as-needed)
set_target_properties(kerf_fake_cupti_13_2 PROPERTIES OUTPUT_NAME cupti_13_2)
set_target_properties(kerf_fake_nvml kerf_fake_cupti_13_2 PROPERTIES CXX_VISIBILITY_PRESET default
                      LIBRARY_OUTPUT_DIRECTORY ${fake_folder}/optional)
add_dependencies(fake-program kerf_fake_nvml kerf_fake_cupti_13_2)

# Drives the shipped launcher and library.
kerf_library(kerf_capture_harness SOURCES harness/*.cpp PUBLIC kerf_test_support kerf_cupti)
# CUPTI's host API needs no GPU, so some tests use the real library.
find_library(KERF_REAL_CUPTI cupti REQUIRED NO_DEFAULT_PATH
             PATHS ${CUDAToolkit_LIBRARY_DIR} ${KERF_CUPTI_INCLUDE}/../lib64 ${KERF_CUPTI_INCLUDE}/../lib)
set_source_files_properties(harness/real_cupti.cpp PROPERTIES COMPILE_DEFINITIONS KERF_REAL_CUPTI="${KERF_REAL_CUPTI}")
add_dependencies(kerf_capture_harness kerf-capture fake-program)
kerf_test(capture_test SOURCES *_test.cpp LIBRARIES kerf_capture_harness kerf_launcher kerf_tracing kerf_analysis)

add_subdirectory(counters)
