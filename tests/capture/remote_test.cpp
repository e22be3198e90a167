// --host, through the system's ssh and an sshd that each test starts on loopback with keys of its own.
#include <arpa/inet.h>
#include <gmock/gmock.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "capture/launcher/remote/frames.h"
#include "capture/system/child.h"
#include "capture/system/host.h"
#include "support/error.h"
#include "support/text/escape.h"
#include "support/text/formatted.h"
#include "tests/capture/harness/capturing.h"

namespace kerf::test {
namespace {

namespace system = capture::system;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

int free_port() {
  const system::File probe(socket(AF_INET, SOCK_STREAM, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (bind(probe.descriptor(), generic, size) != 0 || getsockname(probe.descriptor(), generic, &size) != 0) return 0;
  return ntohs(address.sin_port);
}

class Remote : public Capturing {
 protected:
  void SetUp() override {
    std::string sshd = shell("PATH=$PATH:/usr/sbin; command -v ssh >/dev/null && command -v sshd").out;
    if (sshd.empty()) GTEST_SKIP() << "OpenSSH's client and server are not both installed";
    sshd.pop_back();
    if (geteuid() == 0) std::filesystem::create_directories("/run/sshd");  // as its service does when it starts
    const int port = free_port();
    ASSERT_EQ(
        run_script(box.path(), R"sh(mkdir tmp; for key in host user; do ssh-keygen -q -t ed25519 -N '' -f $key; done
                                        echo "box $(cat host.pub)" >known)sh")
            .status,
        0);
    write_file(box / "sshd_config",
               formatted("ListenAddress 127.0.0.1:{0}\nHostKey {1}/host\nAuthorizedKeysFile {1}/user.pub\n"
                         "PidFile {1}/pid\nStrictModes no\nAuthenticationMethods publickey\nDisableForwarding yes\n"
                         "SetEnv LD_LIBRARY_PATH={2} TMPDIR={1}/tmp\n",
                         port, box.path(), fake_folder()));
    write_file(box / "ssh_config",
               formatted("Hostname 127.0.0.1\nPort {0}\nHostKeyAlias box\nUserKnownHostsFile {1}/known\nBatchMode yes\n"
                         "StrictHostKeyChecking yes\nIdentityFile {1}/user\nIdentitiesOnly yes\nIdentityAgent none\n"
                         "KexAlgorithms curve25519-sha256\n",
                         port, box.path()));
    server_.emplace(system::ChildSetup{.command = {sshd, "-D", "-f", box / "sshd_config", "-E", box / "log"}});
    ASSERT_TRUE(system::wait_until(20 * system::kSecondNs, [this] { return std::filesystem::exists(box / "pid"); }))
        << read_file(box / "log");
  }

  void TearDown() override {
    if (!server_) return;
    server_->send(SIGTERM);
    server_->wait();
  }

  // The start of a command. No CUDA, real or fake, is on this side's library path.
  std::string remote(const std::string& kerf = R"("$CAPTURE")") const {
    return formatted(R"(env -u LD_LIBRARY_PATH "$CAPTURE" --host box --ssh 'ssh -F {}' --remote-kerf {} )",
                     box / "ssh_config", kerf);
  }
  // Shell text that waits, for at most 20 s, until `test` holds.
  static std::string until(const std::string& test) {
    return " for i in $(seq 400); do " + test + " && break; sleep 0.05; done; ";
  }
  bool box_is_clean() const { return std::filesystem::is_empty(box / "tmp"); }

  Scratch box;

 private:
  std::optional<system::Child> server_;
};

TEST_F(Remote, BringsBackTheReportTheOutputAndTheStatus) {
  const Captured run = capture_script(remote() + R"(-o out.kerf --profiler-api -- "$PROGRAM" tick 5 profiler-start )"
                                                 "tick 50000 sync print out shell 'echo err >&2' exit 7");
  EXPECT_EQ(std::pair(run.status, run.out), std::pair(7, std::string("out\n")));
  EXPECT_THAT(run.err, AllOf(HasSubstr("err\n"), HasSubstr("wrote out.kerf"), Not(HasSubstr("report.kerf"))));
  EXPECT_EQ(launches(run.report), (Counts{{"tick", 50000}}));
  EXPECT_EQ(run.report.integrity(), Integrity::complete);
  EXPECT_TRUE(box_is_clean());
}

TEST_F(Remote, ArgumentsArriveExactlyAsTyped) {
  const Words words{"",  "a  b", "$HOME", "`id`;|&",          "it's \"q\"", "line\nbreak",
                    "*", "~",    "\\",    "\xff\xe6\xb8\xac", "--",         "-o"};
  std::string expected;
  for (const std::string& word : words) expected += "[" + word + "]";
  EXPECT_EQ(shell(remote() + "printf '[%s]' " + shell_command(words)).out, expected);
}

TEST_F(Remote, InputAndOutputPassThroughWhole) {
  const Outcome outcome = shell("head -c 3000000 /dev/urandom >in; " + remote() + "cat <in | cmp - in");
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_EQ(shell(remote() + "yes | head -n 1").out, "y\n");
}

TEST_F(Remote, TheReportGrowsWhileTheProgramRunsAndCtrlCEndsIt) {
  // The program never reads its input, which must not hold the signal up.
  const Captured run =
      capture_script("(" + until("[ $(cat out.kerf | wc -c) -gt 3000 ]") + "cp out.kerf live.kerf; kill -INT 0) &\n" +
                     "exec " + remote() + R"(-o out.kerf "$PROGRAM" tick 5000 sync sleep 60000 </dev/zero)");
  EXPECT_EQ(run.status, 130) << run.err;
  EXPECT_EQ(launches(run.report), (Counts{{"tick", 5000}}));
  EXPECT_EQ(run.report.integrity(), Integrity::complete);
  EXPECT_EQ(report("live.kerf").integrity(), Integrity::truncated);
  EXPECT_GT(report("live.kerf").kernels.size(), 0);
}

TEST_F(Remote, CtrlCReachesTheProgramOnce) {
  write_file(box / "count", "trap 'echo caught' INT; echo ready; sleep 20; sleep 1; exit 3");
  const Outcome outcome = shell("(" + until("[ -s said ]") + "sleep 0.2; kill -INT 0) &\nexec " + remote() + "sh " +
                                box / "count" + " >said");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_EQ(read_file(folder / "said"), "ready\ncaught\n");
}

TEST_F(Remote, ADroppedLinkKeepsWhatArrivedAndHarmsNothingThere) {
  write_file(folder / "link", "echo $$ >ssh.pid; exec ssh -F " + box / "ssh_config" + R"( "$@")");
  const Captured run = capture_script(
      "(" + until("[ $(cat out.kerf | wc -c) -gt 3000 ]") + "kill -9 $(cat ssh.pid)) &\n" +
      R"(capture --host box --ssh 'sh link' --remote-kerf "$CAPTURE" -o out.kerf "$PROGRAM" tick 5000 sync )" +
      "shell '" + until("[ -e " + box / "go" + " ]") + "' print unheard tick 7 sync");
  EXPECT_EQ(run.status, 125);
  EXPECT_EQ(run.report.integrity(), Integrity::truncated);
  EXPECT_GT(run.report.kernels.size(), 0);
  write_file(box / "go", "");
  const std::string far_copy = std::filesystem::directory_iterator(box / "tmp")->path() / "report.kerf";
  EXPECT_THAT(run.err, HasSubstr("The whole report stays in box:" + far_copy));
  const auto whole = [&] {
    std::filesystem::copy(far_copy, folder / "far.kerf", std::filesystem::copy_options::overwrite_existing);
    return report("far.kerf").integrity() == Integrity::complete;
  };
  EXPECT_TRUE(system::wait_until(20 * system::kSecondNs, whole));
  EXPECT_EQ(launches(report("far.kerf")), (Counts{{"tick", 5007}}));
}

TEST_F(Remote, AFullDiskHereLeavesTheReportThere) {
  const Outcome outcome = shell("ulimit -f 8; " + remote() + R"(-o out.kerf "$PROGRAM" tick 50000 sync)");
  EXPECT_EQ(outcome.status, 125);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("cannot write out.kerf"), HasSubstr("The whole report stays in box:")));
  EXPECT_FALSE(box_is_clean());
}

TEST_F(Remote, AProcessThatOutlivesTheProgramKeepsItsReportThere) {
  EXPECT_THAT(shell(remote() + "-o out.kerf sh -c 'sleep 3 >/dev/null 2>&1 &'").err, HasSubstr("still running there"));
  EXPECT_FALSE(box_is_clean());
}

TEST_F(Remote, AFailureToStartSaysWhyAndReplacesNothing) {
  write_file(folder / "old.kerf", "precious");
  EXPECT_EQ(shell(remote() + "-f -o old.kerf ./absent").status, 127);
  const Outcome no_kerf = shell(remote("'/no such/kerf-capture'") + "-o new.kerf true");
  EXPECT_EQ(no_kerf.status, 125);
  EXPECT_THAT(no_kerf.err, HasSubstr("--remote-kerf FOLDER/kerf-capture"));
  write_file(box / "user.pub", "");
  EXPECT_THAT(shell(remote() + "-f -o old.kerf true").err, HasSubstr("ssh could not connect"));
  EXPECT_EQ(shell("ls; cat old.kerf").out, "old.kerf\nprecious");
  EXPECT_TRUE(box_is_clean());
}

TEST_F(Remote, ALoginScriptMayTalk) {
  write_file(box / "chatty", "#!/bin/sh\necho Welcome; exec " + shell_word(tool("kerf-capture")) + R"( "$@")");
  const Captured run =
      capture_script("chmod +x " + box / "chatty; " + remote(box / "chatty") + R"(-o out.kerf "$PROGRAM" tick 2)");
  EXPECT_EQ(std::pair(run.status, run.out), std::pair(0, std::string()));
  EXPECT_THAT(run.err, HasSubstr("Welcome\n"));
  EXPECT_EQ(launches(run.report), (Counts{{"tick", 2}}));
}

TEST_F(Remote, SeriesAndTheDoctorWorkThereToo) {
  EXPECT_EQ(shell(remote() + R"(-o ab --repeat 2 --versus "$PROGRAM tick 2" "$PROGRAM" tick 1)").status, 0);
  EXPECT_EQ(launches(report("ab/base/run-02.kerf")), (Counts{{"tick", 1}}));
  EXPECT_EQ(launches(report("ab/new/run-02.kerf")), (Counts{{"tick", 2}}));
  EXPECT_THAT(shell(remote() + "--doctor").out, HasSubstr("Fake GPU 0"));
  EXPECT_TRUE(box_is_clean());
}

TEST(Frames, SurviveAnySplitAndRefuseNoise) {
  using namespace capture;
  const std::string payload(70'000, '\0');
  const std::string stream =
      encode_frame(capture::FrameKind::report, payload) + encode_frame(capture::FrameKind::received);
  for (const size_t step : {1, 4, 4096, 100'000}) {
    FrameReader reader;
    Words got;
    for (size_t i = 0; i < stream.size(); i += step) {
      reader.add(std::string_view(stream).substr(i, step));
      while (const auto frame = reader.next()) got.push_back(frame->bytes);
    }
    EXPECT_EQ(got, (Words{payload, ""}));
  }
  FrameReader reader;
  reader.add("You have new mail.");
  EXPECT_THROW(reader.next(), Error);
}

}  // namespace
}  // namespace kerf::test
