kerf_library(kerf_diff SOURCES *.cpp */*.cpp PUBLIC kerf_analysis PRIVATE Threads::Threads)
kerf_tool(kerf-diff tool/main.cpp kerf_diff)
