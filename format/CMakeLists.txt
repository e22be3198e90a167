set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
add_custom_command(
  OUTPUT ${generated}/kerf.capnp.h ${generated}/kerf.capnp.c++ DEPENDS kerf.capnp VERBATIM
  COMMAND ${KERF_CAPNP} compile -I ${KERF_CAPNP_INCLUDE} --src-prefix=${CMAKE_CURRENT_SOURCE_DIR}
          -o${KERF_CAPNPC_CXX}:${generated} ${CMAKE_CURRENT_SOURCE_DIR}/kerf.capnp)
add_custom_target(kerf_schema DEPENDS ${generated}/kerf.capnp.h)
add_dependencies(kerf_generated kerf_schema)

kerf_library(kerf_format SOURCES *.cpp model/*.cpp container/*.cpp codec/*.cpp
             PUBLIC kerf_support PRIVATE Kerf::capnp Kerf::zstd)
target_sources(kerf_format PRIVATE ${generated}/kerf.capnp.c++)
target_include_directories(kerf_format SYSTEM PRIVATE ${generated})
add_dependencies(kerf_format kerf_schema)
# For the capture launcher and its library, which are to stay small. What runs for each event is elsewhere.
set_source_files_properties(model/builder.cpp reader.cpp PROPERTIES COMPILE_OPTIONS
                            $<$<AND:$<CONFIG:Release>,$<NOT:$<CXX_COMPILER_ID:MSVC>>>:-Os>)

add_subdirectory(convert)
