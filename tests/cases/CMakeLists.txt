find_package(ZLIB REQUIRED)
kerf_test(cases_tests SOURCES *.cpp ../format/convert/files.cpp LIBRARIES kerf_convert ZLIB::ZLIB NEEDS kerf_tools)
