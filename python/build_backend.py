"""scikit-build-core, after Kerf's own build and before the step that copies shared libraries into the wheel.

KERF_BUILD names Kerf's build folder. On Windows that must be a finished build; elsewhere ./dev brings it up to date.
"""

from __future__ import annotations

import os
import pathlib
import platform
import shutil
import subprocess
import sys
import tempfile
from typing import Any

from scikit_build_core import build as backend

ROOT = pathlib.Path(__file__).resolve().parent.parent
# auditwheel takes the symbol versions of zlib-ng, which goes into the wheel, for those of a future system zlib.
AUDITWHEEL = """from auditwheel import main, wheel_abi
find = wheel_abi.elf_find_versioned_symbols
wheel_abi.elf_find_versioned_symbols = lambda elf: (need for need in find(elf) if not need[1].startswith("ZLIB_NG_"))
raise SystemExit(main.main())"""

build_sdist = backend.build_sdist
get_requires_for_build_sdist = backend.get_requires_for_build_sdist
get_requires_for_build_wheel = backend.get_requires_for_build_wheel


def _repair(wheel: pathlib.Path, folder: pathlib.Path) -> None:
    command = {
        "linux": ["-c", AUDITWHEEL, "repair", "-z9", "--only-plat", f"--plat=manylinux_2_28_{platform.machine()}"],
        "darwin": ["-m", "delocate.cmd.delocate_wheel"],
        "win32": ["-m", "delvewheel", "repair", "--analyze-existing-exes"],
    }[sys.platform]
    subprocess.run([sys.executable, *command, "-w", folder, wheel], check=True)


def build_wheel(
    wheel_directory: str, config_settings: dict[str, Any] | None = None, metadata_directory: str | None = None
) -> str:
    build = pathlib.Path(os.environ.get("KERF_BUILD", ROOT / "build")).resolve()
    if sys.platform != "win32":
        # ./dev runs a Python and a pip of its own, which must not take this build's isolation for theirs.
        inherited = ("PYTHON", "PEP517_", "_PYPROJECT_HOOKS_", "PIP_BUILD_TRACKER")
        environment = {name: value for name, value in os.environ.items() if not name.startswith(inherited)}
        subprocess.run([ROOT / "dev", "build-portable"], check=True, env=environment)
    elif not (build / "KerfBuild.cmake").exists():
        raise SystemExit("On Windows, build Kerf with the CMake preset `windows`, and name its folder in KERF_BUILD")
    settings = {**(config_settings or {}), "cmake.args": [f"-C{build / 'KerfBuild.cmake'}", f"-DKERF_BUILD={build}"]}
    with tempfile.TemporaryDirectory() as scratch:
        folder = pathlib.Path(scratch)
        _repair(folder / backend.build_wheel(scratch, settings), folder / "repaired")
        (wheel,) = (folder / "repaired").iterdir()
        shutil.move(wheel, pathlib.Path(wheel_directory, wheel.name))
        return wheel.name
