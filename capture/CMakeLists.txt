# The launcher builds on any POSIX system, for --host. Capturing locally needs Linux and CUPTI's headers.
if(NOT UNIX)
  return()
endif()

# kerf_standalone(TARGET): needs nothing of the machine that it is copied to but glibc.
function(kerf_standalone target)
  if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
    return()
  endif()
  target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc LINKER:--as-needed,--gc-sections,--exclude-libs,ALL
                      $<$<CONFIG:Release>:-s>)
  set_target_properties(${target} PROPERTIES SKIP_BUILD_RPATH ON)
  # Conda's compiler names its own folder, whatever it is told.
  add_custom_command(TARGET ${target} POST_BUILD VERBATIM
                     COMMAND ${CMAKE_COMMAND} -DFILE=$<TARGET_FILE:${target}> -P ${PROJECT_SOURCE_DIR}/cmake/remove_rpath.cmake)
endfunction()

kerf_library(kerf_capture SOURCES *.cpp system/*.cpp PUBLIC kerf_format)
kerf_library(kerf_launcher SOURCES launcher/*.cpp launcher/remote/*.cpp PUBLIC kerf_capture kerf_cli kerf_summary kerf_document
             kerf_sections)
kerf_tool(kerf-capture launcher/tool/main.cpp kerf_launcher)
kerf_standalone(kerf-capture)

if(KERF_HAVE_CUPTI)
  kerf_library(kerf_cupti SOURCES cupti/*.cpp system/linux/*.cpp
               PUBLIC kerf_capture Kerf::cuda_headers Threads::Threads ${CMAKE_DL_LIBS})
  kerf_library(kerf_counter_plan SOURCES counters/plan/*.cpp PUBLIC kerf_cupti)
  kerf_library(kerf_tracing
               SOURCES session/*.cpp trace/*.cpp stacks/*.cpp stacks/*/*.cpp inject/*.cpp counters/*.cpp counters/hardware/*.cpp
                       counters/replay/*.cpp counters/sampling/*.cpp counters/source/*.cpp
               PUBLIC kerf_counter_plan)

  add_library(kerf_inject MODULE inject/main.cpp)
  target_link_libraries(kerf_inject PRIVATE kerf_tracing)
  target_link_options(kerf_inject PRIVATE LINKER:-z,nodelete,-z,now,-z,defs
                      LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/inject/exports.map)
  set_target_properties(kerf_inject PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  kerf_standalone(kerf_inject)

  find_library(KERF_BACKTRACE_LIBRARY NAMES libbacktrace.a backtrace REQUIRED)
  find_path(KERF_BACKTRACE_INCLUDE backtrace.h REQUIRED)
  kerf_library(kerf_local_capture SOURCES launcher/local/*.cpp PUBLIC kerf_launcher kerf_counter_plan ${KERF_BACKTRACE_LIBRARY})
  target_include_directories(kerf_local_capture SYSTEM PRIVATE ${KERF_BACKTRACE_INCLUDE})
  target_link_libraries(kerf-capture PRIVATE kerf_local_capture)
  target_compile_definitions(kerf-capture PRIVATE KERF_LOCAL_CAPTURE)
  add_dependencies(kerf-capture kerf_inject)
endif()

# None of this is on a trace's hot path, and the launcher and the library are to stay small.
kerf_sources(cold_sources counters/*.cpp counters/*/*.cpp launcher/tool/main.cpp session/process.cpp session/report_sink.cpp
             stacks/python/interpreter.cpp stacks/python/line_table.cpp stacks/python/sampler.cpp stacks/operators/*.cpp)
set_source_files_properties(${cold_sources} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-Os>)
foreach(cold kerf_cli kerf_sections kerf_document kerf_launcher kerf_local_capture kerf_capture kerf_cupti)
  if(TARGET ${cold})
    target_compile_options(${cold} PRIVATE $<$<CONFIG:Release>:-Os>)
  endif()
endforeach()
