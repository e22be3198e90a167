# The libraries that every part needs. A folder with needs of its own finds them itself.

# As other packages ask for it. Otherwise their answer is cached, and a second configuration rebuilds everything.
set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(fmt 11 CONFIG REQUIRED)

# Static archives come first, so that the capture binaries need nothing of a GPU box but glibc.
find_program(KERF_CAPNP capnp REQUIRED)
find_program(KERF_CAPNPC_CXX capnpc-c++ REQUIRED)
find_path(KERF_CAPNP_INCLUDE capnp/message.h REQUIRED)
find_library(KERF_CAPNP_LIBRARY NAMES libcapnp.a capnp REQUIRED)
find_library(KERF_KJ_LIBRARY NAMES libkj.a kj REQUIRED)
add_library(Kerf::capnp INTERFACE IMPORTED)
target_include_directories(Kerf::capnp INTERFACE ${KERF_CAPNP_INCLUDE})
target_link_libraries(Kerf::capnp INTERFACE ${KERF_CAPNP_LIBRARY} ${KERF_KJ_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS})

find_path(KERF_ZSTD_INCLUDE zstd.h REQUIRED)
find_library(KERF_ZSTD_LIBRARY NAMES libzstd.a zstd_static zstd REQUIRED)
add_library(Kerf::zstd INTERFACE IMPORTED)
target_include_directories(Kerf::zstd INTERFACE ${KERF_ZSTD_INCLUDE})
target_link_libraries(Kerf::zstd INTERFACE ${KERF_ZSTD_LIBRARY} Threads::Threads)

# Local capture needs CUPTI's headers to build, and opens the library itself at run time.
set(KERF_HAVE_CUPTI OFF)
if(KERF_WITH_CUDA AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
  find_package(CUDAToolkit QUIET)
  if(CUDAToolkit_FOUND)
    find_path(KERF_CUPTI_INCLUDE cupti.h NO_DEFAULT_PATH
              PATHS ${CUDAToolkit_INCLUDE_DIRS} ${CUDAToolkit_BIN_DIR}/../extras/CUPTI/include)
  endif()
  if(CUDAToolkit_FOUND AND KERF_CUPTI_INCLUDE)
    set(KERF_HAVE_CUPTI ON)
    add_library(Kerf::cuda_headers INTERFACE IMPORTED)
    target_include_directories(Kerf::cuda_headers INTERFACE ${KERF_CUPTI_INCLUDE} ${CUDAToolkit_INCLUDE_DIRS})
  endif()
endif()
if(NOT KERF_HAVE_CUPTI)
  message(NOTICE "No CUDA toolkit with CUPTI: building everything but local capture")
endif()
