"""Build an offline bundle of MUSE in dist/, for the system that this runs on.

The full edition takes the torch that is installed: a CUDA build of torch gives a CUDA bundle.
"""

import argparse
import json
import platform
import runpy
import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import notices
import packing
from editions import COMMAND, EDITIONS, ROOT, Edition

from muse_app.system_libraries import CannotOpenWindow, require_libraries
from muse_app.version import VERSION

HERE = Path(__file__).resolve().parent
ICON = ROOT / "muse_app" / "resources" / "icons" / "muse.png"
SYSTEM, ICON_SUFFIX = {"win32": ("windows", ".ico"), "darwin": ("macos", ".icns")}.get(sys.platform, ("linux", ".png"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("edition", choices=EDITIONS)
    name = parser.parse_args().edition
    if SYSTEM == "linux":
        require_linux_builder()
    edition, folder = EDITIONS[name], ROOT / "dist" / bundle_name(name)
    sources = freeze(name, folder)
    add_documents(edition, folder, notices.components(sources))
    archive = packing.pack(folder)
    size = archive.stat().st_size
    print(f"{archive}: {size / 1e6:,.0f} MB")
    if edition.most_packed_bytes and size > edition.most_packed_bytes:
        sys.exit(f"That is over the limit of {edition.most_packed_bytes / 1e6:,.0f} MB for {edition.title}.")


def require_linux_builder() -> None:
    if not shutil.which("dpkg-query"):
        sys.exit("Build Linux bundles on Debian or Ubuntu, whose package database holds the libraries' licences.")
    try:
        require_libraries(x11=True)  # PyInstaller would only warn, and leave out what it cannot find.
    except CannotOpenWindow as error:
        sys.exit(str(error))


def bundle_name(name: str) -> str:
    variant = name
    if torch := EDITIONS[name].distributions().get("torch"):
        variant += "-cuda" if _is_for_cuda(torch) else "-cpu"
    return f"muse-{variant}-{VERSION}-{SYSTEM}-{platform.machine().lower()}"


def _is_for_cuda(torch: metadata.Distribution) -> bool:
    return runpy.run_path(str(torch.locate_file("torch/version.py")))["cuda"] is not None


def freeze(name: str, folder: Path) -> list[str]:
    """Have PyInstaller make the programs in `folder`. Returns the files that it made them from."""
    work = ROOT / "build" / folder.name
    work.mkdir(parents=True, exist_ok=True)
    icon, sources = save_icon(work / f"muse{ICON_SUFFIX}"), work / "sources.json"
    options = ["--noconfirm", f"--workpath={work}", f"--distpath={work}", str(HERE / "muse.spec")]
    subprocess.run([sys.executable, "-m", "PyInstaller", *options, "--", name, str(icon), str(sources)], check=True)
    if folder.exists():
        shutil.rmtree(folder)
    folder.parent.mkdir(exist_ok=True)
    if SYSTEM == "macos":
        app = f"{EDITIONS[name].title}.app"
        folder.mkdir()
        shutil.move(work / app, folder / app)
        (folder / COMMAND).symlink_to(Path(app, "Contents", "MacOS", COMMAND))
    else:
        shutil.move(work / "program", folder)
    return json.loads(sources.read_text())


def save_icon(path: Path) -> Path:
    from PySide6.QtGui import QImage

    if not QImage(ICON).save(str(path)):
        sys.exit(f"Qt could not write the icon {path}.")
    return path


def add_documents(edition: Edition, folder: Path, parts: list[notices.Component]) -> None:
    shutil.copyfile(ROOT / "LICENSE", folder / "LICENSE.txt")
    shutil.copyfile(ICON, folder / ICON.name)
    templates = [HERE / "README.txt"]
    if SYSTEM == "linux":
        templates.append(HERE / "linux" / "muse-app.desktop")
        shutil.copy(HERE / "linux" / "add-to-menu.sh", folder)
    for template in templates:
        text = template.read_text(encoding="utf-8").format(title=edition.title, version=VERSION)
        (folder / template.name).write_text(text, encoding="utf-8")
    notices.write_licences(parts, folder / "licences")
    packing.write_contents(folder, parts)


if __name__ == "__main__":
    main()
