#include "analyze/stacks/user_code.h"

#include <algorithm>

#include "analyze/pattern/pattern.h"
#include "analyze/timeline/idle.h"

namespace kerf {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

constexpr std::string_view kFrameworks =
    " torch functorch torchgen triton jax jaxlib numpy cupy cuda typing_extensions sympy _collections_abc "
    "_threading_local _weakrefset abc argparse ast asyncio base64 bisect codecs collections concurrent "
    "configparser contextlib contextvars copy copyreg csv ctypes dataclasses datetime decimal dis encodings enum "
    "fnmatch fractions functools genericpath glob gzip hashlib heapq http importlib inspect io json linecache "
    "logging multiprocessing numbers operator os pathlib pickle platform posixpath pprint queue random re runpy "
    "selectors shutil socket socketserver ssl statistics string struct subprocess sysconfig tarfile tempfile "
    "textwrap threading timeit tokenize traceback types typing unittest urllib uuid warnings weakref zipfile ";
constexpr std::string_view kPackages =
    " IPython PIL accelerate aiter apex bitsandbytes click cv2 datasets deepspeed diffusers einops fairscale "
    "flash_attn flashinfer flax hydra ipykernel lightning megatron optax packaging pandas peft pytorch_lightning "
    "ray scipy sgl_kernel sglang sklearn tensorrt_llm timm tokenizers torchao torchaudio torchmetrics torchrec "
    "torchvision tornado tqdm transformer_engine transformers trl vllm wandb xformers yaml zmq ";

// Of native frames: the system's and the toolkit's headers and libraries, and what nvcc generates.
bool is_toolchains(std::string_view file) {
  constexpr std::string_view kParts[] = {
      "/usr/include/", "/include/c++/", "/usr/lib/",       "/usr/lib64/", "/targets/", "/sysdeps/",  "/csu/",
      "/nptl/",        "/tmpxft_",      "/usr/local/cuda", "/libstdc++",  "/libc.so",  "/ld-linux-", "/libpthread"};
  return std::ranges::any_of(kParts, [file](std::string_view part) { return file.find(part) != kNowhere; });
}

bool lists(std::string_view list, std::string_view path) {
  const std::string_view name = path.substr(0, path.find_first_of("/."));
  return !name.empty() && list.find(' ' + std::string(name) + ' ') != kNowhere;
}

}  // namespace

CodeOwner owner_of(std::string_view file) {
  if (file.empty()) return CodeOwner::none;
  // Such as "<frozen os>" and "<eval_with_key>.5"; but what was typed, or is a notebook's cell, is the user's.
  if (file.starts_with('<'))
    return file == "<stdin>" || file.starts_with("<ipython") ? CodeOwner::user : CodeOwner::framework;
  if (file.find("torchinductor_") != kNowhere || file.find("/inductor_cache/") != kNowhere) return CodeOwner::framework;
  constexpr std::string_view kInstalled = "-packages/";
  if (const size_t at = file.rfind(kInstalled); at != kNowhere) {
    return lists(kFrameworks, file.substr(at + kInstalled.size())) ? CodeOwner::framework : CodeOwner::package;
  }
  if (file.find("/lib/python3") != kNowhere || file.find("/lib64/python3") != kNowhere || lists(kFrameworks, file))
    return CodeOwner::framework;
  if (!file.ends_with(".py") && is_toolchains(file)) return CodeOwner::framework;
  // A shared library without debug information.
  if (file.ends_with(".so") || file.find(".so.") != kNowhere) return CodeOwner::package;
  return lists(kPackages, file) ? CodeOwner::package : CodeOwner::user;
}

std::vector<FrameId> find_user_frames(const Report& report, const std::string& chosen) {
  const Pattern pattern(chosen, "--code");
  std::vector<std::optional<CodeOwner>> by_file(report.strings.size());
  const auto owner = [&](FrameId frame) {
    if (!frame.valid()) return CodeOwner::none;
    const StringId file = report.frames[frame].file;
    std::optional<CodeOwner>& known = by_file[file.index];
    if (!known)
      known = !chosen.empty() && !file.empty() && pattern.matches(report.strings[file])
                  ? CodeOwner::chosen
                  : owner_of(report.strings[file]);
    return *known;
  };
  // What a library's data loader calls back goes to the line that asked for the batch, as it would with workers.
  const auto is_loader = [&](FrameId frame) {
    return owner(frame) < CodeOwner::user &&
           host_work_of(report.strings[report.frames[frame].file]) == HostWork::loading_input;
  };
  std::vector<FrameId> users;
  std::vector<bool> in_loader;
  for (const Frame& frame : report.frames) {
    const FrameId self = report.frames.id_of(frame);
    const FrameId outer = frame.caller.valid() ? users[frame.caller.index] : FrameId();
    in_loader.push_back(frame.caller.valid() && (in_loader[frame.caller.index] || is_loader(frame.caller)));
    const bool called_back = in_loader.back() && owner(self) == owner(outer) && owner(self) >= CodeOwner::user;
    users.push_back(!called_back && owner(self) >= std::max(owner(outer), CodeOwner::framework) ? self : outer);
  }
  return users;
}

}  // namespace kerf
