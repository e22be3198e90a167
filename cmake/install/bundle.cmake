# Copies the shared libraries that the tools in FOLDER/bin take from the environment ENV_FOLDER into FOLDER/lib, and
# makes the tools look only there.

cmake_minimum_required(VERSION 4.4)

file(GLOB tools ${FOLDER}/bin/*)
list(FILTER tools EXCLUDE REGEX "/kerf-capture$")
# The system's C library is always there.
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${tools} RESOLVED_DEPENDENCIES_VAR libraries
     PRE_EXCLUDE_REGEXES "^(lib(c|m|dl|rt|pthread)\\.so|ld-linux)" "^/(usr/lib|System)/")

file(MAKE_DIRECTORY ${FOLDER}/lib)
file(REAL_PATH ${ENV_FOLDER} environment)
foreach(library IN LISTS libraries)
  file(REAL_PATH ${library} real)
  cmake_path(IS_PREFIX environment ${real} inside)
  if(NOT inside)
    message(FATAL_ERROR "${library} is not from the build environment, so another machine may lack it")
  endif()
  cmake_path(GET library FILENAME name)
  file(COPY_FILE ${real} ${FOLDER}/lib/${name})
  if(CMAKE_HOST_LINUX)
    # GCC's own libraries come with their debugging information, which is most of their size.
    execute_process(COMMAND strip --strip-unneeded ${FOLDER}/lib/${name} COMMAND_ERROR_IS_FATAL ANY)
  endif()
endforeach()

if(CMAKE_HOST_LINUX)
  foreach(tool IN LISTS tools)
    file(RPATH_SET FILE ${tool} NEW_RPATH "$ORIGIN/../lib")
  endforeach()
endif()
