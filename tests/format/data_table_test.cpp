#include <gmock/gmock.h>

#include <random>

#include "support/table/table_formats.h"
#include "tests/support/json.h"

namespace kerf::test {
namespace {

using testing::HasSubstr;
using testing::Not;

struct Place {
  std::string file;
  uint32_t line = 0;
};
struct Item {
  std::string name;
  std::optional<int64_t> time_ns;
  std::optional<Place> place;
};

DataTable items_table(std::vector<Item> items) {
  DataTable table("Items", "item", "items");
  const auto item = table.set_rows(std::move(items));
  item.add("name", "Name", DataUnit::name, &Item::name).unless_empty();
  item.add("time_ns", "Time", DataUnit::ns, &Item::time_ns);
  const auto place = item.group("place", "Place", &Item::place);
  place.add("line", "Line", DataUnit::integer, &Place::line);
  place.only(DataColumn::nested).add("file", "File", DataUnit::name, &Place::file);
  item.only(DataColumn::flat).add("timed", "Timed", DataUnit::text, [](const Item& i) {
    return i.time_ns.has_value();
  });
  item.only(DataColumn::people).add("half", "Half", DataUnit::share, [](const Item&) { return 0.5; });
  table.view = {"name", {"time_ns", "Took"}, "half"};
  return table;
}

const std::vector<Item> kItems = {{"=a,<b>", 1234567, Place{"a.cu", 1200}}, {}};

std::string rendered(const TableFormat& format) {
  return render_table({"from", "From", {{"x", items_table(kItems)}}}, format);
}

TEST(DataTable, EachOutputGetsItsColumnsFromOneDeclaration) {
  EXPECT_EQ(rendered({"csv"}), "from,name,time_ns,place_line,timed\nx,\"'=a,<b>\",1234567,1200,true\nx,,,,false\n");
  EXPECT_EQ(rendered({"text"}),
            "Items\n=====\nName       Took   Half\n=a,<b>  1.23 ms  50.0%\n-             -  50.0%\n");
  EXPECT_THAT(rendered({.name = "text", .all_columns = true}),
              HasSubstr("Time  Place: Line  Timed\n=a,<b>  1.23 ms         1200  yes\n"));
  EXPECT_THAT(rendered({"text", 1}), HasSubstr("1 more item;"));
  EXPECT_THAT(rendered({"html"}), AllOf(HasSubstr("&lt;b&gt;"), Not(HasSubstr("<b>"))));

  std::string nested;
  JsonWriter json(nested);
  write_rows(json, items_table(kItems));
  std::erase_if(nested, [](char c) { return c == ' ' || c == '\n'; });
  EXPECT_EQ(
      nested,
      R"([{"name":"=a,<b>","time_ns":1234567,"place":{"line":1200,"file":"a.cu"}},{"name":null,"time_ns":null,"place":null}])");
}

TEST(DataTable, ColumnsHaveTheirTypesWithoutAnyRow) {
  std::vector<DataValue> types;
  for (const DataColumn& column : items_table({}).flat_columns()) types.push_back(column.type);
  EXPECT_EQ(types, (std::vector<DataValue>{std::string(), int64_t{0}, uint64_t{0}, false}));
}

TEST(DataTable, JsonKeepsEveryValueOfEveryPartExactly) {
  std::mt19937_64 random(1);
  TableParts table{"from", "From"};
  std::vector<std::pair<std::string, int64_t>> expected;
  for (const char* source : {"a", "b", "c"}) {
    std::vector<Item> items(random() % 20);
    for (Item& item : items) item.time_ns = expected.emplace_back(source, static_cast<int64_t>(random())).second;
    table.parts.emplace_back(source, items_table(items));
  }
  const Json rows = Json::parse(render_table(table, {"json", 1}));
  std::vector<std::pair<std::string, int64_t>> actual;
  for (const Json& row : rows.items()) actual.emplace_back(row["from"].text(), row["time_ns"].integer());
  EXPECT_GT(expected.size(), 3);
  EXPECT_EQ(actual, expected);
}

TEST(DataTable, TagsGiveEachKeyOnce) {
  EXPECT_EQ(tags_text({{"shard", "0"}, {"model", "gpt"}, {"shard", "1"}, {"model", "gpt"}}), "shard=0,1 model=gpt");
  EXPECT_EQ(tags_text({{"note", "two words"}}), "note='two words'");
  EXPECT_EQ(tags_text({}), "");
}

}  // namespace
}  // namespace kerf::test
