#include "format/convert/open.h"

#include <algorithm>
#include <cctype>

#include "format/container/chunk_header.h"
#include "format/convert/chrome/import.h"
#include "format/convert/csv/import.h"
#include "format/convert/nsys/import.h"
#include "support/text/escape.h"
#include "support/text/formatted.h"
#include "support/text/utf8.h"

namespace kerf {
namespace {

// The first that recognises a file reads it.
const convert::Importer* const kImporters[] = {
    &convert::kNsysImporter,
    &convert::kChromeImporter,
    &convert::kCsvImporter,
};

constexpr std::string_view kZstdMagic = "\x28\xb5\x2f\xfd";
constexpr std::string_view kExtensions[] = {".kerf", ".json", ".sqlite", ".sqlite3", ".csv"};

// These formats are their makers' own, and are not parsed.
void refuse_closed_format(const std::filesystem::path& path) {
  const std::string extension = extension_of(path);
  const auto named = [&path](const char* other) {
    return shell_word(from_path(std::filesystem::path(path).replace_extension(other)));
  };
  const std::string file = shell_word(from_path(path));
  if (extension == ".ncu-rep" || extension == ".nsight-cuprof-report") {
    throw Error(formatted(
        "it is in Nsight Compute's own format, which Kerf does not read. Whoever has that tool can export it: "
        "ncu --import {} --csv --page raw > {}",
        file, named(".csv")));
  }
  if (extension == ".pftrace" || extension == ".perfetto-trace") throw convert::Unsupported("a Perfetto trace");
  if (from_path(path).ends_with(".xplane.pb")) throw convert::Unsupported("a JAX or TensorFlow profile");
  if (extension == ".nsys-rep" || extension == ".qdrep") {
    throw Error(
        formatted("it is in Nsight Systems' own format, which Kerf does not read. Whoever has that tool can export it: "
                  "nsys export --type sqlite --output {} {}",
                  named(".sqlite"), file));
  }
}

void refuse_archive(std::string_view head) {
  constexpr size_t kTarMagicOffset = 257;
  if (looks_like_report(head)) throw Error("it is a Kerf report that was packed once more. Unpack it first");
  constexpr std::string_view kMagics[] = {"PK\3\4", "\x1f\x8b", "\xfd\x37zXZ", "BZh9", "7z\xbc\xaf", kZstdMagic};
  if (std::ranges::any_of(kMagics, [head](std::string_view magic) { return head.starts_with(magic); }) ||
      head.substr(std::min(kTarMagicOffset, head.size())).starts_with("ustar")) {
    throw Error(
        "it is an archive or a workbook, or is packed with something other than one gzip. Unpack it first, or "
        "save it as CSV");
  }
}

// A report whose first bytes are gone shows itself only at its next chunk.
bool read_report_further_on(const std::filesystem::path& path, ReportBuilder& builder, const Progress& progress) {
  const size_t recordings = builder.report().recordings.size();
  try {
    InputFile file(path);
    read_into(file, builder, progress);
    return true;
  } catch (const Cancelled&) {
    throw;
  } catch (const Error&) {
    if (builder.report().recordings.size() > recordings) throw;
    return false;
  }
}

void open_file(const std::filesystem::path& path, ReportBuilder& builder, const Progress& progress) {
  InputFile file(path);
  const std::string_view start = file.head(kMaxHeaderBytes);
  if (start.empty() || looks_like_report(start)) return read_into(file, builder, progress);
  refuse_closed_format(path);

  convert::Source source(path, file, progress);
  try {
    for (const convert::Importer* importer : kImporters) {
      if (importer->recognises(source.head())) return importer->import(source, builder);
    }
    throw convert::NotRecognised();
  } catch (const convert::NotRecognised&) {
    // An archive can hold whole chunks too, and only a report that lacks its first header starts as zstd does.
    if (!source.head().starts_with(kZstdMagic)) refuse_archive(source.head());
    if (file.size() && read_report_further_on(path, builder, progress)) return;
    refuse_archive(source.head());
    throw;
  }
}

}  // namespace

std::string extension_of(const std::filesystem::path& path) {
  std::string extension = from_path(path.extension());
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return extension;
}

bool stands_for_input(const std::filesystem::directory_entry& entry) {
  const std::filesystem::path& path = entry.path();
  const std::string extension = extension_of(extension_of(path) == ".gz" ? path.stem() : path);
  if (std::ranges::count(kExtensions, extension) == 0 || from_path(path.filename()).starts_with('.')) return false;
  std::error_code unknown;
  return !entry.is_directory(unknown) && !entry.is_other(unknown);
}

std::vector<std::filesystem::path> openable_files(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> files;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    if (stands_for_input(entry)) files.push_back(entry.path());
  }
  if (error) throw Error(from_path(folder) + ": " + error.message());
  if (files.empty())
    throw Error(from_path(folder) + ": it holds no .kerf, .json, .sqlite or .csv file; name the files");
  std::ranges::sort(files);
  return files;
}

void open_into(const std::filesystem::path& path, ReportBuilder& builder, const Progress& progress) try {
  open_file(path, builder, progress);
} catch (const convert::AlreadyRead&) {
  builder.add(
      {Severity::warning, "repeated-file", "a file holds a recording that was read already, and was left out", 1});
} catch (const std::bad_alloc&) {
  throw Error(from_path(path) + ": out of memory while reading it. Open it on a machine with more, or capture less");
} catch (const Error&) {
  rethrow_naming(path);
}

Report open_report(const std::filesystem::path& path, const Progress& progress) {
  ReportBuilder builder;
  open_into(path, builder, progress);
  return builder.finish();
}

}  // namespace kerf
