"""Build the extension zip for one platform and one of Blender's Python versions."""

import argparse
import json
import platform
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path

from devtools.host import project_python, run

ROOT = Path(__file__).resolve().parent
PACKAGE = ROOT / "bsde_blender"

# Blender's name for a platform, and pip's.
WHEEL_TAGS = {
    "windows-x64": ["win_amd64"],
    "macos-arm64": ["macosx_12_0_arm64"],
    "linux-x64": ["manylinux_2_28_x86_64", "manylinux2014_x86_64"],
    "linux-arm64": ["manylinux_2_28_aarch64", "manylinux2014_aarch64"],
}
PYTHON_VERSIONS = ("3.11", "3.12", "3.13", "3.14")
EXPORT = (
    "import sys, pathlib; from bsde_blender.engine.kernel import compiler; compiler.export(pathlib.Path(sys.argv[1]))"
)


def platform_name(machine: str) -> str:
    """Blender's name for this operating system on a `machine` processor."""
    system = {"Darwin": "macos"}.get(platform.system(), platform.system().lower())
    return f"{system}-{'arm64' if machine.lower() in ('arm64', 'aarch64') else 'x64'}"


def download_wheels(target: str, python_version: str, folder: Path) -> list[Path]:
    dependencies = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    pins = [dependency for dependency in dependencies if "==" in dependency]
    wanted = [*(f"--platform={tag}" for tag in WHEEL_TAGS[target]), "--python-version", python_version]
    download = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:"]
    subprocess.run([*download, "--dest", str(folder), *wanted, *pins], check=True)
    return sorted(folder.glob("*.whl"))


def compile_kernels(folder: Path) -> dict[str, Path]:
    """The engine's machine code for this platform, by its place in the zip. It serves every version of Python."""
    run(project_python(), "-c", EXPORT, folder.absolute())
    return {f"engine/kernel/compiled/{bundle.name}": bundle for bundle in folder.glob("*.zip")}


def build(target: str, python_version: str, output: Path) -> Path:
    manifest = (ROOT / "blender_manifest.toml").read_text("utf-8")
    about = tomllib.loads(manifest)
    path = output / f"{about['id']}-{about['version']}-{target}-py{python_version}.zip"
    output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=output) as scratch:
        wheels = {f"wheels/{wheel.name}": wheel for wheel in download_wheels(target, python_version, Path(scratch))}
        is_ours = target == platform_name(platform.machine())
        kernels = compile_kernels(Path(scratch) / "kernels") if is_ours else {}
        added = f"platforms = {json.dumps([target])}\nwheels = {json.dumps([f'./{name}' for name in wheels])}\n"
        unfinished = Path(scratch) / path.name
        with zipfile.ZipFile(unfinished, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            archive.writestr("blender_manifest.toml", added + manifest)
            archive.write(ROOT / "LICENSE", "LICENSE")
            for source in sorted(PACKAGE.rglob("*.py")):
                archive.write(source, source.relative_to(PACKAGE))
            for name, bundle in kernels.items():
                archive.write(bundle, name)
            for name, wheel in wheels.items():
                archive.write(wheel, name, zipfile.ZIP_STORED)
        unfinished.replace(path)
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--platform", nargs="+", choices=WHEEL_TAGS, help="one zip for each (default: this one)")
    parser.add_argument(
        "--python-version",
        choices=PYTHON_VERSIONS,
        default="3.11",
        help="Blender's Python: 3.11 for Blender 4.2 to 5.0 (default), 3.13 for 5.1 to 5.3",
    )
    parser.add_argument("--output", type=Path, default=ROOT / "dist", metavar="DIR", help="default: dist")
    options = parser.parse_args()
    for target in options.platform or [platform_name(platform.machine())]:
        if target not in WHEEL_TAGS:
            parser.error(f"numba has no wheel for {target}; choose a --platform")
        try:
            print(build(target, options.python_version, options.output))
        except (subprocess.CalledProcessError, OSError) as error:
            sys.exit(f"Could not build the zip for {target}: {error}")


if __name__ == "__main__":
    main()
