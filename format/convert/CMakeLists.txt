find_package(simdjson CONFIG REQUIRED)
find_path(KERF_SQLITE_INCLUDE sqlite3.h REQUIRED)
find_library(KERF_SQLITE_LIBRARY sqlite3 REQUIRED)

kerf_library(kerf_convert SOURCES *.cpp */*.cpp PUBLIC kerf_format
             PRIVATE simdjson::simdjson ${KERF_SQLITE_LIBRARY})
target_include_directories(kerf_convert SYSTEM PRIVATE ${KERF_SQLITE_INCLUDE})
kerf_embed(kerf_convert sqlite_schema sqlite/schema.sql)

find_package(zlib-ng CONFIG QUIET)
if(TARGET zlib-ng::zlib)
  target_link_libraries(kerf_convert PRIVATE zlib-ng::zlib)
  target_compile_definitions(kerf_convert PRIVATE KERF_ZLIB_NG)
else()
  find_package(ZLIB REQUIRED)
  target_link_libraries(kerf_convert PRIVATE ZLIB::ZLIB)
endif()

kerf_tool(kerf-convert tool/main.cpp kerf_analysis)
