kerf_library(kerf_support SOURCES *.cpp text/*.cpp PUBLIC fmt::fmt-header-only)
# Only text/formatted.cpp compiles fmt's implementation; everyone else sees its small base header.
get_target_property(fmt_include fmt::fmt-header-only INTERFACE_INCLUDE_DIRECTORIES)
set_target_properties(kerf_support PROPERTIES INTERFACE_LINK_LIBRARIES "")
target_link_libraries(kerf_support PUBLIC Threads::Threads)
target_include_directories(kerf_support SYSTEM INTERFACE $<BUILD_INTERFACE:${fmt_include}>)
target_compile_options(kerf_support INTERFACE $<$<CXX_COMPILER_ID:MSVC>:/utf-8>)
# The capture launcher and its library each hold a copy of these, and are to stay small. Nothing is formatted by locale.
set_source_files_properties(text/formatted.cpp PROPERTIES COMPILE_DEFINITIONS FMT_USE_LOCALE=0)
set_source_files_properties(text/formatted.cpp text/units.cpp output_file.cpp PROPERTIES COMPILE_OPTIONS
                            $<$<AND:$<CONFIG:Release>,$<NOT:$<CXX_COMPILER_ID:MSVC>>>:-Os>)
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS KERF_VERSION="${PROJECT_VERSION}")

kerf_library(kerf_cli SOURCES cli/*.cpp PUBLIC kerf_support PRIVATE CLI11::CLI11)
kerf_library(kerf_document SOURCES document/*.cpp table/*.cpp PUBLIC kerf_cli)
kerf_embed(kerf_document page_css document/page.css)
