"""What Windows' shells and libraries do differently, brought about on any system."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from muse_app.cli import main
from muse_app.generators.devices import is_out_of_memory


def test_piped_output_is_utf_8_whatever_the_code_page(library):
    library.create_key("Łódź 東京")
    environment = os.environ | {"PYTHONIOENCODING": "cp1252", "PYTHONPATH": os.pathsep.join(sys.path)}
    for words, stream in ((["key", "list"], "stdout"), (["key", "new", "Łódź 東京"], "stderr")):
        done = subprocess.run([sys.executable, "-m", "muse_app", *words], env=environment, capture_output=True)
        assert "Łódź 東京" in getattr(done, stream).decode("utf-8")


def test_the_work_goes_on_when_the_reader_of_a_pipe_has_left(library, toy_model, toy, tmp_path):
    library.create_key("Main")
    toy.sample(5).to_csv(tmp_path / "a.csv", index=False)
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "muse_app", "check", tmp_path / "a.csv", "-o", tmp_path / "results.csv"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    status = subprocess.call(command, env=environment, stdout=writing, stderr=writing)
    os.close(writing)
    assert status == 0 and "a.csv" in (tmp_path / "results.csv").read_text(encoding="utf-8-sig")


@pytest.mark.parametrize(
    ("pattern", "names"),
    [("*.csv", ["a.csv", "b [1].csv"]), ("?.*", ["a.csv", "c.txt"]), ("b [1].*", ["b [1].csv"]), ("*.xlsx", [])],
)
def test_a_wildcard_that_the_shell_left_is_expanded(library, toy_model, toy, tmp_path, capsys, pattern, names):
    library.create_key("Main")
    for name in ("a.csv", "b [1].csv", "c.txt"):
        toy.sample(5).to_csv(tmp_path / name, index=False)
    assert main(["check", str(tmp_path / pattern), "--json"]) == (0 if names else 2)
    printed = capsys.readouterr()
    assert [Path(json.loads(line)["file"]).name for line in printed.out.splitlines()] == names
    assert ("No file's name fits" in printed.err) == (not names)


def test_windows_words_for_out_of_memory_are_known():
    assert is_out_of_memory(RuntimeError("DefaultCPUAllocator: not enough memory: you tried to allocate 8 bytes."))
