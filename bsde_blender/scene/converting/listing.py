"""The notes of a conversion, in a text that is saved with the file and can hold thousands of names."""

import bpy
from bpy.types import Scene

NAME = "BSDE Conversion"
INDENT = "    "


def write(scene: Scene, notes: dict[str, list[str]]) -> None:
    text = scene.bsde_tools.conversion = bpy.data.texts.new(NAME)
    lines = (line for note, names in notes.items() for line in (note, *(INDENT + name for name in names)))
    text.from_string("\n".join(lines) + "\n")
    text.cursor_set(0)


def listed(scene: Scene) -> dict[str, list[str]]:
    """The names of objects, by what is said of them."""
    notes: dict[str, list[str]] = {}
    names: list[str] = []
    for line in scene.bsde_tools.conversion.as_string().splitlines():
        if line.startswith(INDENT):
            names.append(line.removeprefix(INDENT))
        elif line:
            names = notes.setdefault(line, [])
    return notes
