"""Set up .venv if need be, then run MUSE.

    python run.py                      open the window
    python run.py ARGUMENTS            run `muse-app ARGUMENTS`
    python run.py test [PYTEST ARGS]   run the tests
    python run.py gpu                  install the build of torch that fits this computer's NVIDIA driver

Standard library only, and in syntax that an old Python 3 can read, so that it gets as far as saying that it is too old.
"""

import hashlib
import importlib.util
import os
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

OLDEST_PYTHON = (3, 11)
WINDOWS = os.name == "nt"
ROOT = Path(__file__).resolve().parent
# Windows' paths end at 259 characters, and the libraries need up to 160 of them below the environment's folder.
DEEPEST_ON_WINDOWS = 99
SYSTEMS = (
    "MUSE runs with 64-bit Python 3.11 to 3.15 on Windows (on an ARM computer, take Python's x64 installer), on macOS "
    "14 or newer, and on Linux with glibc 2.34 or newer (2.39 on ARM)."
)
# What pip prints, and what that means. The first that fits counts: with no network, pip finds no build either.
CAUSES = (
    (r"No space left|not enough space|Disk quota", "The disk is full. Free some space, then try again."),
    (
        r"Long Path support|WinError 206",
        "Windows cannot make paths this long. Move MUSE to a folder with a short path.",
    ),
    (r"Permission denied|WinError (5|32)\]", "{venv} is read-only or in use. Close MUSE, then try again."),
    (
        r"CERTIFICATE_VERIFY_FAILED",
        "pip does not trust the network's certificate. Set PIP_CERT to your organisation's.",
    ),
    (
        r"Retry\(total=0|ReadTimeoutError|ProxyError|incomplete-download",
        "pip cannot reach its index. Check the network, or install offline as docs/installing.md says.",
    ),
    (
        r"No matching distribution found for ([\w.=<>-]+)",
        "pip finds no {1} for Python {python} on {system}. " + SYSTEMS,
    ),
)


def venv_folder(root: Path, windows: bool) -> Path:
    beside = root / ".venv"
    if windows and len(str(beside)) > DEEPEST_ON_WINDOWS:
        return Path(os.environ["LOCALAPPDATA"], "muse-venvs", hashlib.sha256(os.fsencode(root)).hexdigest()[:8])
    return beside


VENV = venv_folder(ROOT, WINDOWS)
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
    VENV.mkdir(parents=True)
    UNFINISHED.touch()
    venv.create(VENV, with_pip=True, symlinks=not WINDOWS)


def install(extras: list) -> None:
    print(f"Installing MUSE into {VENV}. The first time, this takes a few minutes.", file=sys.stderr, flush=True)
    pip("--editable", f".[{','.join(extras)}]" if extras else ".")
    if sys.platform == "darwin" and platform.machine() != "arm64":
        print(
            "PyTorch is no longer made for Intel Macs, so MUSE can check files here but cannot make tables. "
            "If this Mac has an Apple chip, delete .venv and run this with a Python for that chip.",
            file=sys.stderr,
        )


def pip(*arguments: str) -> None:
    """Only ready-made builds: compiling one would take an hour, and fail with a compiler's message."""
    command = [str(program("python")), "-m", "pip", "install", "--disable-pip-version-check", "--only-binary=:all:"]
    printed = []
    with subprocess.Popen(
        [*command, *arguments], cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace"
    ) as process:
        for line in process.stdout or ():
            printed.append(line)
            print(line, end="", file=sys.stderr, flush=True)  # Standard output is the app's: scripts parse it.
    if process.returncode:
        sys.exit(f"The install failed. {cause_in(''.join(printed))}")


def cause_in(printed: str) -> str:
    system = " ".join([sysconfig.get_platform(), platform.mac_ver()[0], *platform.libc_ver()]).split()
    facts = {"venv": VENV, "python": platform.python_version(), "system": " ".join(system)}
    for words, cause in CAUSES:
        found = re.search(words, printed)
        if found:
            return cause.format(found.group(), *found.groups(), **facts)
    return "pip gives the reason above."


def use_gpu() -> None:
    """PyTorch keeps an index for each version of CUDA. uv picks the one that the driver can run."""
    python = str(program("python"))
    asking = "import importlib.metadata as m; print(m.version('torch').partition('+')[0])"
    version = subprocess.run([python, "-c", asking], capture_output=True, text=True).stdout.strip()
    if not version or not shutil.which("nvidia-smi"):
        sys.exit("No NVIDIA driver was found, so nothing was changed. Install the newest driver for the card first.")
    pip("uv")
    options = ["--python", python, "--torch-backend", "auto", "--reinstall-package", "torch"]
    if subprocess.call([str(program("uv")), "pip", "install", *options, f"torch=={version}"]):
        sys.exit("That build of torch could not be installed, for the reason above. MUSE goes on using the CPU.")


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
    elif arguments == ("gpu",):
        use_gpu()
    else:
        hand_over("muse-app", *arguments)


if __name__ == "__main__":
    main(*sys.argv[1:])
