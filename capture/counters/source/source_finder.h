// Ties counts for instructions to their SASS and source lines. One thread may keep cubins while another annotates.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "capture/counter_request.h"
#include "capture/counters/source/code_counts.h"
#include "capture/counters/source/listing.h"
#include "capture/cupti/cupti.h"
#include "format/model/builder.h"

namespace kerf::capture {

struct AnnotatedCode {
  CodeCounts counts;
  std::map<CodeCounts::Function, Listing> listings;  // with every instruction that has counts
  std::map<std::string, std::string> texts;          // by path
  std::string note;                                  // what is missing, and the remedy
};

class SourceFinder {
 public:
  SourceFinder(const Cupti& cupti, const CounterRequest& request) : cupti_(cupti), request_(request) {}

  // As its module is loaded. It goes to the scratch folder, since a framework's cubins come to hundreds of megabytes.
  void keep(std::span<const char> cubin) const;

  AnnotatedCode annotate(CodeCounts counts);

 private:
  std::string path_of(uint32_t cubin) const;
  const Listing& disassemble(const CodeCounts::Function& function);
  void look_up_lines(const CodeCounts::Function& function, Listing& listing) const;

  const Cupti& cupti_;
  const CounterRequest& request_;
  std::map<CodeCounts::Function, Listing> disassembled_;
};

// Fills in the instructions of `profile`, whose kernel has this symbol.
void add_instructions(const AnnotatedCode& code, const std::string& symbol, ReportBuilder& builder,
                      KernelProfile& profile);

}  // namespace kerf::capture
