"""What the build refuses, and what a debug build tells."""

import math
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from bsde_blender.engine import tolerances
from bsde_blender.engine.kernel.backend import BuildError
from bsde_blender.engine.kernel.backend.machine_code import object_code
from bsde_blender.engine.kernel.backend.sources import reach_of
from bsde_blender.engine.kernel.backend.targets import targets_of
from bsde_blender.engine.kernel.backend.translate import bitcode_of
from bsde_blender.engine.kernel.program import Entry, kernel

ROOT = Path(__file__).parents[2]
BUILD = sys.executable, "-m", "bsde_blender.engine.kernel.backend.build"
OVERRUN = """
from bsde_blender.engine import World
from bsde_blender.engine.world.edits import disable
world = World()
disable(world._storage.state, 1234)
"""
PRINTING = """
from bsde_blender.engine.kernel.program import entry
from bsde_blender.engine.kernel.vectors import Vec3

@entry
def talk(count: int) -> None:
    print(count, Vec3(0.5, 1.0, -2.25), count > 2)
"""


@kernel
def talks(x):
    print(x)
    return x


@kernel
def waves(x):
    return math.sin(x)


def reads_a_module() -> float:
    return tolerances.REFERENCE_GRAVITY


def calls_talks(x: float) -> float:
    return talks(x)


def calls_waves(x: float) -> float:
    return waves(x)


@pytest.mark.parametrize(
    ("function", "message"), [(calls_talks, r"\.talks needs .*Py"), (calls_waves, r"\.waves needs .*sin")]
)
def test_an_unknown_symbol_fails_the_build_and_names_its_kernel(function, message):
    entry = Entry(function, "entry")
    with pytest.raises(BuildError, match=message):
        object_code(bitcode_of(entry), entry.symbol, targets_of("windows-x64")[0])


@pytest.fixture(scope="module")
def debugging():
    def run(*command, cwd=ROOT):
        env = os.environ | {"BSDE_DEBUG": "1"}
        return subprocess.run(command, cwd=cwd, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    built = run(*BUILD)
    assert built.returncode == 0, built.stdout
    return run


def test_kernels_stay_within_bounds(debugging):
    tests = (
        "test_world.py::test_any_number_of_threads_gives_the_same_bits",
        "test_laws.py::test_retaken_rounds_give_the_same_bits_on_any_number_of_threads",
        "test_shapes.py",
        "test_any_calls.py",
    )
    result = debugging(sys.executable, "-m", "pytest", "-qp", "no:cacheprovider", *(f"tests/engine/{t}" for t in tests))
    assert result.returncode == 0, result.stdout[-3000:]


def test_a_bounds_error_names_the_kernel_and_its_line(debugging):
    said = debugging(sys.executable, "-c", OVERRUN).stdout
    found = re.search(r"IndexError: world\.edits\.\w+ \(edits\.py, line (\d+)\) used index 1234 of 16 items", said)
    assert found, said
    source = (ROOT / "bsde_blender" / "engine" / "world" / "edits.py").read_text("utf-8").splitlines()
    assert "state.bodies[index]" in source[int(found[1]) - 1]


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("gdb"), reason="needs gdb on Linux")
def test_gdb_shows_the_kernels_of_a_stack(debugging):
    commands = "set breakpoint pending on", "break bsde_system_out_of_bounds", "run", "backtrace 3"
    said = debugging(
        "gdb", "-batch", *(f"-ex={each}" for each in commands), "--args", sys.executable, "-c", OVERRUN
    ).stdout
    assert re.search(r"#\d .*world\.edits\.disable\b.*/edits\.py:\d+", said), said


def test_a_kernel_can_print_in_a_debug_build(debugging, tmp_path):
    shutil.copytree(ROOT / "bsde_blender", tmp_path / "bsde_blender", ignore=shutil.ignore_patterns("built"))
    (tmp_path / "bsde_blender" / "engine" / "talking.py").write_text(
        PRINTING.replace("count > 2", f"count > -{time.time_ns()}")
    )  # new to the cache
    assert "Compiling 1 of" in debugging(*BUILD, cwd=tmp_path).stdout
    said = debugging(sys.executable, "-c", "from bsde_blender.engine.talking import talk; talk(7)", cwd=tmp_path).stdout
    assert said == "talking.talk (talking.py, line 7): 7 0.5 1 -2.25 1\n"


def test_a_kernel_cannot_read_what_the_cache_would_not_notice():
    with pytest.raises(TypeError, match="reads tolerances"):
        reach_of(Entry(reads_a_module, "entry"))
