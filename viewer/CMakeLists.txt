find_package(glfw3 CONFIG REQUIRED)
find_package(OpenGL REQUIRED)
find_package(PNG REQUIRED)


# Found as plain files: their packages' CMake files differ, and ImGui's asks for SDL and Vulkan, which go unused.
foreach(name imgui implot)
  find_path(KERF_${name}_INCLUDE ${name}.h PATH_SUFFIXES ${name} REQUIRED)
  find_library(KERF_${name}_LIBRARY ${name} REQUIRED)
  add_library(Kerf::${name} INTERFACE IMPORTED GLOBAL)
  target_include_directories(Kerf::${name} INTERFACE ${KERF_${name}_INCLUDE})
  target_link_libraries(Kerf::${name} INTERFACE ${KERF_${name}_LIBRARY})
endforeach()
target_compile_definitions(Kerf::imgui INTERFACE IMGUI_DEFINE_MATH_OPERATORS)

set(font_folders fonts share/fonts/truetype/dejavu share/fonts/dejavu share/fonts/TTF)
find_file(KERF_TEXT_FONT DejaVuSans.ttf PATH_SUFFIXES ${font_folders} REQUIRED)
find_file(KERF_CODE_FONT NAMES SourceCodePro-Medium.ttf DejaVuSansMono.ttf PATH_SUFFIXES ${font_folders} REQUIRED)

kerf_library(kerf_view_core SOURCES core/*.cpp core/timeline/*.cpp
             PUBLIC kerf_analyzer kerf_diff Threads::Threads)

kerf_library(kerf_view_ui SOURCES widgets/*.cpp pages/*.cpp pages/*/*.cpp app/*.cpp
             PUBLIC kerf_view_core Kerf::implot Kerf::imgui PRIVATE PNG::PNG)
kerf_embed(kerf_view_ui text_font ${KERF_TEXT_FONT})
kerf_embed(kerf_view_ui code_font ${KERF_CODE_FONT})

kerf_library(kerf_view_window SOURCES window/*.cpp PUBLIC kerf_view_ui PRIVATE glfw OpenGL::GL)
target_compile_definitions(kerf_view_window PRIVATE GL_SILENCE_DEPRECATION)
kerf_tool(kerf-view window/main.cpp kerf_view_window)
