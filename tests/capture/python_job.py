"""Launches on the fake GPU from all kinds of Python code, and prints the stack that Python itself sees at each launch."""

import ctypes
import os
import sys
import threading
import time

cuda = ctypes.CDLL("libcuda.so.1")
strdup = ctypes.CDLL(None).strdup  # records point to the names until the process has ended
strdup.restype = ctypes.c_void_p
kept = []


class Function(ctypes.Structure):
    _fields_ = [("symbol", ctypes.c_void_p), ("duration_ns", ctypes.c_int64), ("rest", ctypes.c_int64 * 2)]


def kernel(name):
    kept.append(Function(strdup(name.encode()), 1000))
    return ctypes.byref(kept[-1])


def seen(name):
    """Prints `name FILE:LINE:FUNCTION ...` for its caller, the innermost frame first."""
    frame, words = sys._getframe(1), [name]
    while frame:
        code = frame.f_code
        words.append(f"{code.co_filename}:{frame.f_lineno}:{getattr(code, 'co_qualname', code.co_name)}")
        frame = frame.f_back
    os.write(1, ("\t".join(words) + "\n").encode())
    return kernel(name)


def launch(name):
    cuda.fake_launch(seen(name), 1, None)


class Layer:
    def __init__(self, index):
        launch(f"init{index}")

    def größe_層(self):
        launch("unicode")


def batches():
    for i in range(3):
        yield launch(f"generator{i}")


async def request():
    launch("coroutine")


def descend(depth, name):
    return descend(depth - 1, name) if depth else launch(name)


def kinds():
    for i in range(100):  # often enough for the interpreter to specialize
        layer = Layer(i)
    layer.größe_層()
    sorted([1], key=lambda _: launch("through_c"))
    [launch("comprehension") for _ in batches()]
    next(request().__await__(), None)
    descend(200, "deep")
    ctypes.PyDLL("libcuda.so.1").fake_launch(seen("with_gil"), 1, None)
    threads = [threading.Thread(target=lambda t=t: [descend(t, f"t{t}_{i}") for i in range(50)]) for t in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    for i in range(600):  # code that is freed, and whose successors take its addresses
        source = "\n" * (i % 5 * 70) + "x = 1\n" * (i % 3) + f"launch('freed{i}')"
        exec(compile(source, f"<cell{i // 100}>", "exec"))  # noqa: S102


def too_deep():
    descend(600, "too_deep")


def forks():
    launch("before")
    child = os.fork()
    if child == 0:
        sys.exit(7)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 7
    launch("after")


def graph():
    cuda.fake_capture_node(seen("node"))
    cuda.fake_instantiate_graph(0)
    cuda.fake_launch_graph()
    cuda.fake_memset(ctypes.c_size_t(8))
    cuda.fake_allocate(ctypes.c_uint64(8), ctypes.c_size_t(8), False)
    cuda.fake_copy(1, 1, 3, ctypes.c_size_t(8))


def load():
    end = time.monotonic() + 0.3
    while time.monotonic() < end:
        "".join(str(i) for i in range(20))


def gap():
    launch("first")
    load()
    launch("second")


def helper():
    """A thread without frames launches while this one waits for it, as autograd's does."""
    launch("forward")
    cuda.fake_launch_on_helper(seen("backward"))


def daemons():
    """They are in the middle of their launches when the interpreter shuts down."""
    function = kernel("daemon")

    def spin(depth):
        while depth == 0:
            cuda.fake_launch(function, 1, None)
        spin(depth - 1)

    launch("main")
    for _ in range(4):
        threading.Thread(target=spin, args=(200,), daemon=True).start()
    time.sleep(0.05)


globals()[sys.argv[1]]()
cuda.fake_synchronize()
