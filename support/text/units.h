// Numbers for people: three significant digits and a unit.
#pragma once

#include <cstdint>
#include <string>

namespace kerf {

// What stands in a table for a value that is not known.
constexpr const char* kAbsentText = "-";

std::string format_duration(double ns);            // "812 ns", "1.25 µs", "45.0 ms", "3.20 s"
std::string format_bytes(double bytes);            // "64 B", "1.50 KiB", "64.0 MiB"
std::string format_bandwidth(double bytes_per_s);  // "25.3 GB/s"
std::string format_count(uint64_t count);          // "108,851"
std::string format_percent(double fraction);       // 0.125 gives "12.5%"
std::string format_number(double value);           // "0.00123", "3.14", "31.4", "16,777,216"

// "1 copy", "4,096 copies".
std::string format_counted(uint64_t count, const char* one, const char* many);

}  // namespace kerf
