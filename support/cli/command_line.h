// The tools' view of CLI11, which takes ten seconds to compile and so is included by command_line.cpp alone.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace kerf {

// Exit statuses of the offline tools.
constexpr int kExitSuccess = 0;
constexpr int kExitGateFailed = 1;
constexpr int kExitUnusable = 2;

class CommandLine {
 public:
  // Adds --help, which ends with `examples`, and --version.
  CommandLine(const std::string& tool, const std::string& description, const std::string& examples);
  ~CommandLine();

  // Options declared from here on are listed under this heading.
  void group(const std::string& heading);

  // `names` is like "-o,--output", and `placeholder` like "FILE". T is std::string, int64_t or double, or an optional
  // of one. Numbers must be finite and not negative. The target keeps its value when the option is not given.
  template <class T>
  void option(const std::string& names, const std::string& placeholder, T& target, const std::string& help);
  void flag(const std::string& names, bool& target, const std::string& help);
  void choice(const std::string& names, std::string& target, const std::vector<std::string>& choices,
              const std::string& help);
  // One value each time that it is given.
  void repeated(const std::string& names, const std::string& placeholder, std::vector<std::string>& target,
                const std::string& help);
  // All values up to the next option.
  void list(const std::string& names, const std::string& placeholder, std::vector<std::string>& target,
            const std::string& help);
  void positionals(const std::string& placeholder, std::vector<std::string>& target, const std::string& help);
  // A program and its arguments, untouched: everything from the first word that is no option, or after "--".
  void command(std::vector<std::string>& target, const std::string& help);

  // False once --help or --version has been answered. Throws Error for wrong usage.
  bool parse(int argc, char** argv);
  bool given(const std::string& name) const;

 private:
  struct Parser;
  std::unique_ptr<Parser> parser_;
};

// Runs a tool's main: prints what it throws as "TOOL: message", and then returns `failure_status`.
int run_tool(const char* tool, const std::function<int()>& body, int failure_status = kExitUnusable);

}  // namespace kerf
