"""The kinds of machine that the engine is compiled for."""

from typing import NamedTuple

from ..library import PLATFORMS
from . import BuildError

# LLVM's triple and zig's target after the chip, and a library's suffix. The versions are the oldest of Blender 4.2.
SYSTEMS = {
    "windows": ("pc-windows-msvc", "windows-gnu", ".dll"),
    "macos": ("apple-macosx11.0", "macos.11.0", ".dylib"),
    "linux": ("unknown-linux-gnu", "linux-gnu.2.28", ".so"),
}
# The levels of each chip, fastest first, as the last fields of `Target`. Of x86-64-v3 only AVX2 and FMA are used,
# because virtual machines and emulators often hide the rest. `system.c` asks the processor for the same.
LEVELS = {
    "x64": (("avx2", "x86-64-v3", "-bmi,-bmi2,-f16c,-lzcnt,-movbe", True), ("sse4", "x86-64-v2", "", False)),
    "arm64": (("neon", "generic", "", True),),
}


class Target(NamedTuple):
    system: str
    chip: str
    level: str
    cpu: str
    features: str
    has_fma: bool

    @property
    def name(self) -> str:
        return f"{self.system}-{self.chip}-{self.level}"

    @property
    def triple(self) -> str:
        return f"{self._architecture}-{SYSTEMS[self.system][0]}"

    @property
    def zig_target(self) -> str:
        return f"{self._architecture}-{SYSTEMS[self.system][1]}"

    @property
    def suffix(self) -> str:
        return SYSTEMS[self.system][2]

    @property
    def _architecture(self) -> str:
        return "x86_64" if self.chip == "x64" else "aarch64"


def targets_of(platform: str) -> list[Target]:
    if platform not in PLATFORMS:
        raise BuildError(f"The engine cannot be built for {platform}, only for {', '.join(PLATFORMS)}")
    system, chip = platform.split("-")
    return [Target(system, chip, *level) for level in LEVELS[chip]]
