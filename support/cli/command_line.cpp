#include "support/cli/command_line.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cmath>
#include <csignal>
#include <type_traits>

#include "support/cli/terminal.h"
#include "support/error.h"
#include "support/version.h"

namespace kerf {
namespace {

template <class T>
struct Plain {
  using Type = T;
};
template <class T>
struct Plain<std::optional<T>> {
  using Type = T;
};

// People write the unit that an option is in anyway.
std::string without_unit(const std::string& text, const std::string& placeholder) {
  const std::string_view unit = placeholder == "SECONDS"   ? "s"
                                : placeholder == "MS"      ? "ms"
                                : placeholder == "PERCENT" ? "%"
                                                           : "";
  const size_t digits = text.size() - std::min(unit.size(), text.size());
  return digits > 0 && text.ends_with(unit) && text[digits - 1] <= '9' ? text.substr(0, digits) : text;
}

template <class T>
T parse_value(const std::string& names, const std::string& text) {
  if constexpr (std::is_same_v<T, std::string>) {
    if (text == "-" && names.ends_with("--output")) {
      throw CLI::ValidationError(names, "'-' does not stand for standard output here: name a file, or leave it out");
    }
    return text;
  } else {
    std::istringstream in(text);
    in.imbue(std::locale::classic());
    T value{};
    if (!(in >> value) || !in.eof() || value < 0 || !std::isfinite(static_cast<double>(value))) {
      throw CLI::ValidationError(
          names, "'" + text + "' is not " + (std::is_integral_v<T> ? "a whole number" : "a number") + " of 0 or more");
    }
    return value;
  }
}

}  // namespace

struct CommandLine::Parser {
  Parser(const std::string& tool, const std::string& description) : app(description, tool) {}

  // CLI11 would read "[a,b]" as two values where it fills a container, so each word is taken as it was parsed.
  CLI::Option* words(const std::string& names, const std::string& placeholder, std::vector<std::string>& target,
                     const std::string& help) {
    const auto take = [&target](const CLI::results_t& results) {
      target = results;
      return true;
    };
    return app.add_option(names, take, help)->type_name(placeholder)->take_all();
  }

  // How many of `arguments` are the tool's own, given that the rest is a command.
  size_t own_arguments(const std::vector<std::string>& arguments) const {
    size_t i = 0;
    while (i < arguments.size() && arguments[i].size() > 1 && arguments[i][0] == '-' && arguments[i] != "--") {
      const CLI::Option* option = app.get_option_no_throw(arguments[i]);
      i += option != nullptr && option->get_items_expected_min() > 0 ? 2 : 1;
    }
    return std::min(i, arguments.size());
  }

  CLI::App app;
  std::vector<std::string>* command = nullptr;
};

CommandLine::CommandLine(const std::string& tool, const std::string& description, const std::string& examples)
    : parser_(std::make_unique<Parser>(tool, description)) {
  CLI::App& app = parser_->app;
  app.set_version_flag("--version", tool + " " + version(), "Print the version and exit");
  app.footer("Examples:\n" + examples);
  app.allow_windows_style_options(false);
  app.get_formatter()->enable_footer_formatting(false);
  app.get_formatter()->column_width(34);
}

CommandLine::~CommandLine() = default;

void CommandLine::group(const std::string& heading) { parser_->app.option_defaults()->group(heading); }

template <class T>
void CommandLine::option(const std::string& names, const std::string& placeholder, T& target, const std::string& help) {
  const auto take = [&target, names, placeholder](const CLI::results_t& results) {
    target = parse_value<typename Plain<T>::Type>(names, without_unit(results.front(), placeholder));
    return true;
  };
  parser_->app.add_option(names, take, help)->type_name(placeholder);
}

using Text = const std::string&;
template void CommandLine::option(Text, Text, std::string&, Text);
template void CommandLine::option(Text, Text, int64_t&, Text);
template void CommandLine::option(Text, Text, double&, Text);
template void CommandLine::option(Text, Text, std::optional<std::string>&, Text);
template void CommandLine::option(Text, Text, std::optional<int64_t>&, Text);
template void CommandLine::option(Text, Text, std::optional<double>&, Text);

void CommandLine::flag(const std::string& names, bool& target, const std::string& help) {
  parser_->app.add_flag_callback(names, [&target] { target = true; }, help);
}

void CommandLine::choice(const std::string& names, std::string& target, const std::vector<std::string>& choices,
                         const std::string& help) {
  const std::string listed = CLI::detail::join(choices, "|");
  const auto take = [&target, names, choices, listed](const CLI::results_t& results) {
    if (std::ranges::find(choices, results.front()) == choices.end()) {
      throw CLI::ValidationError(names, "'" + results.front() + "' is not one of " + listed);
    }
    target = results.front();
    return true;
  };
  parser_->app.add_option(names, take, help)->type_name(listed);
}

void CommandLine::repeated(const std::string& names, const std::string& placeholder, std::vector<std::string>& target,
                           const std::string& help) {
  parser_->words(names, placeholder, target, help);
}

void CommandLine::list(const std::string& names, const std::string& placeholder, std::vector<std::string>& target,
                       const std::string& help) {
  parser_->words(names, placeholder, target, help)->expected(1, -1)->allow_extra_args();
}

void CommandLine::positionals(const std::string& placeholder, std::vector<std::string>& target,
                              const std::string& help) {
  parser_->words(placeholder, "", target, help)->expected(1, -1)->allow_extra_args();
}

void CommandLine::command(std::vector<std::string>& target, const std::string& help) {
  parser_->command = &target;
  parser_->app.usage("Usage: " + parser_->app.get_name() + " [OPTIONS] [--] PROGRAM [ARGS...]\n" + help);
}

bool CommandLine::parse(int argc, char** argv) {
  CLI::App& app = parser_->app;
  argv = app.ensure_utf8(argv);
  std::vector<std::string> arguments(argv + std::min(argc, 1), argv + argc);
  if (parser_->command != nullptr) {
    const auto own_end = arguments.begin() + static_cast<ptrdiff_t>(parser_->own_arguments(arguments));
    parser_->command->assign(own_end + (own_end != arguments.end() && *own_end == "--" ? 1 : 0), arguments.end());
    arguments.erase(own_end, arguments.end());
  }
  std::ranges::reverse(arguments);
  try {
    app.parse(arguments);
  } catch (const CLI::CallForVersion& answer) {
    write_stdout(std::string(answer.what()) + "\n");
    return false;
  } catch (const CLI::CallForHelp&) {
    write_stdout(app.help());
    return false;
  } catch (const CLI::ParseError& error) {
    std::string cause = error.what();
    if (cause.starts_with(app.get_name() + ": ")) cause.erase(0, app.get_name().size() + 2);
    throw Error(cause + ". See " + app.get_name() + " --help");
  }
  return true;
}

bool CommandLine::given(const std::string& name) const { return parser_->app.count(name) > 0; }

int run_tool(const char* tool, const std::function<int()>& body, int failure_status) {
#ifdef SIGXFSZ
  // A write past `ulimit -f` then fails like any other. Unlike ignoring the signal, a handler does not pass to
  // children.
  if (std::signal(SIGXFSZ, [](int) {}) == SIG_IGN) std::signal(SIGXFSZ, SIG_IGN);
#endif
  try {
    prepare_terminal();
    return body();
  } catch (const std::bad_alloc&) {
    print_message(tool, "out of memory");
  } catch (const std::exception& error) {
    print_message(tool, error.what());
  }
  return failure_status;
}

}  // namespace kerf
