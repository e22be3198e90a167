@0xe5ac7c6a8d23ef59;
# The payload of a Kerf report: one Chunk in each zstd frame. docs/format.md describes the container and the columns.
#
# Fields and enumerants are only ever appended. Text that comes from a user's program is Data, because it need not be
# UTF-8. A number whose default is the type's largest value is absent when it has that value; a time is absent when it
# has the smallest. A reference is an index into one of the chunk's own lists: a "string" into `strings`, and so on.

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("kerf::wire");

const none32 :UInt32 = 0xffffffff;
const none64 :UInt64 = 0xffffffffffffffff;
const noTime :Int64 = -0x8000000000000000;

struct Chunk {
  # These three repeat the chunk's header, for readers that see only the decompressed stream.
  kind @0 :Kind;
  recordingUid @1 :UInt64;
  sequence @2 :UInt32;

  enum Kind {
    unknown @0;
    begin @1;    # the first of a recording; has `recording`
    data @2;
    pending @3;  # like data, but void once any later chunk of the recording follows
    end @4;      # the last of a recording; has `recording` again, with what was learnt since
  }

  recording @3 :Recording;

  strings @4 :List(Data);  # the first is always empty
  devices @5 :List(Device);
  streams @6 :List(Stream);
  threads @7 :List(Thread);

  kernelSites @8 :List(KernelSite);
  kernels @9 :Events;
  copySites @10 :List(CopySite);
  copies @11 :Events;
  memsetSites @12 :List(MemsetSite);
  memsets @13 :Events;
  callSites @14 :List(CallSite);
  calls @15 :Events;
  rangeSites @16 :List(RangeSite);
  ranges @17 :Events;
  syncSites @18 :List(SyncSite);
  syncs @19 :Events;
  memorySites @20 :List(MemorySite);
  memory @21 :Events;
  migrationSites @22 :List(MigrationSite);
  migrations @23 :Events;

  metrics @24 :List(Metric);
  sourceFiles @25 :List(SourceFile);
  profiles @26 :List(KernelProfile);
  series @27 :List(Series);
  diagnostics @28 :List(Diagnostic);

  # Since version 1.1.
  overheadSites @29 :List(OverheadSite);
  overheads @30 :Events;
  unrecordedSites @31 :List(UnrecordedSite);
  unrecorded @32 :Events;

  # Since version 1.2.
  frames @33 :List(Frame);
  stackSites @34 :List(StackSite);
  stacks @35 :Events;
}

struct Events {
  # Each column holds `count` unsigned numbers of (its size / count) bytes as planes: all lowest bytes come first.
  count @0 :UInt32;
  baseNs @1 :Int64;
  baseCorrelation @2 :UInt32;
  sites @3 :Data;         # index into the kind's site list
  gaps @4 :Data;          # zigzag of the start less the previous event's end, or less baseNs
  durations @5 :Data;     # ns
  correlations @6 :Data;  # zigzag of the difference, modulo 2^32, from the previous one or from baseCorrelation
}

struct Recording {
  role @0 :Role;
  enum Role { program @0; launcher @1; }
  producer @1 :Data;
  producerVersion @2 :Data;
  host @3 :Data;
  pid @4 :UInt32 = .none32;
  parentPid @5 :UInt32 = .none32;
  command @6 :List(Data);
  rank @7 :UInt32 = .none32;
  worldSize @8 :UInt32 = .none32;

  clockName @9 :Data;                 # recordings that give the same non-empty name share one clock
  unixOffsetNs @10 :Int64 = .noTime;  # add to a time to get nanoseconds since 1970
  clockErrorNs @11 :Int64 = .noTime;  # how far that sum may be from true time
  startNs @12 :Int64 = .noTime;
  endNs @13 :Int64 = .noTime;
  exitStatus @14 :Int32 = -1;         # -1 if unknown; 128 + signal for a signal

  settings @15 :List(Pair);
  versions @16 :List(Pair);
  struct Pair { key @0 :Data; value @1 :Data; }
  sections @17 :List(Data);  # TOML of the sections that the user added
  tags @27 :List(Pair);      # the user's labels; since 1.1

  coverage :group {  # what was listened for
    timeline @18 :Bool;  # false: start times only give the order of launches
    kernels @19 :Bool;
    copies @20 :Bool;    # and memsets
    calls @21 :Bool;     # those that launch, copy, allocate, free, record events or wait
    allCalls @22 :Bool;
    ranges @23 :Bool;
    syncs @24 :Bool;
    memory @25 :Bool;
    migrations @26 :Bool;
    overheads @28 :Bool;  # since 1.1
  }
}

struct Device {
  ordinal @0 :UInt32;
  uuid @1 :Data;
  name @2 :Data;
  chip @3 :Data;
  computeMajor @4 :UInt32 = .none32;
  computeMinor @5 :UInt32 = .none32;
  smCount @6 :UInt32 = .none32;
  maxThreadsPerSm @7 :UInt32 = .none32;
  maxBlocksPerSm @8 :UInt32 = .none32;
  registersPerSm @9 :UInt32 = .none32;
  sharedBytesPerSm @10 :UInt32 = .none32;
  maxSharedBytesPerBlock @11 :UInt32 = .none32;  # with opt-in
  l2Bytes @12 :UInt32 = .none32;
  smClockKhz @13 :UInt32 = .none32;
  memoryClockKhz @14 :UInt32 = .none32;
  memoryBytes @15 :UInt64 = .none64;
  memoryBytesPerS @16 :UInt64 = .none64;
}

struct Stream {
  device @0 :UInt32;
  context @1 :UInt32;
  number @2 :UInt64;
  name @3 :UInt32;  # string; a name in any chunk names the stream throughout
}

struct Thread {
  number @0 :UInt64;
  name @1 :UInt32;  # string; as for streams
}

enum Timing {
  measured @0;
  disturbed @1;   # timed while counters were collected
  untimed @2;     # launched, but without timestamps: the duration is 0 and the start only places it in order
  unfinished @3;  # queued or running when the recording ended: as untimed
}

enum MemoryKind { unknown @0; pageable @1; pinned @2; device @3; array @4; managed @5; }

struct KernelSite {
  name @0 :UInt32;  # string, demangled
  stream @1 :UInt32;
  gridX @2 :UInt32;  # grid and block are zero where they were not recorded, and cluster without clusters
  gridY @3 :UInt32;
  gridZ @4 :UInt32;
  blockX @5 :UInt32;
  blockY @6 :UInt32;
  blockZ @7 :UInt32;
  clusterX @8 :UInt32;
  clusterY @9 :UInt32;
  clusterZ @10 :UInt32;
  registers @11 :UInt32 = .none32;  # a thread
  staticSharedBytes @12 :UInt32 = .none32;
  dynamicSharedBytes @13 :UInt32 = .none32;
  localBytes @14 :UInt32 = .none32;     # a thread
  carveoutBytes @15 :UInt32 = .none32;  # the shared memory that each SM was set to
  timing @16 :Timing;
  cooperative @17 :Bool;
  graph @18 :UInt32;        # 0 outside CUDA graphs
  graphRanges @19 :UInt32;  # string: the NVTX ranges open when the node was captured, outermost first, 0x1f between
  graphNode @20 :UInt64;
  graphStack @21 :UInt32 = .none32;  # frame: where the node was captured; since 1.2

  # Since version 1.2, for a communication kernel. The first three are strings, and empty where they are not known.
  collective @22 :UInt32;  # such as "allreduce"
  group @23 :UInt32;       # the same on every rank of the group
  elementType @24 :UInt32;
  groupSize @25 :UInt32 = .none32;
  collectiveBytes @26 :UInt64 = .none64;  # the larger of this rank's input and output

  code @27 :UInt32;  # a hash of the module's machine code, if the program loaded it itself; else 0; since 1.2
}

struct CopySite {
  bytes @0 :UInt64 = .none64;
  stream @1 :UInt32;
  direction @2 :Direction;
  enum Direction { unknown @0; hostToDevice @1; deviceToHost @2; deviceToDevice @3; hostToHost @4; peer @5; }
  source @3 :MemoryKind;
  destination @4 :MemoryKind;
  sourceDevice @5 :UInt32 = .none32;  # these two for peer copies only
  destinationDevice @6 :UInt32 = .none32;
  timing @7 :Timing;
  graph @8 :UInt32;
}

struct MemsetSite {
  bytes @0 :UInt64 = .none64;
  stream @1 :UInt32;
  memory @2 :MemoryKind;
  timing @3 :Timing;
  graph @4 :UInt32;
}

struct CallSite {
  name @0 :UInt32;  # string
  thread @1 :UInt32;
  result @2 :UInt32 = .none32;
  stack @3 :UInt32 = .none32;  # frame; since 1.2
}

struct RangeSite {
  name @0 :UInt32;    # string
  domain @1 :UInt32;  # string
  thread @2 :UInt32;
  kind @3 :Kind;
  enum Kind { pushPop @0; startEnd @1; mark @2; operation @3; }
  unclosed @4 :Bool;  # it then ends where the recording does

  # Since version 1.2: strings with an operator's inputs, as JSON arrays in PyTorch's spelling.
  shapes @5 :UInt32;
  types @6 :UInt32;
  values @7 :UInt32;  # of those that are no tensors
  stack @8 :UInt32 = .none32;  # frame: in which an operator began; since 1.2
}

struct SyncSite {
  stream @0 :UInt32 = .none32;
  kind @1 :Kind;
  enum Kind { unknown @0; event @1; streamWaitsForEvent @2; stream @3; context @4; }

  # Since version 1.1, for a wait for an event.
  eventStream @2 :UInt32 = .none32;  # the stream on which the event was recorded
  eventRecordOffset @3 :UInt32;      # the wait's correlation less that of the recording call, modulo 2^32; 0 if unknown
}

struct MemorySite {
  address @0 :UInt64;
  bytes @1 :UInt64;
  device @2 :UInt32 = .none32;
  memory @3 :MemoryKind;
  release @4 :Bool;
}

struct MigrationSite {
  amount @0 :UInt64;  # bytes moved, or the number of faults
  device @1 :UInt32 = .none32;
  kind @2 :Kind;
  enum Kind { unknown @0; hostToDevice @1; deviceToHost @2; peer @3; gpuFault @4; cpuFault @5; }
  write @3 :Bool;
}

struct OverheadSite {  # host time that the driver or the profiler took
  thread @0 :UInt32 = .none32;
  kind @1 :Kind;
  enum Kind {
    unknown @0;
    jitCompilation @1;
    lazyLoading @2;
    moduleLoading @3;
    commandBufferFull @4;
    profilerBufferRequest @5;
    profilerFlush @6;
    profilerInstrumentation @7;
    profilerResource @8;
  }
}

struct UnrecordedSite {}  # a span between two windows in which the process was not recording

struct Frame {
  caller @0 :UInt32 = .none32;  # an earlier frame
  kind @1 :Kind;
  enum Kind {
    unknown @0;
    python @1;          # `line` is the one that was running
    pythonFunction @2;  # `line` is only where the function starts
    native @3;
    module @4;          # a torch.nn.Module: `function` is its class, and `line` numbers the instance
    backward @5;        # under a forward operator's stack, the autograd node that belongs to it
  }
  function @2 :UInt32;  # string
  file @3 :UInt32;      # string
  line @4 :UInt32;      # 0 if unknown
  text @5 :UInt32;      # string: that line's source
}

struct StackSite {  # a span in which a thread was in one stack
  thread @0 :UInt32;
  stack @1 :UInt32;  # its innermost frame
}

struct Metric {
  name @0 :Data;
  unit @1 :Data;
  description @2 :Data;
}

struct SourceFile {
  path @0 :Data;
  text @1 :Data;
}

struct KernelProfile {
  site @0 :UInt32;  # into kernelSites
  correlation @1 :UInt32;

  values @2 :List(Value);
  struct Value {
    metric @0 :UInt32;
    collection @1 :Collection;
    value @2 :Float64;  # for one launch
  }
  enum Collection { unknown @0; kernelReplay @1; noReplay @2; applicationReplay @3; imported @4; }

  missing @3 :List(Missing);
  struct Missing {
    metric @0 :UInt32 = .none32;  # absent: the reason holds for every metric
    reason @1 :UInt32;            # string
  }

  instructionMetrics @4 :List(UInt32);  # those collected for each instruction; one that an instruction lacks was 0
  instructions @5 :List(Instruction);
  struct Instruction {
    offset @0 :UInt32;
    function @1 :UInt32;  # string; empty for the kernel itself
    sass @2 :UInt32;      # string
    sourceFile @3 :UInt32 = .none32;
    line @4 :UInt32;
    counts @5 :List(Count);
  }
  struct Count {
    metric @0 :UInt32;
    count @1 :UInt64;
  }
  sourceNote @6 :UInt32;  # string: why source-level data, lines or SASS are missing
}

struct Series {
  device @0 :UInt32;
  metric @1 :UInt32;
  timesNs @2 :List(Int64);  # the first as it is, then differences
  values @3 :List(Float64);
}

struct Diagnostic {
  severity @0 :Severity;
  enum Severity { note @0; warning @1; loss @2; }
  code @1 :Data;
  message @2 :Data;
  count @3 :UInt64;    # those with the same code and message add up
  wholeFile @4 :Bool;  # it is not about this recording in particular
}
