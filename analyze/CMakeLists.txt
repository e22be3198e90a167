find_package(re2 CONFIG REQUIRED)

include(sections/embed.cmake)

# It needs no shared library, so the capture launcher may link it.
kerf_library(kerf_summary SOURCES summary/*.cpp PUBLIC kerf_format)

kerf_library(kerf_analysis
             SOURCES *.cpp load/*.cpp pattern/*.cpp join/*.cpp consistency/*.cpp stacks/*.cpp export/*.cpp
                     labels/*.cpp ranks/*.cpp flops/*.cpp
                     steps/*.cpp model/*.cpp what_if/*.cpp timeline/*.cpp kernel/*.cpp kernel/*/*.cpp
                     rules/*.cpp rules/*/*.cpp render/*/*.cpp
             PUBLIC kerf_summary kerf_document kerf_sections kerf_convert PRIVATE re2::re2)
target_include_directories(kerf_analysis SYSTEM PRIVATE ${KERF_TOML_INCLUDE})
kerf_embed(kerf_analysis kernel_patterns labels/kernels.toml)

# What the diff does not use.
kerf_library(kerf_analyzer SOURCES batch/*.cpp check/*.cpp render/*.cpp tables/*.cpp tool/*.cpp PUBLIC kerf_analysis)
target_include_directories(kerf_analyzer SYSTEM PRIVATE ${KERF_TOML_INCLUDE})
kerf_tool(kerf-analyze tool/main.cpp kerf_analyzer)
