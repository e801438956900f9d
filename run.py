"""Set up .venv if need be, then run MUSE.

    python run.py                      open the window
    python run.py ARGUMENTS            run `muse-app ARGUMENTS`
    python run.py test [PYTEST ARGS]   run the tests

Standard library only, and in syntax that an old Python 3 can read, so that it gets as far as saying that it is too old.
"""

import hashlib
import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

OLDEST_PYTHON = (3, 11)
WINDOWS = os.name == "nt"
ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
INSTALLED = VENV / "muse-installed"  # A digest of what was installed, then the extras. Written last.
UNFINISHED = VENV / "muse-unfinished"  # There from the making of .venv until the end of its first install.


def program(name: str) -> Path:
    return VENV / "Scripts" / f"{name}.exe" if WINDOWS else VENV / "bin" / name


def set_up(*extras: str) -> None:
    """Install the project and these extras, unless that is done already."""
    if UNFINISHED.exists() or not program("python").exists():
        make_venv()
    # The folder counts too: an editable install and its scripts hold absolute paths.
    digest = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + os.fsencode(ROOT)).hexdigest()
    done = INSTALLED.read_text().split() if INSTALLED.exists() else []
    current = done[:1] == [digest] and program("muse-app").exists()
    if current and set(extras) <= set(done):
        return
    wanted = sorted(set(extras).union(done[1:] if current else []))
    install(wanted)
    INSTALLED.write_text(" ".join([digest, *wanted]))
    UNFINISHED.unlink(missing_ok=True)


def make_venv() -> None:
    """From nothing, because pip takes a package that it had half unpacked for installed."""
    if not all(importlib.util.find_spec(module) for module in ("venv", "ensurepip")):
        sys.exit("This Python lacks its venv module. On Debian or Ubuntu, run: sudo apt install python3-venv")
    import venv

    if VENV.exists():
        shutil.rmtree(VENV)
    VENV.mkdir()
    UNFINISHED.touch()
    venv.create(VENV, with_pip=True, symlinks=not WINDOWS)


def install(extras: list) -> None:
    print("Installing MUSE into .venv. The first time, this takes a few minutes.", file=sys.stderr, flush=True)
    target = f".[{','.join(extras)}]" if extras else "."
    command = [str(program("python")), "-m", "pip", "install", "--disable-pip-version-check", "--editable", target]
    if subprocess.call(command, cwd=ROOT, stdout=sys.stderr):  # Standard output is the app's: scripts parse it.
        sys.exit("The install failed, for the reason above. Check the network and the free disk space, then try again.")


def hand_over(name: str, *arguments: str) -> None:
    """Become the program where the system allows, so that signals and the exit status are its own."""
    command = [str(program(name)), *arguments]
    if WINDOWS:
        sys.exit(subprocess.call(command))
    os.execv(command[0], command)


def main(*arguments: str) -> None:
    if sys.version_info < OLDEST_PYTHON:
        needed, found = (".".join(map(str, version[:2])) for version in (OLDEST_PYTHON, sys.version_info))
        sys.exit(f"MUSE needs Python {needed} or newer, and this is {found}. Install a newer one and run this with it.")
    testing = arguments[:1] == ("test",)
    try:
        set_up(*(["test"] if testing else []))
    except KeyboardInterrupt:
        sys.exit("The install was stopped. Run this again to redo it.")
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"Could not set up {VENV} ({error}). Check that the folder can be written to and the disk has room.")
    if testing:
        os.chdir(ROOT)
        hand_over("python", "-m", "pytest", "-n", "2", *arguments[1:])
    else:
        hand_over("muse-app", *arguments)


if __name__ == "__main__":
    main(*sys.argv[1:])
