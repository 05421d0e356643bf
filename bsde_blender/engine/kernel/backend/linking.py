"""Links object code and `system.c` into a library. zig does that for any target, on any machine."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from ..library import BACKEND, DEBUG
from .targets import Target

OPTIONS = {
    "windows": ["-lkernel32", "-lapi-ms-win-core-synch-l1-2-0", "-lapi-ms-win-crt-heap-l1-1-0"],
    "macos": ["-lc", "-fno-compiler-rt"],
    "linux": ["-lc", "-fno-compiler-rt", "-Bsymbolic", "-z", "defs"],
}


class LinkError(Exception):
    pass


def link(objects: dict[str, bytes], target: Target, cache: Path) -> bytes:
    """The library keeps the names of its functions. They are small, and make a user's crash report readable."""
    with tempfile.TemporaryDirectory() as scratch:
        for symbol, code in objects.items():
            Path(scratch, f"{symbol}.o").write_bytes(code)
        Path(scratch, "system.c").write_bytes((BACKEND / "system.c").read_bytes())
        output = f"bsde{target.suffix}"
        command = [
            *(sys.executable, "-m", "ziglang", "build-lib", "-dynamic", "-OReleaseFast", f"-femit-bin={output}"),
            *("-target", target.zig_target, "-mcpu=baseline", *OPTIONS[target.system]),
            *("-cflags", "-Wall", "-Werror", f"-DLEVEL_{target.level}", *["-DDEBUG"] * DEBUG, *["-g0"] * (not DEBUG)),
            *("--", "system.c", *(f"{symbol}.o" for symbol in objects)),
        ]
        env = os.environ | dict.fromkeys(("ZIG_GLOBAL_CACHE_DIR", "ZIG_LOCAL_CACHE_DIR"), str(cache))
        result = subprocess.run(command, cwd=scratch, env=env, capture_output=True, text=True, errors="replace")
        if result.returncode:
            raise LinkError(f"The engine could not be linked for {target.name}:\n{result.stderr}")
        return Path(scratch, output).read_bytes()
