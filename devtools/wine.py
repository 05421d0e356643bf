"""Windows' Python with Blender's Windows wheel, under Wine on Linux. On ARM, box64 emulates the processor.

`python -m devtools.wine FOLDER [arguments]` runs the Python that `set_up` has put in a folder.
"""

import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from . import debian
from .host import CACHE, Unavailable, requirements, run, say

IS_EMULATED = platform.machine() != "x86_64"
WINE = "/usr/lib/wine"
PACKAGES = "dash,coreutils,grep,sed,util-linux,libc-bin,libstdc++6,libfreetype6,libunwind8,wine64:amd64"
# Has the kernel hand x86-64 programs to box64: the start of their ELF header, and a mask. The rule is made in a
# namespace of its own, which needs Linux 6.7, so the machine is not changed.
BOX64_RULE = r":box64:M::\x7fELF\x02" + r"\x00" * 13 + r"\x3e:\xff\xff\xff\xff\xff" + r"\x00" * 13 + r"\xff:/box64:"
RULES = "/proc/sys/fs/binfmt_misc"
REGISTER = f'mount -t binfmt_misc none {RULES} && printf %s "$0" > {RULES}/register && exec "$@"'
# box64's defaults trade exact floating point and the order of memory for speed.
BOX64_SETTINGS = {
    "LOG": "0",
    "NOBANNER": "1",
    "DYNAREC_FASTNAN": "0",
    "DYNAREC_FASTROUND": "0",
    "DYNAREC_STRONGMEM": "1",
}
NOISE = re.compile(rb"\[\S*BOX64.*\n")  # It misses libraries for sound, video and devices, which no test needs.
# Wine often kills a Python that is slow to exit, so a small parent reports the true status.
PARENT = "import subprocess, sys; sys.exit(min(subprocess.call([sys.executable, *sys.argv[1:]]), 255))"


def _root() -> Path:
    architectures = "arm64,amd64" if IS_EMULATED else "amd64"
    return debian.unpack(
        "wine", "trixie", "--variant=extract", f"--architectures={architectures}", f"--include={PACKAGES}"
    )


def _on_drive(text: str) -> str:
    return f"Z:{text}" if text.startswith("/") else text


def _wine(home: Path, *arguments: str) -> int:
    """Each home has a prefix of its own, because two Blenders in one prefix crash."""
    command = debian.entering(_root(), home)
    if IS_EMULATED:
        box64 = debian.unpack("box64", "sid", "--variant=extract", "--include=box64") / "usr" / "bin" / "box64"
        namespace = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c", REGISTER, BOX64_RULE]
        command = [*namespace, *command, "--ro-bind", str(box64), "/box64"]
    python = _on_drive(str(home / "python"))
    env = {"BOX64_AVX": "2"} | os.environ | {f"BOX64_{name}": value for name, value in BOX64_SETTINGS.items()}
    env |= {name: _on_drive(env[name]) for name in ("BLENDER_USER_RESOURCES",) if name in env}
    env |= {
        "HOME": str(home),
        "XDG_RUNTIME_DIR": str(home),
        "LANG": "C.UTF-8",
        "WINEPREFIX": str(home / "prefix"),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe=;ucrtbase=n,b",  # Microsoft's C runtime, not Wine's
        "WINEPATH": f"{python};{python}/Library/bin".replace("/", "\\"),
    }
    script = f'{WINE}/wine64 "$@"; status=$?; {WINE}/wineserver64 -w; exit $status'
    # Python for Windows does not start unless its streams are pipes.
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen([*command, "sh", "-c", script, "sh", *arguments], env=env, **pipes) as process:  # type: ignore[call-overload]
        process.stdin.close()
        for line in process.stdout:
            os.write(sys.stdout.fileno(), NOISE.sub(b"", line))
    return int(process.returncode)


def _install_python(folder: Path, version: str, packages: list[str]) -> None:
    if sys.platform != "linux" or not shutil.which("micromamba"):
        raise Unavailable("it needs Linux, and micromamba to get Python for Windows from conda-forge")
    source = ["--root-prefix", str(CACHE / "conda"), "--channel=conda-forge", "--platform=win-64"]
    run("micromamba", "create", "--quiet", "--yes", *source, "--prefix", folder, f"python={version}")
    wanted = ["--platform=win_amd64", f"--python-version={version}", "--only-binary=:all:", *packages]
    site = folder / "Lib" / "site-packages"
    with tempfile.TemporaryDirectory() as wheels:
        run(sys.executable, "-m", "pip", "download", "--quiet", "--dest", wheels, *wanted)
        for wheel in Path(wheels).iterdir():
            shutil.unpack_archive(wheel, site, "zip")
    for module in list(site.glob("*.data/*lib/*")):  # where the wheel of bpy 4.2 has it
        module.rename(site / module.name)


def _make_prefix(home: Path) -> None:
    """Wine needs zlib to boot, which a script of Debian's package would have put in place."""
    system, drives = home / "prefix" / "drive_c" / "windows" / "system32", home / "prefix" / "dosdevices"
    system.mkdir(parents=True)
    shutil.copy(_root() / "usr" / "x86_64-w64-mingw32" / "lib" / "zlib1.dll", system)
    drives.mkdir()
    (drives / "c:").symlink_to("../drive_c")
    (drives / "z:").symlink_to("/")
    _wine(home, "wineboot", "--init")


def set_up(version: str, python_version: str, packages: list[str]) -> list[str]:
    """The command that runs such a Python."""
    home = CACHE / f"wine-bpy-{version}"
    if not (home / "ready").exists():
        say(f"Setting up Wine and bpy {version} for Windows in {home}")
        shutil.rmtree(home, ignore_errors=True)
        tools = [each for each in requirements("dev") if each.startswith(("pytest", "scipy"))]
        _install_python(home / "python", python_version, [*packages, *tools, "colorama"])  # for pytest on Windows
        _make_prefix(home)
        (home / "ready").touch()
    return [sys.executable, "-m", "devtools.wine", str(home)]


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    sys.exit(_wine(folder, str(folder / "python" / "python.exe"), "-c", PARENT, *map(_on_drive, sys.argv[2:])))
