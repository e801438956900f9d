"""run.py on a scratch project. A real install takes minutes, so pip is replaced; `.ci/run` does the real one."""

import ast
import importlib.util
import shutil
import sys
import venv
from pathlib import Path

import pytest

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
