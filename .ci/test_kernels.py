"""Compiles every kernel with NVRTC and with hipRTC, which need no GPU.

LOCKSTEP_NVRTC_OLDEST and LOCKSTEP_NVRTC_NEWEST name the libnvrtc.so of the oldest and the newest
CUDA that Lockstep supports, and LOCKSTEP_HIPRTC a libhiprtc.so. `.ci/run` installs them.
"""

import ctypes
import os
import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent

NVIDIA = ["-DLOCKSTEP_WARP_SIZE=32", "-DLOCKSTEP_WARP_MASK=0xffffffffu"]
AMD = [
    "-DLOCKSTEP_WARP_SIZE=64",
    "-DLOCKSTEP_WARP_MASK=0xffffffffffffffffull",
    "-DHIP_ENABLE_WARP_SYNC_BUILTINS",
    "-ffp-contract=on",
]

# By architecture: the variable that names its compiler, and the options that the Java code passes.
# The last one spares most of the optimiser's time. sm_60 is the first with atomicAdd for doubles.
TARGETS = {
    "sm_60": ("LOCKSTEP_NVRTC_OLDEST", [*NVIDIA, "--gpu-architecture=sm_60", "--device-debug"]),
    "sm_121": (
        "LOCKSTEP_NVRTC_NEWEST",
        [*NVIDIA, "--gpu-architecture=sm_121", "--Ofast-compile=max"],
    ),
    "gfx90a": ("LOCKSTEP_HIPRTC", [*AMD, "--offload-arch=gfx90a", "-O1"]),
    "gfx942": ("LOCKSTEP_HIPRTC", [*AMD, "--offload-arch=gfx942", "-O1"]),
}


def fused_shape(features: int) -> tuple[int, int]:
    """Returns the threads for a row and the features for a thread, as ml's Java code picks them."""
    threads = 1
    while threads * 16 < features or threads < min(32, features // 2):
        threads *= 2
    return threads, (features - 1) // threads + 1


FUSED_SHAPES = sorted({fused_shape(features) for features in range(1, 8192 + 1)})
TREE_KERNELS = """binRows largestValue listRows countRows subtractBins searchSlots chooseSplits
moveRows addTree sumLosses"""
REALS = ["float", "double"]
CONVERSIONS = ["float, double", "double, Long", "Long, int"]

# The names that the Java code can pass to Device.compile. In float, some shapes stand for all.
INSTANCES = [
    "denseMoments<0>",
    "emptyBins<0>",
    "toFloats<0>",
    "fusedSparse<4>",
    "sparseScores<0>",
    "weighRows<0>",
    "scatter<true>",
    "scatter<false>",
    *(f"{kernel}<{real}>" for kernel in ["addColumns", "expand", "gather"] for real in REALS),
    *(f"applyLoss<{real}, {pointwise}>" for real in REALS for pointwise in ["true", "false"]),
    *(f"fused<double, {threads}, {items}>" for threads, items in FUSED_SHAPES),
    *(f"fused<float, {threads}, {items}>" for threads, items in FUSED_SHAPES[::8]),
    # The kernels of trees.
    *(
        f"{kernel}<{bin_type}>"
        for kernel in TREE_KERNELS.split()
        for bin_type in ["Narrow", "Wide"]
    ),
    "sumLeaves",
    # The kernels of ALS.
    "countIds<0>",
    "findRows<0>",
    "numberInTiles<0>",
    "numberInLists<0>",
    "moveRatings<0>",
    "scorePairs",
    "sumRatings<0>",
    "solveRows<0>",
    "keepHighest",
    # The kernels of minibatches.
    "pickRows",
    "copyDense",
    "countEntries",
    "copySparse",
    # The kernels of matrices, with the sample expression in expression.cu.
    *(f"{copy}<{types}>" for copy in ["convertDense", "convertSparse"] for types in CONVERSIONS),
    *(f"{step}Product<{real}>" for step in ["sparse", "scatter", "finish"] for real in REALS),
    *(f"mapElements<{real}, {target}>" for real in REALS for target in [real, "Long"]),
    *(f"reduceElements<{real}, int, {name}>" for real in REALS for name in ["SUM", "ARGMAX"]),
    # The examples' kernels.
    "addPowers",
    "histogram",
]

# The options that the Java code passes with a kernel.
OPTIONS = {"histogram": ["-DFEATURES=8", "-DBINS=32"]}


def losses() -> list[tuple[str, str]]:
    """Returns the shape and the code of each of ml's losses, which may start with a constant."""
    found = []
    for file in sorted(ROOT.glob("ml/src/main/**/*.java")):
        java = file.read_text("utf-8")
        constants = dict(re.findall(r'String (\w+) =\s*"""(.*?)"""', java, re.S))
        made = re.findall(r'new Loss\(\s*Loss.Shape.(\w+),\s*(\w*)[\s+]*"""(.*?)"""', java, re.S)
        assert len(made) == java.count("new Loss("), f"A loss in {file} is no text block."
        found += [(shape, constants.get(start, "") + code) for shape, start, code in made]
    return found


def with_loss(code: str, loss: str) -> str:
    """Completes CUDA code that calls a loss, as ml's Java code does."""
    return f"{code}LOSS {{\n{loss.replace('double', 'real')}}}\n" if "LOSS;" in code else code


def sources() -> dict[str, str]:
    """Returns the CUDA code of the *.cu resources and of Java's text blocks, by file name."""
    found = {}
    for file in ROOT.glob("*/src/main/**/*.cu"):
        parts = [*file.parent.glob("*.cuh"), file]  # The Java code puts its folder's header first.
        found[str(file)] = "".join(part.read_text("utf-8") for part in parts)
    for file in ROOT.glob("*/src/main/**/*.java"):
        for index, block in enumerate(re.findall(r'"""(.*?)"""', file.read_text("utf-8"), re.S)):
            if "__global__" in block:
                found[f"{file}-{index}.cu"] = block
    return found


def kernels(code: str) -> list[str]:
    code = re.sub(
        r"//[^\n]*|/\*.*?\*/|__launch_bounds__\((?:[^()]|\([^()]*\))*\)", "", code, flags=re.S
    )
    return re.findall(r"__global__[^(]*?(\w+)\s*\(", code)


def instances(code: str) -> list[str]:
    """Returns the listed instances of the code's kernels, and fails if a kernel has none."""
    names = []
    for kernel in kernels(code):
        listed = [name for name in INSTANCES if name.partition("<")[0] == kernel]
        assert listed, f"The kernel {kernel} has no instance in INSTANCES."
        names += listed
    return names


def compile_for(architecture: str, file: str, code: str, names: list[str] | None = None) -> None:
    """Compiles instances, by default all, to machine code, or fails with the compiler's log."""
    variable, options = TARGETS[architecture]
    library = ctypes.CDLL(os.environ[variable])
    on_amd = architecture.startswith("gfx")

    def call(name: str, *arguments: object) -> int:
        return int(getattr(library, ("hiprtc" if on_amd else "nvrtc") + name)(*arguments))

    names = names or instances(code)
    options = options + [option for name in names for option in OPTIONS.get(name, [])]
    if on_amd:
        (prelude,) = ROOT.glob("native/src/main/**/prelude.cuh")
        code = prelude.read_text("utf-8") + code
        names = names + [f"lockstepParameters<decltype(lockstepSizesOf({name}))>" for name in names]
    program, size = ctypes.c_void_p(), ctypes.c_size_t()
    pointer = ctypes.byref(program)
    assert call("CreateProgram", pointer, code.encode(), b"kernel.cu", 0, None, None) == 0
    try:
        for name in names:
            assert call("AddNameExpression", program, name.encode()) == 0
        argv = (ctypes.c_char_p * len(options))(*map(str.encode, options))
        result = call("CompileProgram", program, len(options), argv)
        assert call("GetProgramLogSize", program, ctypes.byref(size)) == 0
        log = ctypes.create_string_buffer(size.value + 1)
        assert call("GetProgramLog", program, log) == 0
        assert result == 0, f"{file} does not compile for {architecture}:\n{log.value.decode()}"
        assert call("GetCodeSize" if on_amd else "GetCUBINSize", program, ctypes.byref(size)) == 0
        assert size.value > 0
    finally:
        call("DestroyProgram", pointer)


def test_every_instance_compiles() -> None:
    with ThreadPoolExecutor() as pool:
        for file, code in sources().items():
            whole = with_loss(code, dict(losses())["POINTWISE"])
            list(pool.map(partial(compile_for, file=file, code=whole), TARGETS))


@pytest.mark.parametrize("architecture", TARGETS)
def test_every_loss_compiles(architecture: str) -> None:
    (file,) = ROOT.glob("ml/src/main/**/kernels.cu")
    for shape, loss in losses():
        pointwise = shape == "POINTWISE"
        names = [f"applyLoss<{real}, {str(pointwise).lower()}>" for real in REALS]
        names += [f"fused<{real}, 32, 2>" for real in REALS if pointwise]
        compile_for(architecture, file.name, with_loss(file.read_text("utf-8"), loss), names)


def test_the_list_and_the_sources_have_the_same_kernels() -> None:
    assert {name for code in sources().values() for name in instances(code)} == set(INSTANCES)


@pytest.mark.parametrize("architecture", TARGETS)
def test_an_error_in_one_instance_fails(architecture: str) -> None:
    code = 'template <bool B> __global__ void scatter() { static_assert(B, "only for true"); }'

    with pytest.raises(AssertionError, match="only for true"):
        compile_for(architecture, "broken.cu", code)


@pytest.mark.parametrize("architecture", TARGETS)
def test_an_error_that_only_the_assembler_sees_fails(architecture: str) -> None:
    code = "__global__ void addPowers(int *x) { __shared__ int all[1 << 20]; *x = all[*x]++; }"

    with pytest.raises(AssertionError, match="too much shared data|local memory .* exceeds"):
        compile_for(architecture, "broken.cu", code)


def test_a_kernel_that_is_not_listed_fails() -> None:
    with pytest.raises(AssertionError, match="The kernel added has no instance"):
        instances("template <int> __global__ void __launch_bounds__(max(1, 2))\n added(int *x) {}")
