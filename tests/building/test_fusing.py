"""The fused multiply-add of old processors has the bits of exact arithmetic, rounded once."""

import ctypes
from fractions import Fraction

import numpy as np
import pytest

from bsde_blender.engine.kernel import library
from bsde_blender.engine.kernel.backend.linking import link
from bsde_blender.engine.kernel.backend.machine_code import object_code
from bsde_blender.engine.kernel.backend.targets import targets_of
from bsde_blender.engine.kernel.backend.translate import bitcode_of
from bsde_blender.engine.kernel.layout import Table, WideRecord
from bsde_blender.engine.kernel.program import Entry, formula


class Sum(WideRecord):
    first: float
    second: float
    addend: float
    result: float


@formula
def multiply_add(first, second, addend):
    return first * second + addend


def fill_results(sums: Table[Sum]) -> None:
    for each in sums:
        each.result = multiply_add(each.first, each.second, each.addend)


@pytest.fixture(scope="module")
def emulated(tmp_path_factory):
    """This machine's processor is treated as one without the instruction."""
    entry, folder = Entry(fill_results, "entry"), tmp_path_factory.mktemp("fusing")
    target = targets_of(library.this_platform())[-1]._replace(has_fma=False)
    path = folder / f"fusing{target.suffix}"
    path.write_bytes(link({entry.symbol: object_code(bitcode_of(entry), entry.symbol, target)}, target, folder))
    function = ctypes.CDLL(str(path))[entry.symbol]

    def compute(*operands):
        rows = np.stack([*operands, operands[0]]).astype(np.float32).reshape(4, -1, 4).swapaxes(0, 1).copy()
        unused = ctypes.byref(ctypes.c_int64())
        function(unused, unused, (ctypes.c_int64 * 3)(rows.ctypes.data, len(rows), len(rows)))
        return rows[:, 3].ravel()

    return compute


def rounded_once(first, second, addend):
    exact = Fraction(float(first)) * Fraction(float(second)) + Fraction(float(addend))
    guess = np.float32(float(exact))
    near = [np.nextafter(guess, np.float32(-np.inf)), guess, np.nextafter(guess, np.float32(np.inf))]
    return min(near, key=lambda each: (abs(Fraction(float(each)) - exact), each.view(np.uint32) % 2))


def test_sums_of_all_sizes_down_to_subnormal_ones(emulated):
    dice = np.random.default_rng(0)
    first, second = (dice.normal(size=(2, 2000)) * 2.0 ** dice.integers(-75, 40, (2, 2000))).astype(np.float32)
    addend = (first * second * dice.choice([-1, -1.0000001, 1e-9, 3e7, 0.3], 2000)).astype(np.float32)
    assert emulated(first, second, addend).tolist() == list(map(rounded_once, first, second, addend))


def test_products_that_lie_halfway_are_tipped_by_the_least_addend(emulated):
    dice = np.random.default_rng(1)
    odd = 2 * dice.integers(2048, 2896, (2, 1000)) + 1  # Their products have 25 bits, and the last is set.
    first, second, addend = (np.float32(each) * dice.choice(np.float32([-1, 1]), 1000) for each in (*odd, 1e-20))
    expected = list(map(rounded_once, first, second, addend))
    assert emulated(first, second, addend).tolist() == expected
    assert (np.float32(np.float64(first) * second + addend) != expected).any()  # as rounding twice would give


def test_zeros_and_numbers_that_are_not_finite(emulated):
    cases = [(-0.0, 1, -0.0), (1, 1, -1), (np.inf, 1, 1), (1, 1, -np.inf), (3e38, 2, -3e38), (3e38, 2, 0)]
    results = emulated(*np.transpose([*cases, (np.inf, 0, 1), (np.inf, 1, -np.inf)]))
    assert results[:6].tobytes() == np.float32([-0.0, 0.0, np.inf, -np.inf, 3e38, np.inf]).tobytes()
    assert np.isnan(results[6:]).all()
