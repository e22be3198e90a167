// The tools as users run them, on the files of synthetic/.
#pragma once

#include <string>
#include <vector>

#include "tests/support/json.h"
#include "tests/support/paths.h"
#include "tests/support/run.h"

namespace kerf::test {

inline std::string input(std::string_view name) { return source_path("tests/cases/synthetic/" + std::string(name)); }

struct Result {
  int status;
  Json json;
};

inline Result run_for_json(const char* name, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {tool(name), "--format", "json"});
  const Outcome outcome = run(arguments);
  return {outcome.status, Json::parse(outcome.out)};
}

inline Result analyzed(std::vector<std::string> arguments) {
  const Result result = run_for_json("kerf-analyze", std::move(arguments));
  return {result.status, result.json["reports"].at(0)};
}

}  // namespace kerf::test
