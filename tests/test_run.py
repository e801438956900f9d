"""run.py on a scratch project. A real install takes minutes, so pip is replaced; `.ci/run` does the real one."""

import ast
import importlib.util
import re
import shutil
import subprocess
import sys
import tomllib
import venv
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement

SOURCE = Path(__file__).parents[1] / "run.py"


@pytest.fixture
def run(tmp_path, monkeypatch):
    shutil.copy(SOURCE, tmp_path)
    (tmp_path / "pyproject.toml").write_text("first")
    spec = importlib.util.spec_from_file_location("scratch_run", tmp_path / "run.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.installs, module.started = [], []

    def install(extras):
        module.installs.append(extras)
        module.program("muse-app").touch()

    create = venv.create
    monkeypatch.setattr(venv, "create", lambda path, with_pip, symlinks: create(path, symlinks=symlinks))
    monkeypatch.chdir(tmp_path)
    module.install = install
    module.hand_over = lambda *command: module.started.append(command)
    return module


def interrupt(extras):
    raise KeyboardInterrupt


def test_installs_once_and_passes_arguments_on(run):
    run.main()
    run.main("check", "a b.csv")
    assert run.program("python").exists()
    assert run.installs == [[]]
    assert run.started == [("muse-app",), ("muse-app", "check", "a b.csv")]


def test_installs_again_for_the_test_extra_and_for_a_changed_project(run):
    run.main()
    run.main("test", "-k", "keys")
    run.main("test")
    run.main()
    assert run.installs == [[], ["test"]]
    assert run.started[1] == ("python", "-m", "pytest", "-n", "2", "-k", "keys")
    (run.ROOT / "pyproject.toml").write_text("second")
    run.main()
    run.main("test")
    assert run.installs[2:] == [[], ["test"]]


def test_an_interrupted_first_install_is_redone_from_nothing(run):
    install, run.install = run.install, interrupt
    with pytest.raises(SystemExit, match="stopped"):
        run.main()
    (run.VENV / "half a package").touch()
    run.install = install
    run.main()
    assert run.installs == [[]]
    assert not (run.VENV / "half a package").exists()


def test_an_interrupted_extra_leaves_the_app_working_offline(run):
    run.main()
    run.install = interrupt
    with pytest.raises(SystemExit):
        run.main("test")
    run.main()
    assert run.started == [("muse-app",), ("muse-app",)]


def test_an_old_python_gets_a_sentence(run):
    ast.parse(SOURCE.read_text(), feature_version=(3, 6))
    run.OLDEST_PYTHON = (3, 99)
    with pytest.raises(SystemExit, match=r"needs Python 3\.99 or newer"):
        run.main()
    assert not run.VENV.exists()


def test_a_missing_venv_module_gets_the_install_line(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "ensurepip", None)
    with pytest.raises(SystemExit, match="apt install python3-venv"):
        run.main()


@pytest.mark.parametrize(
    ("system", "machine", "python", "versions"),
    [
        ("linux", "x86_64", "3.11", ["==2.13.0"]),
        ("linux", "aarch64", "3.14", ["==2.13.0"]),
        ("linux", "x86_64", "3.15", ["==2.15.0"]),
        ("win32", "AMD64", "3.12", ["==2.14.1"]),
        ("win32", "ARM64", "3.15", ["==2.15.0"]),
        ("darwin", "arm64", "3.13", ["==2.13.0"]),
        ("darwin", "arm64", "3.15", ["==2.15.0"]),
        ("darwin", "x86_64", "3.12", []),
        ("darwin", "x86_64", "3.15", []),
    ],
)
def test_each_computer_gets_a_torch_that_is_made_for_it(system, machine, python, versions):
    lines = tomllib.loads(SOURCE.with_name("pyproject.toml").read_text())["project"]["dependencies"]
    computer = {"sys_platform": system, "platform_machine": machine, "python_version": python}
    needed = [one for one in map(Requirement, lines) if not one.marker or one.marker.evaluate(computer)]
    assert [str(one.specifier) for one in needed if one.name == "torch"] == versions
    assert any(one.name == "opacus" for one in needed) == bool(versions)  # It would bring a torch along.


def test_a_deep_windows_folder_gets_its_environment_elsewhere(run, tmp_path, monkeypatch):
    monkeypatch.setenv("LOCALAPPDATA", str(tmp_path))
    deep, other = Path("Documents" * 12), Path("Downloads" * 12)
    assert run.venv_folder(Path("muse"), windows=True) == Path("muse", ".venv")
    assert run.venv_folder(deep, windows=False) == deep / ".venv"
    assert run.venv_folder(deep, windows=True).parent == tmp_path / "muse-venvs"
    assert run.venv_folder(deep, windows=True) != run.venv_folder(other, windows=True)


NO_BUILD = "ERROR: No matching distribution found for torch==2.13.0; python_version < '3.15'"
RETRYING = "WARNING: Retrying (Retry(total={}, connect=None)) after connection broken by '{}'\n"


@pytest.mark.parametrize(
    ("printed", "cause"),
    [
        (NO_BUILD, r"no torch==2\.13\.0 for Python 3\.\d+.* macOS 14"),
        (RETRYING.format(4, "NewConnectionError") + NO_BUILD, "no torch"),
        (RETRYING.format(0, "NewConnectionError") + NO_BUILD, "Check the network"),
        (RETRYING.format(0, "[SSL: CERTIFICATE_VERIFY_FAILED]") + NO_BUILD, "PIP_CERT"),
        ("OSError: [Errno 28] No space left on device", "disk is full"),
        ("HINT: this system does not have Windows Long Path support enabled.", "short path"),
        ("OSError: [WinError 5] Access is denied", "in use"),
        ("Something new", "reason above"),
    ],
)
def test_a_failed_install_names_its_cause(run, printed, cause):
    assert re.search(cause, run.cause_in(printed))


def test_a_package_with_no_build_is_named_from_what_pip_prints(run, capsys):
    run.program = lambda name: sys.executable
    with pytest.raises(SystemExit, match="pip finds no absent==1 for Python"):
        run.pip("--no-index", "--dry-run", "absent==1")
    printed = capsys.readouterr()
    assert "No matching distribution" in printed.err and not printed.out


def test_gpu_keeps_the_version_of_torch_and_needs_a_driver(run, monkeypatch):
    calls = []
    run.set_up, run.program, run.pip = lambda: None, lambda name: sys.executable, calls.append
    monkeypatch.setattr(subprocess, "call", lambda command: calls.append(command[-1]))
    monkeypatch.setattr(shutil, "which", lambda name: None)
    with pytest.raises(SystemExit, match="No NVIDIA driver"):
        run.main("gpu")
    monkeypatch.setattr(shutil, "which", lambda name: name)
    run.main("gpu")
    assert calls == ["uv", f"torch=={metadata.version('torch').partition('+')[0]}"] and not run.started
