"""Finds the engine's machine code, or has it built, and loads it. Importing this loads no large library.

The code is one file for each version of the sources and kind of CPU. It holds plain object code, which depends on
neither Python nor numba: those are needed only by the process that builds it. So an extension zip can carry it.
"""

import ctypes
import hashlib
import io
import os
import platform
import subprocess
import sys
import tempfile
import threading
import zipfile
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from . import sealed

ENGINE = Path(__file__).parents[1]
CARRIED = ENGINE / "kernel" / "compiled"  # where build.py puts the code in a zip
CHECK_BOUNDS = os.environ.get("NUMBA_BOUNDSCHECK") == "1"

_folder = Path.home() / ".cache" / "bsde" / "kernels"
_loading = threading.Lock()
_addresses: dict[str, int] = {}
_engines: list[Any] = []  # they own the loaded code


def use_folder(path: str | Path) -> None:
    """Keep compiled code in `path`, unless the environment variable BSDE_CACHE names another folder."""
    global _folder
    _folder = Path(path)


@cache
def cpu() -> str:
    """The CPU level to compile for. A level, not a model, so that other machines can run the same code."""
    if platform.machine().lower() not in ("x86_64", "amd64"):
        return "generic"
    from llvmlite import binding

    features = binding.get_host_cpu_features()
    needed = ("avx2", "fma", "bmi", "bmi2", "f16c", "lzcnt", "movbe")
    return "x86-64-v3" if all(features.get(name) for name in needed) else "x86-64-v2"


def target_machine() -> Any:
    from llvmlite import binding

    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    target = binding.Target.from_triple(binding.get_process_triple())
    relocation = "static" if cpu().startswith("x86") else "default"  # as MCJIT needs it
    return target.create_target_machine(cpu=cpu(), opt=3, reloc=relocation, codemodel="jitdefault", jit=True)


version_of = cache(metadata.version)


def stamp(sources: Path) -> str:
    """A hash of the sources under a folder and of all else that decides the machine code."""
    compilers = [version_of(name) for name in ("numba", "llvmlite")]
    digest = hashlib.sha256(f"{sys.platform} {platform.machine()} {cpu()} {CHECK_BOUNDS} {compilers}".encode())
    for source in sorted(sources.rglob("*.py"), key=Path.as_posix):
        digest.update(source.read_bytes())
    return digest.hexdigest()[:24]


@cache
def bundle_name() -> str:
    return f"kernels-{stamp(ENGINE)}.zip"


def folder() -> Path:
    return Path(os.environ.get("BSDE_CACHE", _folder)).absolute()


def _cached_bundle() -> Path:
    return folder() / bundle_name()


def python_process(arguments: list[str], **options: Any) -> subprocess.Popen[Any]:
    """Another Python that can import what this one can, and the engine as `engine`. Its output is piped."""
    path = os.pathsep.join([str(ENGINE.parent), *map(os.path.abspath, sys.path)])
    return subprocess.Popen(
        [sys.executable, *arguments],
        # numba prepares its helpers for the model of CPU that it runs on, unless it is told another.
        env={**os.environ, "PYTHONPATH": path, "NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""},
        stdout=subprocess.PIPE,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        **options,
    )


def read_bundle(bundle: Path) -> dict[str, bytes] | None:
    """Object code by symbol, callees first; None for a file that is missing or damaged."""
    if (content := sealed.read(bundle)) is None:
        return None
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write_bundle(bundle: Path, code: dict[str, bytes]) -> None:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for symbol, object_code in code.items():
            archive.writestr(zipfile.ZipInfo(symbol), object_code)
    sealed.write(bundle, content.getvalue())


def _find() -> dict[str, bytes] | None:
    """The name holds the platform and CPU level, so code that this machine cannot run is never found."""
    return read_bundle(CARRIED / bundle_name()) or read_bundle(_cached_bundle())


def is_ready() -> bool:
    """Whether `load` can return without compiling."""
    return bool(_addresses) or _find() is not None


class Compilation:
    """A build in another process, which leaves this one responsive."""

    def __init__(self, bundle: Path) -> None:
        self.progress = 0.0
        self.error: str | None = None
        self._scratch = tempfile.TemporaryDirectory(prefix="bsde-", ignore_cleanup_errors=True)
        self._built = Path(self._scratch.name) / bundle.name
        arguments = _build_arguments(self._built, bundle)
        self._process = python_process(arguments, stdin=subprocess.DEVNULL, stderr=subprocess.STDOUT, errors="replace")
        self._reader = threading.Thread(target=self._follow, daemon=True)
        self._reader.start()

    def _follow(self) -> None:
        output = []
        with self._process:
            for line in self._process.stdout or ():
                if line.startswith("progress "):
                    self.progress = float(line.split()[1])
                else:
                    output.append(line)
        with self._scratch:
            code = read_bundle(self._built) if self._process.returncode == 0 else None
        if code is None:
            self.error = "The engine could not be compiled:\n" + ("".join(output[-200:]) or "the compiler was stopped")
        else:
            _link(code)  # from the scratch copy, so that a cache that cannot be written only costs time

    def poll(self) -> bool:
        return not self._reader.is_alive()

    def wait(self) -> None:
        self._reader.join()

    def cancel(self) -> None:
        self._process.kill()
        self.wait()


def start() -> Compilation:
    return Compilation(_cached_bundle())


def export(destination: Path) -> None:
    """Put the code for this machine into a folder, compiling what the cache does not have."""
    bundle = destination.absolute() / bundle_name()
    with python_process(_build_arguments(bundle, _cached_bundle())) as process:
        process.communicate()
    if process.returncode:
        raise RuntimeError("The engine could not be compiled")


def _build_arguments(bundle: Path, cached_bundle: Path) -> list[str]:
    return ["-P", "-m", f"{ENGINE.name}.kernel.backend.build", str(bundle), str(cached_bundle)]


def _link(code: dict[str, bytes]) -> None:
    from llvmlite import binding

    system = ctypes.CDLL("kernel32").SwitchToThread if sys.platform == "win32" else ctypes.CDLL(None).sched_yield
    outside = {"yield": system, "realloc": ctypes.pythonapi.PyMem_RawRealloc, "free": ctypes.pythonapi.PyMem_RawFree}
    with _loading:
        if _addresses:
            return
        for name, function in outside.items():
            binding.add_symbol(f"bsde_system_{name}", ctypes.cast(function, ctypes.c_void_p).value)
        addresses = {}
        for symbol, object_code in code.items():
            engine = binding.create_mcjit_compiler(binding.parse_assembly(""), target_machine())
            engine.add_object_file(binding.ObjectFileRef.from_data(object_code))
            engine.finalize_object()
            addresses[symbol] = engine.get_function_address(symbol)
            binding.add_symbol(symbol, addresses[symbol])
            _engines.append(engine)
        _addresses.update(addresses)


def load() -> dict[str, int]:
    """The address of every entry, by symbol. Compiles first if that has not been done."""
    if not _addresses:
        if code := _find():
            _link(code)
        else:
            compilation = start()
            compilation.wait()
            if compilation.error:
                raise RuntimeError(compilation.error)
    return _addresses
