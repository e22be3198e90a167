// One file in the viewer: loaded off the UI thread, and loaded again as it grows.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "analyze/load/filter.h"
#include "viewer/core/contents.h"

namespace kerf::view {

// A folder holds the ranks of one job. Those that can be read are shown, with a word on the rest.
ScopedReport load_path(const std::filesystem::path& path, const Filter& filter, const Progress& progress);

// Its methods are for the UI thread.
class OpenFile {
 public:
  struct Activity {
    bool analysing = false;  // else reading
    double share = 0;
  };

  OpenFile(std::filesystem::path path, Filter filter);
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile();

  // Takes over what the loader has finished, and looks at a file that may still grow. Returns whether anything changed.
  bool poll(double now_s);
  void reload();
  // Stops the loading soon; what was there stays.
  void cancel();

  const std::filesystem::path& path() const { return path_; }
  const std::string& name() const { return name_; }
  // Null until the first reading ends. An earlier one stays while the file is read again, and if that fails.
  const std::shared_ptr<const Contents>& contents() const { return contents_; }
  const std::string& error() const { return error_; }
  std::optional<Activity> activity() const;
  // Whether poll() wants calling now and then although nothing is loading: the file has no end yet, or is unusable.
  bool watching() const;
  // Whether it has grown since it was opened, and still has no end.
  bool growing() const { return grown_ && watching(); }

 private:
  struct Load;
  struct Stamp {
    uintmax_t bytes = 0;
    std::filesystem::file_time_type modified;
    bool operator==(const Stamp&) const = default;
  };

  std::optional<Stamp> current_stamp() const;
  bool advance();

  std::filesystem::path path_;
  std::string name_;
  Filter filter_;
  std::shared_ptr<const Contents> contents_;
  std::string error_;
  std::unique_ptr<Load> load_;
  std::optional<Stamp> stamp_;  // when the last loading began; none for a pipe or a missing file
  std::optional<double> load_began_s_;
  double next_look_s_ = 0;
  bool cancelled_ = false;
  bool grown_ = false;
};

}  // namespace kerf::view
