import subprocess
import sys
from importlib.util import find_spec


def pytest_sessionstart(session):
    """Build the checkout's engine if a kernel has changed. Inside Blender, the tests see only the installed zip."""
    if find_spec("bsde_blender") and find_spec("ziglang"):
        from bsde_blender.engine.kernel import library

        try:
            library.find()
        except library.EngineUnavailable:
            command = [sys.executable, "-m", "bsde_blender.engine.kernel.backend.build"]
            subprocess.run(command, cwd=session.config.rootpath, check=True)
