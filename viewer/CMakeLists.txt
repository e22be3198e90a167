include(imgui.cmake)

set(font_folders fonts share/fonts/truetype/dejavu share/fonts/dejavu share/fonts/TTF)
find_file(KERF_TEXT_FONT DejaVuSans.ttf PATH_SUFFIXES ${font_folders} REQUIRED)
find_file(KERF_CODE_FONT NAMES SourceCodePro-Medium.ttf DejaVuSansMono.ttf PATH_SUFFIXES ${font_folders} REQUIRED)

kerf_library(kerf_view_core SOURCES core/*.cpp core/timeline/*.cpp
             PUBLIC kerf_analyzer kerf_diff Threads::Threads)

kerf_library(kerf_view_ui SOURCES widgets/*.cpp pages/*.cpp pages/*/*.cpp app/*.cpp PUBLIC kerf_view_core kerf_imgui)
kerf_embed(kerf_view_ui text_font ${KERF_TEXT_FONT})
kerf_embed(kerf_view_ui code_font ${KERF_CODE_FONT})

if(EMSCRIPTEN)
  set_source_files_properties(app/png.cpp PROPERTIES HEADER_FILE_ONLY ON)
  add_executable(kerf-view web/main.cpp)
  target_link_libraries(kerf-view PRIVATE kerf_view_ui)
  target_link_options(kerf-view PRIVATE -sMODULARIZE -sEXPORT_NAME=createViewer -sENVIRONMENT=worker -sINVOKE_RUN=0
                      -sEXPORTED_RUNTIME_METHODS=FS,GL,callMain,ccall -sFORCE_FILESYSTEM -sMIN_WEBGL_VERSION=2
                      -sMAX_WEBGL_VERSION=2 -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=4GB -sSTACK_SIZE=8MB -sDYNAMIC_EXECUTION=0)
  kerf_sources(page_sources web/*.js web/*.html)
  add_custom_command(OUTPUT ${PROJECT_BINARY_DIR}/viewer.html DEPENDS kerf-view ${page_sources} VERBATIM
                     COMMAND node ${CMAKE_CURRENT_SOURCE_DIR}/web/assemble.js kerf-view.js kerf-view.wasm
                             ${PROJECT_BINARY_DIR}/viewer.html)
  add_custom_target(kerf_page DEPENDS ${PROJECT_BINARY_DIR}/viewer.html)
  return()
endif()

find_package(PNG REQUIRED)
target_link_libraries(kerf_view_ui PRIVATE PNG::PNG)
kerf_library(kerf_view_window SOURCES window/*.cpp PUBLIC kerf_view_ui PRIVATE glfw)
target_compile_definitions(kerf_view_window PRIVATE GL_SILENCE_DEPRECATION)
kerf_tool(kerf-view window/main.cpp kerf_view_window)
