"""Build the extension: one zip for every platform and version of Blender, and a repository that offers it."""

import argparse
import json
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path

if sys.version_info < (3, 11):  # noqa: UP036
    sys.exit("build.py needs Python 3.11 or later.")

from bsde_blender.engine.kernel.library import BACKEND, PLATFORMS
from devtools.host import ROOT, compile_engine
from devtools.repository import write_repository

PACKAGE = ROOT / "bsde_blender"


def contents(platforms: list[str], scratch: Path) -> dict[str, bytes]:
    """By place in the zip."""
    compile_engine(*platforms, "--output", scratch)
    manifest = f"platforms = {json.dumps(platforms)}\n".encode() + (ROOT / "blender_manifest.toml").read_bytes()
    files = {source.relative_to(PACKAGE): source for source in PACKAGE.rglob("*.py") if BACKEND not in source.parents}
    files |= {BACKEND.relative_to(PACKAGE).with_name("built") / built.name: built for built in scratch.iterdir()}
    files[Path("LICENSE")] = ROOT / "LICENSE"
    return {"blender_manifest.toml": manifest} | {place.as_posix(): file.read_bytes() for place, file in files.items()}


def build(platform: str | None, output: Path) -> Path:
    """Without a platform, for all."""
    about = tomllib.loads((ROOT / "blender_manifest.toml").read_text("utf-8"))
    path = output / f"{'-'.join(filter(None, (about['id'], about['version'], platform)))}.zip"
    output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=output) as scratch:
        files = contents([platform] if platform else list(PLATFORMS), Path(scratch).absolute())
        unfinished = Path(scratch) / path.name
        with zipfile.ZipFile(unfinished, "w") as archive:
            for name, content in sorted(files.items()):
                item = zipfile.ZipInfo(name)  # It has a fixed date, so the same sources give the same zip.
                item.external_attr = 0o644 << 16
                archive.writestr(item, content, zipfile.ZIP_DEFLATED)
        unfinished.replace(path)
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--platform", nargs="+", choices=PLATFORMS, help="a smaller zip for each, and no repository")
    parser.add_argument("--output", type=Path, default=ROOT / "dist", metavar="DIR", help="default: dist")
    options = parser.parse_args()
    try:
        for platform in options.platform or [None]:
            archive = build(platform, options.output)
            if platform is None:
                write_repository(archive)
            print(archive)
    except (subprocess.CalledProcessError, OSError) as error:
        sys.exit(f"Could not build the zip: {error}")


if __name__ == "__main__":
    main()
