"""Links object code and `system.c` into a library. zig does that for any target, on any machine."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from ..library import BACKEND, DEBUG
from . import BuildError
from .targets import Target

# Only what each system itself has
OPTIONS = {
    "windows": ["ntdll.lib", "-lkernel32", "-lapi-ms-win-core-synch-l1-2-0", "-lapi-ms-win-crt-heap-l1-1-0"],
    "macos": ["-lc"],
    "linux": ["-lc", "-Bsymbolic", "-z", "defs"],
}
# What LLVM's code for Windows calls unasked. zig's own list for ntdll leaves these out.
FROM_NTDLL = "LIBRARY ntdll.dll\nEXPORTS\nmemcpy\nmemmove\nmemset\n__chkstk\n"
DLLTOOL_MACHINES = {"x64": "i386:x86-64", "arm64": "arm64"}


def link(objects: dict[str, bytes], target: Target, cache: Path) -> bytes:
    """The library is not stripped. The names of its functions are small, and make a user's crash report readable."""

    def zig(*arguments: str) -> None:
        env = os.environ | dict.fromkeys(("ZIG_GLOBAL_CACHE_DIR", "ZIG_LOCAL_CACHE_DIR"), str(cache))
        command = [sys.executable, "-m", "ziglang", *arguments]
        result = subprocess.run(command, cwd=scratch, env=env, capture_output=True, text=True, errors="replace")
        if result.returncode:
            raise BuildError(f"The engine could not be linked for {target.name}:\n{result.stderr}")

    with tempfile.TemporaryDirectory() as scratch:
        for symbol, code in objects.items():
            Path(scratch, f"{symbol}.o").write_bytes(code)
        shutil.copy(BACKEND / "system.c", scratch)
        if target.system == "windows":
            Path(scratch, "ntdll.def").write_text(FROM_NTDLL)
            zig("dlltool", "-m", DLLTOOL_MACHINES[target.chip], "-d", "ntdll.def", "-l", "ntdll.lib")
        output = f"bsde{target.suffix}"
        zig(
            *("build-lib", "-dynamic", "-OReleaseFast", "-fno-compiler-rt", f"-femit-bin={output}"),
            *("-target", target.zig_target, "-mcpu=baseline", *OPTIONS[target.system]),
            *("-cflags", "-Wall", "-Werror", f"-DLEVEL_{target.level}", "-DDEBUG" if DEBUG else "-g0", "--"),
            *("system.c", *(f"{symbol}.o" for symbol in objects)),
        )
        return Path(scratch, output).read_bytes()
