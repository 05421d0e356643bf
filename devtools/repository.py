"""A static extension repository: a folder that any web server can serve, and through which Blender offers updates."""

import hashlib
import html
import json
import tomllib
import zipfile
from pathlib import Path
from urllib.parse import urlencode

PAGE = """<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<title>{name}</title>
<h1>{name} {version}</h1>
<p>{tagline}. For Blender {blender_version_min} and later.
<p>Drag <a href="{link}">this link</a> into Blender's window to add this repository, and once more to install.
Blender will then offer updates.
</html>
"""


def write_repository(archive: Path) -> None:
    """Beside the zip, write the `index.json` that Blender reads, and a page with a link to install from."""
    with zipfile.ZipFile(archive) as opened:
        about = tomllib.loads(opened.read("blender_manifest.toml").decode())
    del about["wheels"]
    content = archive.read_bytes()
    listed = about | {
        "archive_url": f"./{archive.name}",
        "archive_size": len(content),
        "archive_hash": f"sha256:{hashlib.sha256(content).hexdigest()}",
    }
    index = {"version": "v1", "blocklist": [], "data": [listed]}
    archive.with_name("index.json").write_text(json.dumps(index, indent=2), "utf-8")
    query = {
        "repository": "./index.json",
        "blender_version_min": about["blender_version_min"],
        "platforms": ",".join(about["platforms"]),
    }
    words = about | {"link": f"./{archive.name}?{urlencode(query)}"}
    page = PAGE.format_map({key: html.escape(str(value)) for key, value in words.items()})
    archive.with_name("index.html").write_text(page, "utf-8")
