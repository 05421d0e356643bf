"""Build the extension: one zip for every platform and version of Blender, and a repository that offers it."""

import argparse
import io
import json
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path

from bsde_blender.engine.kernel.library import BACKEND, PLATFORMS, write_whole
from devtools.host import ROOT, compile_engine
from devtools.repository import write_repository
from devtools.wheels import wheels_for

PACKAGE = ROOT / "bsde_blender"


def contents(platforms: list[str]) -> dict[str, bytes]:
    """By place in the zip."""
    sources = [source for source in PACKAGE.rglob("*.py") if BACKEND not in source.parents]
    files = {source.relative_to(PACKAGE).as_posix(): source.read_bytes() for source in sources}
    with tempfile.TemporaryDirectory() as scratch:
        compile_engine(*platforms, "--output", scratch)
        files |= {f"engine/kernel/built/{built.name}": built.read_bytes() for built in Path(scratch).iterdir()}
    wheels = {f"wheels/{name}": wheel for platform in platforms for name, wheel in wheels_for(platform).items()}
    manifest = (
        f"platforms = {json.dumps(platforms)}\nwheels = {json.dumps([f'./{name}' for name in wheels])}\n".encode()
    )
    manifest += (ROOT / "blender_manifest.toml").read_bytes()
    return files | wheels | {"blender_manifest.toml": manifest, "LICENSE": (ROOT / "LICENSE").read_bytes()}


def build(platform: str | None, output: Path) -> Path:
    """Without a platform, for all."""
    about = tomllib.loads((ROOT / "blender_manifest.toml").read_text("utf-8"))
    path = output / f"{'-'.join(filter(None, (about['id'], about['version'], platform)))}.zip"
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, file in sorted(contents([platform] if platform else list(PLATFORMS)).items()):
            item = zipfile.ZipInfo(name)  # It has a fixed date, so the same sources give the same zip.
            item.external_attr = 0o644 << 16
            archive.writestr(item, file, zipfile.ZIP_DEFLATED)
    write_whole(path, content.getvalue())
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
