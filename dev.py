"""Try, test and measure BSDE Physics. Each command sets up what it needs, Blender included."""

import argparse
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

if sys.version_info < (3, 11):  # noqa: UP036
    sys.exit("dev.py needs Python 3.11 or later.")

from bsde_blender.engine.kernel.library import this_platform
from build import build
from devtools.blender import INSIDE, OLDEST, Blender, get_blender
from devtools.host import ROOT, compile_engine, project_python, requirements, run, say
from devtools.routes import ROUTES

ENGINE_BENCHMARKS, BLENDER_BENCHMARKS = (
    ("rapier", "laws", "concave", "scaling", "calls", "pouring", "building"),
    ("first_run", "builtin", "edits", "copies", "sweets", "cutting", "ragdolls", "accuracy"),
)


def blender_with_extension(options: argparse.Namespace) -> Blender:
    blender = get_blender(options.blender, options.route)
    archive = options.zip.resolve() if options.zip else build(blender.platform, blender.home)
    os.environ["BSDE_ZIP"] = str(archive)  # for scripts that install it themselves
    blender.install_extension(archive)
    return blender


def demo(options: argparse.Namespace, _: list[str]) -> None:
    folder = ROOT / "output"
    folder.mkdir(exist_ok=True)
    blender_with_extension(options).run(INSIDE / "demo.py", ROOT / "examples" / "wall.py", folder)
    say("Done")
    for label, suffix in (("Baked scene", "blend"), ("Preview", "mp4"), ("Still", "png")):
        print(f"    {label}: {folder / f'wall.{suffix}'}")


def test_engine_on_windows(windows: Blender, extra: list[str]) -> None:
    compile_engine(this_platform(), windows.platform)
    say("Comparing the bits of Windows with this machine's")
    record = ROOT / "build" / "bits.json"
    record.parent.mkdir(exist_ok=True)
    run(project_python("dev"), "-m", "benchmarks.bits", "write", record)
    run(*windows.command, "-m", "benchmarks.bits", "compare", record)
    say("Testing the engine on Windows")
    run(*windows.command, "-m", "pytest", "--ignore=tests/blender", "--ignore=tests/building", *extra)


def test_engine(options: argparse.Namespace, extra: list[str]) -> None:
    if options.route == "wine":
        test_engine_on_windows(get_blender(options.blender, "wine"), extra)
    else:
        say("Testing the engine and the packaging")
        run(project_python("dev"), "-m", "pytest", "--ignore=tests/blender", "--ignore=tests/farm", *extra)


def test_in_blender(blender: Blender, extra: list[str]) -> None:
    pytest = next(requirement for requirement in requirements("dev") if requirement.startswith("pytest"))
    tools = ROOT / "build" / pytest.replace("==", "-")
    if not tools.exists():
        run(sys.executable, "-m", "pip", "install", "--quiet", "--target", tools, pytest)
    if blender.executable and os.name == "posix" and not extra:
        say("Testing the job template")
        command = shlex.join(["env", f"BLENDER_USER_RESOURCES={blender.home / 'user'}", *blender.executable])
        run(project_python("dev"), "-m", "pytest", "tests/farm", env={"BSDE_BLENDER_COMMAND": command})
    say(f"Testing inside Blender {blender.version}")
    # Without the checkout on the path, tests can reach only the installed zip.
    blender.run(INSIDE / "run_pytest.py", tools, "-o", "testpaths=tests/blender", "-o", "pythonpath=", *extra)


def test(options: argparse.Namespace, extra: list[str]) -> None:
    parts = [options.only] if options.only else ["lint", "engine", "blender"]
    if "lint" in parts:
        python = project_python("dev")
        say("ruff, mypy and the layers")
        run(python, "-m", "ruff", "check")
        run(python, "-m", "ruff", "format", "--check")
        run(python, "-m", "mypy")
        run(python, "-c", "from importlinter.cli import lint_imports_command; lint_imports_command()", "--no-cache")
    if not (options.only or options.zip):  # A whole run tests what is released.
        options.zip = build(None, ROOT / "build" / "release")
    blender = blender_with_extension(options) if "blender" in parts else None
    with ThreadPoolExecutor(2) as pool:  # Each suite mostly keeps to one core.
        suites = [pool.submit(test_engine, options, extra)] if "engine" in parts else []
        suites += [pool.submit(test_in_blender, blender, extra)] if blender else []
    for suite in suites:
        suite.result()


def bench(options: argparse.Namespace, extra: list[str]) -> None:
    chosen = [options.only] if options.only else [*ENGINE_BENCHMARKS, *BLENDER_BENCHMARKS]
    blender = blender_with_extension(options) if set(chosen) & set(BLENDER_BENCHMARKS) else None
    for name in chosen:
        arguments = extra if name == chosen[0] else []
        if blender and name in BLENDER_BENCHMARKS:
            blender.run(ROOT / "benchmarks" / f"{name}.py", *arguments)
        else:
            compile_engine()
            run(project_python("dev", "bench"), "-m", f"benchmarks.{name}", *arguments)


def script(options: argparse.Namespace, extra: list[str]) -> None:
    blender_with_extension(options).run(options.script.resolve(), *extra)


def compile_here(*_: object) -> None:
    compile_engine()


def blender_version(text: str) -> str:
    if not re.fullmatch(r"\d+\.\d+(\.\d+)?", text) or tuple(map(int, text.split("."))) < OLDEST:
        raise argparse.ArgumentTypeError("give a version such as 4.3 or 4.2.0, from 4.2 on")
    return text


def main() -> None:
    shared = argparse.ArgumentParser(add_help=False)
    shared.add_argument("--blender", type=blender_version, metavar="X.Y[.Z]", help="the Blender version to use")
    shared.add_argument("--route", choices=ROUTES, help="get Blender in this way only")
    shared.add_argument("--zip", type=Path, metavar="FILE", help="install this zip, and build none")
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True, dest="command")
    parsers = {}
    for action, name, purpose in (
        (demo, "demo", "bake and render an example into output/"),
        (test, "test", "run ruff, mypy and the tests; other arguments go to pytest"),
        (bench, "bench", "compare with Rapier and Blender's built-in; other arguments go to the benchmark"),
        (script, "run", "run a script in Blender with the extension installed"),
    ):
        parsers[name] = commands.add_parser(name, parents=[shared], help=purpose, allow_abbrev=False)
        parsers[name].set_defaults(action=action)
    commands.add_parser("compile", help="build the engine for use from this checkout").set_defaults(action=compile_here)
    parsers["test"].add_argument("--only", choices=("lint", "engine", "blender"))
    parsers["bench"].add_argument("--only", choices=ENGINE_BENCHMARKS + BLENDER_BENCHMARKS)
    parsers["run"].add_argument("script", type=Path)
    options, extra = parser.parse_known_args()
    os.environ["PYTHONUTF8"] = "1"  # or on Windows, pipes and files would not take the tests' names in other scripts
    if extra and options.action in (demo, compile_here):
        parser.error(f"unrecognized arguments: {' '.join(extra)}")
    try:
        options.action(options, [argument for argument in extra if argument != "--"])
    except subprocess.CalledProcessError as error:
        # A command that failed has printed why; one that crashed has not.
        sys.exit(error.returncode if error.returncode > 0 else str(error))


if __name__ == "__main__":
    main()
