#include "diff/run/load.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <set>
#include <thread>

#include "format/convert/open.h"
#include "support/text/formatted.h"
#include "support/text/utf8.h"

namespace kerf {
namespace {

namespace fs = std::filesystem;

// More would multiply the memory that loading takes.
constexpr size_t kMostThreads = 4;

// None when the run turns out to hold more than `most_events`, which is foreseen from the share read so far.
std::optional<Report> load_in_full(const RunInput& input, size_t most_events) {
  ReportBuilder builder;
  try {
    for (size_t i = 0; i < input.files.size(); ++i) {
      open_into(to_path(input.files[i]), builder, [&](double share_of_file) {
        const size_t events = builder.report().event_count();
        const double share = (static_cast<double>(i) + share_of_file) / static_cast<double>(input.files.size());
        return events <= most_events / 4 || static_cast<double>(events) <= share * static_cast<double>(most_events);
      });
    }
  } catch (const Cancelled&) {
    return std::nullopt;
  }
  if (builder.report().event_count() > most_events) return std::nullopt;
  return builder.finish();
}

RunDigest stream(const RunInput& input, StreamingUnion busy) {
  StreamingDigester digester(std::move(busy));
  ReportBuilder builder([&digester](const Report& batch) { digester.add(batch); });
  for (const std::string& file : input.files) open_into(to_path(file), builder);
  return digester.finish(input.label, builder.finish());
}

RunDigest load_run(const RunInput& input, const LoadOptions& options) {
  const bool can_read_again = std::ranges::all_of(input.files, [](const std::string& file) {
    std::error_code unreadable;
    return fs::is_regular_file(to_path(file), unreadable);
  });
  if (options.detail != Detail::kernels) {
    const bool may_stream = options.detail == Detail::automatic && options.filter.empty() && can_read_again;
    if (std::optional<Report> report = load_in_full(input, may_stream ? options.most_events_in_full : SIZE_MAX)) {
      return digest_run(input.label, apply_filter(std::move(*report), options.filter));
    }
  }
  if (!can_read_again) return stream(input, StreamingUnion());
  try {
    return stream(input, options.bounded_busy);
  } catch (const Cancelled&) {  // as when several large processes that ran side by side follow one another
    return stream(input, StreamingUnion());
  }
}

}  // namespace

std::vector<RunInput> find_runs(const std::vector<std::string>& paths, bool merge) {
  std::vector<RunInput> inputs;
  std::set<fs::path> seen;
  for (const std::string& path : paths) {
    std::error_code unreadable;  // opening the file then says why
    const bool folder = fs::is_directory(to_path(path), unreadable);
    if (folder && merge) inputs.push_back({path});
    for (const fs::path& file : folder ? openable_files(to_path(path)) : std::vector{to_path(path)}) {
      const fs::path place = fs::canonical(file, unreadable);
      if (!unreadable && !seen.insert(place).second) {
        throw Error(
            formatted("{} is given twice for one side, which would pass for two runs that agree exactly. "
                      "Name each run once",
                      from_path(file)));
      }
      if (!folder || !merge) inputs.push_back({from_path(file)});
      inputs.back().files.push_back(from_path(file));
    }
  }
  return inputs;
}

std::vector<RunDigest> load_runs(const std::vector<RunInput>& inputs, const LoadOptions& options) {
  if (options.detail == Detail::kernels && !options.filter.empty()) {
    throw Error("filters need the whole report in memory, which --detail kernels avoids. Leave out one of the two");
  }
  validate(options.filter);
  std::vector<RunDigest> digests(inputs.size());
  std::vector<std::exception_ptr> errors(inputs.size());
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t i = next++; i < inputs.size(); i = next++) {
      try {
        digests[i] = load_run(inputs[i], options);
      } catch (...) {
        errors[i] = std::current_exception();
        next = inputs.size();
      }
    }
  };
  std::vector<std::thread> others;
  const size_t threads = std::min({inputs.size(), kMostThreads, size_t{std::thread::hardware_concurrency()}});
  for (size_t i = 1; i < threads; ++i) others.emplace_back(work);
  work();
  for (std::thread& other : others) other.join();
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
  return digests;
}

}  // namespace kerf
