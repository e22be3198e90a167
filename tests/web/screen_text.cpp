// Prints each text that the desktop viewer shows, as JSON, for the browser's to be checked against. It takes the
// viewer's options, at 1280x800.
#include "support/cli/command_line.h"
#include "support/cli/terminal.h"
#include "support/table/table_formats.h"
#include "viewer/app/offscreen.h"

int main(int argc, char** argv) {
  using namespace kerf;
  return run_tool("kerf-view-text", [&] {
    view::StartOptions options;
    CommandLine line("kerf-view-text", "", "");
    view::add_start_options(line, options, [] {});
    line.parse(argc, argv);
    view::Offscreen screen(options, {}, 1);
    screen.keep_transcript();
    screen.settle();
    std::vector<std::string> texts;
    for (const view::ShownText& shown : screen.transcript()) texts.push_back(shown.text);
    std::string text;
    JsonWriter json(text);
    write_values(json, texts);
    write_stdout(text);
    return kExitSuccess;
  });
}
