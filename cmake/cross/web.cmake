# Emscripten, from the environment that ./dev web puts on PATH.
execute_process(COMMAND em-config EMSCRIPTEN_ROOT OUTPUT_VARIABLE emscripten OUTPUT_STRIP_TRAILING_WHITESPACE
                COMMAND_ERROR_IS_FATAL ANY)
include(${emscripten}/cmake/Modules/Platform/Emscripten.cmake)
set(CMAKE_C_FLAGS_INIT -fwasm-exceptions)
set(CMAKE_CXX_FLAGS_INIT -fwasm-exceptions)
# Otherwise CMake would find the flag -pthread, with which a page runs only from a server that is set up for it.
set(CMAKE_HAVE_LIBC_PTHREAD ON CACHE INTERNAL "")
