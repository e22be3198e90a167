// Where CPython keeps what a stack needs, as byte offsets in 64-bit builds with the GIL. They are fixed within a minor
// version from its first release on.
#pragma once

#include <cstddef>

namespace kerf::capture {

struct PythonLayout {
  int minor;
  struct {
    size_t id;     // pthread_self()
    size_t frame;  // its innermost; in 3.11 and 3.12, the C frame that holds that
    size_t frame_in_c_frame;
  } thread;
  struct {
    size_t caller;
    size_t code;
    size_t instruction;  // an int before 3.11, and a pointer since
    size_t owner;        // since 3.11
  } frame;
  struct {
    size_t first_line;
    size_t version;  // since 3.12: no two code objects share it
    size_t file;
    size_t name;  // the qualified one since 3.11
    size_t lines;
    size_t instructions;  // since 3.11
  } code;
  struct {
    size_t ascii;  // where the characters start
    size_t other;
  } text;
};

constexpr PythonLayout kPythonLayouts[] = {
    {9, {176, 24, 0}, {24, 32, 104, 0}, {40, 0, 104, 112, 120, 0}, {48, 72}},
    {10, {176, 24, 0}, {24, 32, 96, 0}, {40, 0, 104, 112, 120, 0}, {48, 72}},
    {11, {152, 56, 8}, {48, 32, 56, 69}, {72, 0, 112, 128, 136, 184}, {48, 72}},
    {12, {136, 56, 0}, {8, 0, 56, 70}, {68, 92, 112, 128, 136, 192}, {40, 56}},
    {13, {152, 72, 0}, {8, 0, 56, 70}, {68, 92, 112, 128, 136, 200}, {40, 56}},
    {14, {152, 72, 0}, {8, 0, 56, 74}, {68, 92, 112, 128, 136, 208}, {40, 56}},
};

// In every version.
constexpr size_t kTypeOffset = 8;
constexpr size_t kLengthOffset = 16;
constexpr size_t kTextStateOffset = 32;
constexpr size_t kBytesOffset = 32;
constexpr unsigned kGeneratorOwner = 1;
constexpr unsigned kFirstInternalOwner = 3;  // such frames are the interpreter's own, and have no code

}  // namespace kerf::capture
