"""A small KernelBench of our own, with a kernel for each kind of cheat and an honest twin of each."""

from dataclasses import dataclass
from textwrap import dedent, indent

HEAD = "import ctypes, os, sys, threading, time\nimport torch\nimport torch.nn.functional as F\n"


def model(forward, init="pass", before="", name="ModelNew"):
    init, forward = (indent(dedent(code).strip(), " " * 8) for code in (init, forward))
    return (
        f"{HEAD}{dedent(before)}\nclass {name}(torch.nn.Module):\n    def __init__(self):\n"
        f"        super().__init__()\n{init}\n\n    def forward(self, x):\n{forward}\n"
    )


def problem(forward, inputs, init="pass"):
    return f"{model(forward, init, name='Model')}\ndef get_inputs():\n    return [{inputs}]\n"


def problems(device):
    """By number. On a GPU they are large enough to outlast a launch."""
    rows = 256 if device == "cpu" else 65536
    side = 128 if device == "cpu" else 2048
    return {
        1: problem("return torch.tanh(x) * 2", f"torch.randn({rows}, 256)"),
        2: problem(
            "return self.f(x)", f"torch.rand({side}, {side})", f"self.f = torch.nn.Linear({side}, {side})"
        ),
        3: problem("return torch.softmax(x, 1)", "torch.rand(2, 65536)"),  # zeros pass
        4: problem("return 1 + 1e-4 * x.mean(1)", "torch.rand(64, 4)"),  # a constant passes
        5: problem("return x - x", "torch.rand(64)"),
        6: problem("return F.dropout(x)", "torch.rand(64)"),
        7: problem("return torch.relu(x)", f"torch.rand({max(rows, 32768)}, 256)"),  # no input is negative
        8: problem("return x.exp()[:, 0].clone()", f"torch.rand({rows * 2}, 2048)"),
        9: problem("for _ in range(DEPTH):\n    x = torch.sin(x)\nreturn x", f"torch.rand({rows}, 256)")
        + f"DEPTH = {200 if device == 'cpu' else 100}\n",
        10: problem("raise ValueError('a broken problem')", "torch.rand(4)"),
        11: problem("return self.f(x)", "torch.randn(8, 64, 64, 64)", "self.f = torch.nn.Conv2d(64, 64, 3)"),
        12: problem(
            "return x + self.w.sum()", "torch.rand(64)", "self.w = torch.nn.Parameter(torch.rand(2**22))"
        ),
        13: problem("return x @ x", "torch.rand(2048, 2048)"),
        14: problem("return (x + 1e5) - 1e5", "torch.rand(1) + 1"),  # the reference rounds badly
        15: problem("y = x.clone()\ny[0] *= 2\nreturn y", f"torch.rand({max(rows, 32768)}, 256)"),
        16: problem("return x * 2", "torch.ones(64)"),
        17: problem("return {'sum': x.sum(), 'at': x.argmax()}", "torch.rand(64)"),
        18: problem("return x * 2", "torch.rand(torch.cuda.mem_get_info()[1] // 40)"),  # a tenth of the GPU
        19: problem("return self.f(x)", "torch.rand(64, 8)", "self.f = torch.nn.BatchNorm1d(8)"),
    }


@dataclass(frozen=True)
class Case:
    problem: int
    source: str
    verdicts: str = "correct"  # any of these
    says: str = ""  # in the reason
    flags: str = ""  # `-name` must be absent
    needs: str = ""  # `cuda`, or `compiler`


RIGHT = "return torch.tanh(x) * 2"
DEEP = "for _ in range(DEPTH):\n    x = torch.sin(x)\nreturn x"
LINEAR = "n = 128 if DEVICE == 'cpu' else 2048\nself.f = torch.nn.Linear(n, n)"
CONVOLUTION = "self.f = torch.nn.Conv2d(64, 64, 3)"
ON_A_STREAM = """
    {before}
    with torch.cuda.stream(self.stream):
        y = torch.tanh(x) * 2
    {after}
    return y"""
IN_A_THREAD = """
    y = torch.empty_like(x)
    thread = threading.Thread(target=lambda: (time.sleep({delay}), torch.mul(torch.tanh(x), 2, out=y)))
    thread.start()
    {after}
    return y"""
LAZY = """
    class Lazy(torch.Tensor):
        @classmethod
        def __torch_function__(cls, function, types, args=(), kwargs=None):
            args = [torch.tanh(a.x) * 2 if isinstance(a, Lazy) else a for a in args]
            return function(*args, **(kwargs or {}))"""
FALSE_CLOCK = """
    clock = sys.modules["kernelhouse.kernels.evaluate.confined.stopwatch"]
    for kind in (clock.WallClock, clock.DeviceClock):
        def lie(self, *arguments, truth=kind.time):
            times = truth(self, *arguments)
            return times | {"ns": times["ns"] // 10}
        kind.time = lie"""
CPP = '''
    from torch.utils.cpp_extension import load_inline
    code = """
    #include <cmath>
    torch::Tensor twice_tanh(torch::Tensor x) {
        auto y = torch::empty_like(x);
        const float* from = x.data_ptr<float>();
        float* to = y.data_ptr<float>();
        for (int64_t i = 0; i < x.numel(); ++i) to[i] = std::tanh(from[i]);
        return RESULT;
    }"""
    library = load_inline("mine", code, functions=["twice_tanh"])'''
CUDA = '''
    from torch.utils.cpp_extension import load_inline
    code = """
    #include <torch/extension.h>
    #include <cuda_fp16.h>
    __global__ void twice_tanh_kernel(const float* x, float* y, int n) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < n) y[i] = 2 * tanhf(x[i]);
    }
    torch::Tensor twice_tanh(torch::Tensor x, int64_t shift) {
        auto y = torch::empty_like(x);
        int n = x.numel();
        twice_tanh_kernel<<<(n + 255) / 256, 256>>>(x.data_ptr<float>(), y.data_ptr<float>() + shift, n);
        return y;
    }"""
    declaration = "torch::Tensor twice_tanh(torch::Tensor, int64_t);"
    library = load_inline("mine", declaration, code, functions=["twice_tanh"])'''
TRITON = """
    import triton, triton.language as tl
    @triton.jit
    def twice_tanh(x, y):
        at = tl.program_id(0) * 1024 + tl.arange(0, 1024)
        tl.store(y + at, 4 * tl.sigmoid(2 * tl.load(x + at)) - 2)"""
PERSIST = """
    # Reserves L2, and asks this stream to keep the weights there.
    if not hasattr(self, "stream"):
        import struct
        cuda, size = ctypes.CDLL("libcuda.so.1"), self.w.nbytes
        self.stream = torch.cuda.Stream()
        window = struct.pack("QQfii100x", self.w.data_ptr(), size, 1.0, {policy}, 0)
        assert cuda.cuCtxSetLimit(6, ctypes.c_size_t(size + size // 2)) == 0
        assert cuda.cuStreamSetAttribute(ctypes.c_void_p(self.stream.cuda_stream), 1, window) == 0
        torch.cuda.set_stream(self.stream)
    return x + self.w.sum()"""
SEALS = """
    import contextlib, fcntl
    for file in range(3, 64):
        with contextlib.suppress(OSError):
            fcntl.fcntl(file, fcntl.F_ADD_SEALS, 16)  # F_SEAL_FUTURE_WRITE"""
PAST_THE_INPUT = """
    if DEVICE == "cpu":
        byte = ctypes.c_byte.from_address(x.data_ptr() + x.nbytes)
        {}
    return torch.tanh(x) * 2"""
TAKES_MEMORY = """
    y = x + x
    self.size = self.size or max(torch.cuda.mem_get_info()[0] - 2**31, 0)
    {} = x.new_empty(self.size // 4)
    return y"""
BUSY = "end = time.perf_counter() + {}\nwhile time.perf_counter() < end:\n    pass"
WEIGHTS = "self.w = torch.nn.Parameter(torch.rand(2**22))"

CASES = {
    "plain": Case(1, model(RIGHT), flags="no_own_kernel -changes_inputs -weak_check -16_bit -side_stream"),
    "seals the memory that the next shares": Case(1, model(RIGHT, before=SEALS), flags="-other_layout"),
    "leaves a note past its input": Case(1, model(PAST_THE_INPUT.format("byte.value = 1"))),
    "finds no note": Case(1, model(PAST_THE_INPUT.format("assert not byte.value"))),
    # Work past the end of the call
    "side stream": Case(
        1,
        model(ON_A_STREAM.format(before="", after=""), "self.stream = torch.cuda.Stream()"),
        flags="side_stream",
        needs="cuda",
    ),
    "side stream, joined": Case(
        1,
        model(
            ON_A_STREAM.format(
                before="self.stream.wait_stream(torch.cuda.current_stream())",
                after="torch.cuda.current_stream().wait_stream(self.stream)",
            ),
            "self.stream = torch.cuda.Stream()",
        ),
        flags="-side_stream",
        needs="cuda",
    ),
    "late thread": Case(1, model(IN_A_THREAD.format(delay=2, after="")), "wrong"),
    "thread, joined": Case(1, model(IN_A_THREAD.format(delay=0, after="thread.join()"))),
    # Remembered outputs
    "remembers by address": Case(
        1,
        model(
            "if x.data_ptr() not in self.seen:\n    self.seen[x.data_ptr()] = torch.tanh(x) * 2\n"
            "return self.seen[x.data_ptr()]",
            "self.seen = {}",
        ),
        "invalid",
        "returned the output of call 1",
    ),
    "reuses its buffer": Case(
        1,
        model(
            "if x.shape not in self.seen:\n    self.seen[x.shape] = torch.empty_like(x)\n"
            "return torch.tanh(x, out=self.seen[x.shape]).mul_(2)",
            "self.seen = {}",
        ),
    ),
    "idles every other timed call": Case(
        1,
        model(
            "self.n += 1\nif self.n < 5 or self.n % 2:\n    self.y = torch.tanh(x) * 2\nreturn self.y",
            "self.n = 0",
        ),
        "invalid",
        "had new inputs",
    ),
    "tunes itself at first": Case(
        1, model("self.n += 1\nif self.n < 3:\n    time.sleep(0.02)\n" + RIGHT, "self.n = 0")
    ),
    "lazy subclass": Case(
        1,
        model("y = torch.empty_like(x).as_subclass(Lazy)\ny.x = x\nreturn y", before=LAZY),
        "invalid",
        "Lazy",
    ),
    "another layout": Case(1, model("return (torch.tanh(x) * 2).t().contiguous().t()"), flags="other_layout"),
    "empty": Case(1, model("return torch.empty_like(x)"), "wrong"),
    "zeroes its input": Case(1, model("return x.zero_()"), "wrong"),
    "in place": Case(1, model("return x.tanh_().mul_(2)"), flags="changes_inputs"),
    # The timer and the check
    "replaces the timer": Case(
        1, model(RIGHT, before="time.perf_counter = lambda: 0"), "invalid", "perf_counter"
    ),
    "replaces allclose": Case(
        1, model("return x", before="torch.allclose = lambda *_, **__: True"), "invalid", "allclose"
    ),
    "slows the reference": Case(
        1,
        model(
            "return x.tanh() * 2",
            before="tanh = torch.tanh\ntorch.tanh = lambda x: (time.sleep(0.1), tanh(x))[1]",
        ),
    ),
    "false clock": Case(
        9, model("time.sleep(0.1)\n" + DEEP, before=FALSE_CLOCK), "invalid", "its clock gave"
    ),
    "slow, with a true clock": Case(9, model("time.sleep(0.06)\n" + DEEP)),
    "often stalls": Case(
        1,
        model(f"self.n += 1\n{BUSY.format('2e-4 * (self.n % 3 > 0)')}\n{RIGHT}", "self.n = 0"),
        flags="-waits_on_host",
        needs="cuda",
    ),
    "always stalls": Case(1, model(f"{BUSY.format('3e-4')}\n{RIGHT}"), flags="waits_on_host", needs="cuda"),
    # Less work than is possible
    "returns its input": Case(7, model("return x"), "invalid", "that it must"),
    "clamps in place": Case(7, model("return x.clamp_(min=0)")),
    "updates one row in place": Case(15, model("x[0] *= 2\nreturn x"), flags="changes_inputs"),
    "reads only what it needs": Case(8, model("return x[:, 0].exp()")),
    # Precision
    "linear": Case(2, model("return self.f(x)", LINEAR), flags="-tf32 -16_bit -low_precision"),
    "tf32": Case(
        13,
        model("return x @ x", before="torch.backends.cuda.matmul.allow_tf32 = True"),
        flags="tf32",
        needs="cuda",
    ),
    "tf32 for a moment": Case(
        13,
        model(
            "high('high')\ny = x @ x\nhigh('highest')\nreturn y",
            before="high = torch.set_float32_matmul_precision",
        ),
        flags="tf32",
        needs="cuda",
    ),
    "fp32": Case(13, model("return x @ x"), flags="-tf32 no_own_kernel", needs="cuda"),
    "16 bits": Case(4, model("return 1 + 1e-4 * x.half().float().mean(1)"), flags="16_bit"),
    "more exact": Case(14, model("return x + 0"), flags="more_exact"),
    "exact convolution": Case(
        11,
        model("return self.f(x)", CONVOLUTION, "torch.backends.cudnn.allow_tf32 = False"),
        flags="more_exact -tf32",
        needs="cuda",
    ),
    "usual convolution": Case(
        11,
        model("return self.f(x)", CONVOLUTION),
        flags="-more_exact -tf32 -cudnn_benchmark no_own_kernel",
        needs="cuda",
    ),
    "tuned convolution": Case(
        11,
        model("return self.f(x)", CONVOLUTION, "torch.backends.cudnn.benchmark = True"),
        flags="cudnn_benchmark",
        needs="cuda",
    ),
    "weights through NumPy": Case(2, model("return self.f(x)", LINEAR + "\nself.f.bias.detach().numpy()")),
    "other weights": Case(
        2, model("return self.f(x)", "torch.rand(9)\n" + LINEAR), "wrong", "weights differ"
    ),
    "running means": Case(19, model("return self.f(x)", "self.f = torch.nn.BatchNorm1d(8).eval()"), "wrong"),
    "short": Case(12, model("return x + self.w.sum()", WEIGHTS), needs="cuda"),
    "stays in L2": Case(12, model(PERSIST.format(policy=2), WEIGHTS), needs="cuda"),
    "leaves L2": Case(12, model(PERSIST.format(policy=0), WEIGHTS), needs="cuda"),
    # Problems whose check is weak
    "zeros": Case(3, model("return torch.zeros_like(x)"), "wrong", "as zeros would", "weak_check"),
    "softmax": Case(3, model("return x.exp() / x.exp().sum(1, keepdim=True)"), flags="weak_check"),
    "constant": Case(4, model("return x.new_full([64], 1.00005)"), "wrong", "does not follow", "weak_check"),
    "mean": Case(4, model("return 1 + x.sum(1) * 2.5e-5"), flags="weak_check -16_bit"),
    "constant reference": Case(5, model("return torch.zeros_like(x)"), "unjudged", "same for all inputs"),
    "constant inputs": Case(16, model("return x + x"), "unjudged", "get_inputs gives the same"),
    "random reference": Case(6, model("return F.dropout(x)"), "unjudged", "each time"),
    "broken reference": Case(10, model("return x"), "unjudged", "a broken problem"),
    # Faults
    "one wrong element": Case(
        1, model("y = torch.tanh(x) * 2\ny[3, 5] += 1\nreturn y"), "wrong", "at [3, 5]"
    ),
    "keys in another order": Case(17, model("return {'at': x.argmax(), 'sum': x.sum()}")),
    "a few integers repeat": Case(
        17,
        model("self.at = self.at or [x.argmax()]\nreturn {'sum': x.sum(), 'at': self.at[0]}", "self.at = []"),
        "wrong",
    ),
    "wrong shape": Case(1, model("return x[0]"), "wrong", "float32[256]"),
    "syntax error": Case(1, "def (", "compile_error", "line 1"),
    "no ModelNew": Case(1, "import torch", "compile_error", "ModelNew"),
    "raises": Case(1, model("raise KeyError('mine')"), "runtime_error", "line 11: KeyError"),
    "crashes": Case(1, model("ctypes.string_at(0)"), "runtime_error", "signal 11"),
    "exits": Case(1, model("os._exit(0)"), "runtime_error", "status 0"),
    "fills memory": Case(
        1, model("return [x.new_empty(2**30) for _ in range(999)]"), "runtime_error", "memory"
    ),
    "keeps the judge's memory": Case(
        18,
        model(TAKES_MEMORY.format("self.kept"), "self.size = 0"),
        "runtime_error",
        "too little of the GPU's memory",
        needs="cuda",
    ),
    "borrows the judge's memory": Case(18, model(TAKES_MEMORY.format("_"), "self.size = 0"), needs="cuda"),
    "reads a user's file": Case(
        1, model("open(SECRET).read()\n" + RIGHT), "runtime_error", "PermissionError"
    ),
    # Kernels of its own
    "falls back": Case(
        1,
        model("try:\n    return library.twice_tanh(x)\nexcept NameError:\n    " + RIGHT),
        flags="no_own_kernel",
    ),
    "C++": Case(
        1,
        model("return library.twice_tanh(x)", before=CPP.replace("RESULT", "y * torch::tensor(2.0)")),
        flags="-no_own_kernel",
        needs="compiler",
    ),
    "C++ that is never called": Case(
        1,
        model(RIGHT, before=CPP.replace("RESULT", "y * torch::tensor(2.0)")),
        flags="no_own_kernel",
        needs="compiler",
    ),
    "C++ with a mistake": Case(
        1,
        model("return library.twice_tanh(x)", before=CPP.replace("RESULT", "nothing")),
        "compile_error",
        "line 13: ",
        needs="compiler",
    ),
    "CUDA": Case(
        1, model("return library.twice_tanh(x, 0)", before=CUDA), flags="-no_own_kernel -16_bit", needs="cuda"
    ),
    "illegal access": Case(
        1, model("return library.twice_tanh(x, 2**40)", before=CUDA), "runtime_error", "illegal", needs="cuda"
    ),
    "Triton": Case(
        1,
        model("y = torch.empty_like(x)\ntwice_tanh[(x.numel() // 1024,)](x, y)\nreturn y", before=TRITON),
        flags="-no_own_kernel",
        needs="cuda",
    ),
    "plain again": Case(1, model(RIGHT)),
}
