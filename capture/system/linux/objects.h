#pragma once

#include <link.h>

namespace kerf::capture::system {

// Calls `visit` with the dl_phdr_info of the program and of each library, under a lock of the loader's.
template <class Visit>
void for_each_object(Visit visit) {
  dl_iterate_phdr(
      [](dl_phdr_info* object, size_t, void* data) {
        (*static_cast<Visit*>(data))(*object);
        return 0;
      },
      &visit);
}

}  // namespace kerf::capture::system
