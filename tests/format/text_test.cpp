#include <gtest/gtest.h>

#include <random>

#include "format/model/kernel_name.h"
#include "support/text/escape.h"
#include "support/text/json_writer.h"
#include "support/text/units.h"
#include "support/text/utf8.h"
#include "tests/support/json.h"
#include "tests/support/run.h"

namespace kerf {
namespace {

std::string random_bytes(std::mt19937& random) {
  std::string bytes(random() % 24, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

TEST(Units, KeepThreeDigitsAcrossUnitBoundaries) {
  EXPECT_EQ(format_duration(812), "812 ns");
  EXPECT_EQ(format_duration(999.7), "1.00 µs");
  EXPECT_EQ(format_duration(-45e6), "-45.0 ms");
  EXPECT_EQ(format_duration(99'960), "100 µs");
  EXPECT_EQ(format_bytes(64 << 20), "64.0 MiB");
  EXPECT_EQ(format_bandwidth(25.3e9), "25.3 GB/s");
  EXPECT_EQ(format_count(108'851), "108,851");
  EXPECT_EQ(format_count(999), "999");
  EXPECT_EQ(format_number(16'777'216), "16,777,216");
  EXPECT_EQ(format_number(31.44), "31.4");
  EXPECT_EQ(format_number(0.001234), "0.00123");
}

TEST(Escape, TerminalsGetNoControlCharacters) {
  EXPECT_EQ(printable("a\x1b[2J\n\xff\xc2\x9b測"), "a\\x1b[2J\\x0a\uFFFD\\x9b測");
}

TEST(Escape, MarkupStaysText) {
  EXPECT_EQ(html_text("<b a=\"'\">&"), "&lt;b a=&quot;&#39;&quot;&gt;&amp;");
  EXPECT_EQ(markdown_text("a_b|_c<d>[e](f)"), "a_b\\|\\_c&lt;d&gt;\\[e\\](f)");
}

TEST(Escape, CsvCellsAreNoFormulas) {
  EXPECT_EQ(csv_text("=1+1"), "'=1+1");
  EXPECT_EQ(csv_text(" @SUM(a,\"b\")"), "\"' @SUM(a,\"\"b\"\")\"");
  EXPECT_EQ(csv_text("triad"), "triad");
}

TEST(Escape, AShellReadsBackAnyWord) {
  std::mt19937 random(1);
  std::vector<std::string> words{"printf", "%s/", "", "$HOME", "a b", "it's", "*", "~", "--x=1"};
  for (int i = 0; i < 200; ++i) std::erase(words.emplace_back(random_bytes(random)), '\0');
  std::string expected;
  for (size_t i = 2; i < words.size(); ++i) expected += words[i] + "/";
  EXPECT_EQ(test::run({"sh", "-c", shell_command(words)}, {"LC_ALL=C"}).out, expected);
}

TEST(JsonWriter, AnyBytesGiveValidJson) {
  std::mt19937 random(2);
  for (int i = 0; i < 2000; ++i) {
    const std::string bytes = random_bytes(random);
    std::string text;
    JsonWriter json(text);
    json.object([&] {
      json.field("text", bytes);
      json.field("absent", std::optional<int>());
      json.key("list").array([&] { json.value(1.0 / (i % 2)); });
    });
    const auto parsed = test::Json::parse(text);
    ASSERT_EQ(parsed["text"].text(), valid_utf8(bytes));
    ASSERT_TRUE(parsed["absent"].is_null());
    ASSERT_EQ(parsed["list"].at(0).is_null(), i % 2 == 0);
  }
}

TEST(Utf8, ElidingKeepsBothEndsWithinTheWidth) {
  EXPECT_EQ(elide("abcdefghijklmnop", 10), "abcdef…nop");
  EXPECT_EQ(elide("short", 10), "short");
  for (size_t width = 0; width < 14; ++width) EXPECT_LE(display_width(elide("測定測定測定a", width)), width);
}

TEST(KernelName, DropsTheReturnTypeAndParameters) {
  EXPECT_EQ(short_name(demangle("_Z12scale_matrixPKfPf")), "scale_matrix");
  EXPECT_EQ(short_name("void ns::f<float, (int)4>(float*, void (*)(int))"), "ns::f<float, (int)4>");
  EXPECT_EQ(short_name("(anonymous namespace)::f(int)"), "(anonymous namespace)::f");
  EXPECT_EQ(short_name("std::enable_if<!(a > b), void>::type g::h<1, 2>(P)"), "g::h<1, 2>");
  EXPECT_EQ(short_name("void k<f()::{lambda(int)#1}>(int)"), "k<f()::{lambda(int)#1}>");
  EXPECT_EQ(short_name("triton_poi_fused_0"), "triton_poi_fused_0");
  EXPECT_EQ(short_name("not a signature (really)"), "not a signature (really)");
}

}  // namespace
}  // namespace kerf
