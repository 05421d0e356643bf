"""`blender -b FILE -c bsde bake --seed N --output FILE`"""

import argparse
import sys
from pathlib import Path
from typing import Any

import bpy

from .scene.tools import baking

DONE, FAILED, BAD_ARGUMENTS, INCOMPLETE = range(4)
EXIT_CODES = "exit codes: 0 baked; 1 nothing was written; 2 bad arguments; 3 written, but some solids were left out"

_commands: list[Any] = []


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="blender -b FILE -c bsde", description="BSDE Physics")
    command = parser.add_subparsers(required=True, dest="command").add_parser(
        "bake", help="bake the file's active scene to keyframes", epilog=EXIT_CODES
    )
    command.add_argument("--output", required=True, type=Path, metavar="FILE", help="the .blend to write")
    command.add_argument("--seed", type=seed, metavar="N", help="in place of the scene's own")
    try:
        options = parser.parse_args(arguments)
    except SystemExit as request:
        return BAD_ARGUMENTS if request.code else DONE
    try:
        return bake_to(options.output.absolute(), options.seed)
    except (baking.BakeError, RuntimeError) as error:
        print(f"BSDE: {str(error).strip()}", file=sys.stderr)
        return FAILED


def seed(text: str) -> int:
    if not 0 <= int(text) < 2**31:
        raise ValueError(text)
    return int(text)


def bake_to(output: Path, seed: int | None) -> int:
    if not bpy.data.filepath:
        raise baking.BakeError("No file is open; name a .blend before -c")
    if output.is_dir() or not output.parent.is_dir():
        raise baking.BakeError(f"Cannot write {str(output)!r}: name a file in a folder that exists")
    if seed is not None:
        bpy.context.scene.bsde.seed = seed
    outcome = baking.bake(bpy.context.scene)
    # Blender writes beside the file and renames, so a failure leaves no half-written one.
    bpy.ops.wm.save_as_mainfile(filepath=str(output), copy=True)
    for problem in (*outcome.problems, *outcome.notes):
        print(f"BSDE: {problem}", file=sys.stderr)
    print(f"BSDE: {outcome} into {str(output)!r}")
    return INCOMPLETE if outcome.problems else DONE


def register() -> None:
    _commands.append(bpy.utils.register_cli_command("bsde", main))


def unregister() -> None:
    bpy.utils.unregister_cli_command(_commands.pop())
