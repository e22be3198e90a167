#include <gmock/gmock.h>

#include <map>
#include <random>

#include "capture/counters/plan/pass_schedule.h"
#include "capture/counters/plan/places.h"
#include "capture/counters/plan/selection.h"
#include "format/reader.h"
#include "tests/support/paths.h"

namespace kerf::capture {
namespace {

using testing::ElementsAre;

struct Played {
  std::map<uint32_t, size_t> completed_at;  // by kind: the launch that gave its last pass
  std::map<uint32_t, std::set<uint64_t>> places;
  size_t pass_changes = 0;
  size_t most_under_way = 0;
};

// Takes every pass that the schedule offers, and checks that none is taken twice.
Played play(const std::vector<uint32_t>& kinds, uint32_t passes, size_t capacity = 192,
            std::optional<uint32_t> opening = {}, const std::vector<uint32_t>& threads = {}) {
  PassSchedule schedule(passes, capacity, opening);
  std::map<uint32_t, size_t> numbers;
  std::vector<uint32_t> kind_of;
  std::map<size_t, std::set<uint32_t>> under_way;
  Played played;
  Places places;
  uint32_t last_pass = 0;
  for (size_t i = 0; i < kinds.size(); ++i) {
    const uint64_t place = places.of_launch(threads.empty() ? 0 : threads[i], kinds[i]);
    if (!numbers.contains(kinds[i])) {
      numbers[kinds[i]] = schedule.add(i + 1, place);
      kind_of.push_back(kinds[i]);
      continue;
    }
    const size_t number = numbers[kinds[i]];
    const auto step = schedule.offer(number, i + 1, place);
    if (!step) continue;
    for (const size_t forgotten : step->forgotten) {
      under_way.erase(forgotten);
      played.places.erase(kind_of[forgotten]);
    }
    EXPECT_TRUE(!opening || !under_way[number].empty() || step->pass == *opening);
    EXPECT_TRUE(under_way[number].insert(step->pass).second);
    played.most_under_way = std::max(played.most_under_way, under_way.size());
    played.places[kinds[i]].insert(place);
    played.pass_changes += std::exchange(last_pass, step->pass) != step->pass ? 1 : 0;
    schedule.taken(number, step->pass);
    EXPECT_EQ(schedule.complete(number), under_way[number].size() == passes);
    if (!schedule.complete(number)) continue;
    played.completed_at[kinds[i]] = i;
    under_way.erase(number);
  }
  return played;
}

std::vector<uint32_t> loop(uint32_t kinds, size_t iterations) {
  std::vector<uint32_t> launches(kinds * iterations);
  for (size_t i = 0; i < launches.size(); ++i) launches[i] = i % kinds;
  return launches;
}

TEST(PassSchedule, ASteadyLoopGivesAPassAnIteration) {
  const Played played = play(loop(11, 12), 9);
  EXPECT_EQ(played.completed_at.size(), 11);
  EXPECT_LE(played.pass_changes, 10);
  EXPECT_TRUE(play(loop(11, 9), 9).completed_at.empty());
}

TEST(PassSchedule, CompletesARealTrainingLoopInFewStepsAndChanges) {
  const Report report = read_report(test::testdata("gpt-before.kerf"));
  std::map<std::tuple<StringId, Dim3, Dim3>, uint32_t> numbers;
  std::vector<uint32_t> kinds;
  for (const auto kernel : report.kernels) {
    const KernelSite& site = report.kernels.site(kernel);
    kinds.push_back(numbers.try_emplace({site.name, site.grid, site.block}, numbers.size()).first->second);
  }
  const Played played = play(kinds, 8);  // the report has 12 steps
  const std::set<uint32_t> recurring(kinds.end() - static_cast<ptrdiff_t>(kinds.size() / 12), kinds.end());
  for (const uint32_t kind : recurring) EXPECT_TRUE(played.completed_at.contains(kind)) << kind;
  EXPECT_GT(recurring.size(), 100);
  EXPECT_LT(played.pass_changes, 40);
}

TEST(PassSchedule, TakesAKernelsPassesAtOnePlace) {
  std::mt19937 random(1);
  for (int round = 0; round < 50; ++round) {
    std::vector<uint32_t> body(5 + random() % 60);
    for (uint32_t& kind : body) kind = random() % 20;
    std::vector<uint32_t> kinds{100, 101, body.back()};
    for (int iteration = 0; iteration < 16; ++iteration) {
      kinds.insert(kinds.end(), body.begin(), body.end());
      if (random() % 4 == 0) kinds.push_back(200 + iteration);  // something that never recurs
    }
    const Played played = play(kinds, 4, 100, round % 2 == 0 ? std::optional(2U) : std::nullopt);
    for (const uint32_t kind : body) {
      ASSERT_TRUE(played.completed_at.contains(kind)) << "round " << round << ", kind " << kind;
      ASSERT_EQ(played.places.at(kind).size(), 1);
    }
  }
}

TEST(PassSchedule, CompletesWheneverThreadsStart) {
  std::mt19937 random(2);
  for (int round = 0; round < 300; ++round) {
    std::vector<uint32_t> threads;
    while (threads.size() < 1000) threads.insert(threads.end(), 1 + random() % (1 + round % 40), random() % 8);
    ASSERT_EQ(play(loop(1, threads.size()), 9, 192, {}, threads).completed_at.size(), 1) << "round " << round;
  }
  std::vector<uint32_t> one_per_iteration(size_t{5} * 14);
  for (uint32_t i = 0; i < one_per_iteration.size(); ++i) one_per_iteration[i] = i / 5;
  EXPECT_EQ(play(loop(5, 14), 9, 192, {}, one_per_iteration).completed_at.size(), 5);
}

TEST(PassSchedule, BoundsTheSubjectsUnderWayAndServesAllInTurn) {
  const Played played = play(loop(50, 40), 4, 10);
  EXPECT_EQ(played.most_under_way, 10);
  EXPECT_EQ(played.completed_at.size(), 50);
}

TEST(PassSchedule, KernelsThatStopRecurringGiveUpTheirRoom) {
  std::vector<uint32_t> kinds = loop(10, 3);
  for (const uint32_t kind : loop(10, 20)) kinds.push_back(kind + 10);
  EXPECT_EQ(play(kinds, 6, 10).completed_at.size(), 10);
}

std::vector<int> chosen_of(const CounterRequest& request) {
  Selection selection(request);
  std::vector<int> chosen;
  for (int i = 0; i < 12; ++i) {
    const LaunchKey key{i % 2 == 0 ? "_Z5scalePf" : "gemm_64x3", 1, 0, {i % 4 == 0 ? 1U : 2U, 1, 1}};
    if (selection.consider(key, request.range.empty() || i >= 6).chosen) chosen.push_back(i);
  }
  return chosen;
}

TEST(Selection, TakesEachDistinctLaunchOnceUnlessToldOtherwise) {
  EXPECT_THAT(chosen_of({}), ElementsAre(0, 1, 2));
  EXPECT_THAT(chosen_of({.kernel = "^scale$"}), ElementsAre(0, 2));
  EXPECT_THAT(chosen_of({.kernel = R"(_\d+x[\d]$)"}), ElementsAre(1));
  EXPECT_THAT(chosen_of({.range = "late"}), ElementsAre(6, 7, 8));
  EXPECT_THAT(chosen_of({.launch_skip = 9}), ElementsAre(9, 10));
  EXPECT_THAT(chosen_of({.kernel = "gemm", .launch_skip = 1, .launch_count = 3}), ElementsAre(3, 5, 7));
  EXPECT_THROW(Pattern("gemm("), Error);
}

TEST(Selection, KnowsCommunicationKernelsByName) {
  EXPECT_TRUE(named_as_communication("_Z39ncclDevKernel_AllReduce_Sum_f32_RING_LLv"));
  EXPECT_FALSE(named_as_communication("_Z13reduce_kernelPf"));
}

}  // namespace
}  // namespace kerf::capture
