"""Impacts as a CSV file."""

import csv
import os
import re
from pathlib import Path

from bpy.types import Scene

from . import impacts

COLUMNS = ("time", "frame", "x", "y", "z", "strength", "speed", "name_a", "name_b")
# A spreadsheet takes for a formula, number or date nearly all that does not begin with a letter, and these besides.
MONTHS = "january february march april may june july august sept september october november december".split()
MONTH = "|".join(f"{month}|{month[:3]}" for month in MONTHS)
NOT_TEXT = re.compile(rf"(true|false)\s*|({MONTH})[\W\d]*\d[\W\d]*", re.IGNORECASE)


def as_text(name: str) -> str:
    """An apostrophe before it makes a spreadsheet leave a name alone."""
    return name if name[:1].isalpha() and not NOT_TEXT.fullmatch(name) else f"'{name}"


def write(scene: Scene, found: impacts.Table, path: Path) -> None:
    """Whole or not at all."""
    rows, names = found.rows, [as_text(name) for name in found.names(scene)]
    columns = impacts.seconds(scene, found), rows["frame"], *rows["point"].T, rows["strength"], rows["speed"]
    digits = 9, 9, *[7] * 5
    partial = path.with_name(f"{path.name}.{os.getpid()}")
    try:
        # The signature tells Excel that the names are UTF-8. Quotes keep a semicolon in one from starting a cell.
        with partial.open("w", encoding="utf-8-sig", newline="") as file:
            writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
            writer.writerow(COLUMNS)
            for (a, b), *numbers in zip(rows["solids"].tolist(), *(each.tolist() for each in columns), strict=True):
                rounded = (float(f"{number:.{count}g}") for number, count in zip(numbers, digits, strict=True))
                writer.writerow([*rounded, names[a], names[b]])
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
