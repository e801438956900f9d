import json
import re
import subprocess
import sys

import pandas as pd
import pytest

import muse_app
from muse_app.cli import main
from muse_app.resources import SAMPLE_TABLE


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cli")
    pd.read_csv(SAMPLE_TABLE, dtype=str).iloc[:600].to_csv(folder / "orders.csv", index=False)
    assert main(["train", str(folder / "orders.csv"), "-o", str(folder / "orders.muse"), "--seed", "1"]) == 0
    return folder / "orders.muse"


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*words, status=0):
        capsys.readouterr()
        code = main(list(map(str, words)))
        printed = capsys.readouterr()
        assert code == status, printed.err
        return printed

    return run


def verdicts(printed):
    return [json.loads(line) for line in printed.out.splitlines()]


def test_the_demo_does_the_whole_job_and_keeps_nothing(run, library):
    printed = run("demo")
    assert "marked.csv: Mark found" in printed.out and "sample.csv: No mark found" in printed.out
    assert "%" in printed.err
    assert (library.keys(), library.profiles(), library.releases()) == ([], [], [])


def test_from_key_to_verdict_on_another_computer(run, model, tmp_path, monkeypatch):
    run("key", "new", "Sales")
    assert "Sales" in run("key", "list").out
    run("generate", model, "--rows", "1,000", "-o", "acme.xlsx", "--key", "Sales", "--recipient", "Acme")
    run("generate", model, "--rows", 200, "-o", "plain.csv", "--unmarked")
    monkeypatch.setenv("MUSE_APP_KIT_PASSPHRASE", "a kit's passphrase")
    run("kit", "export", "--key", "Sales", "-o", "sales.musekit")
    monkeypatch.setenv("MUSE_APP_HOME", str(tmp_path / "officer"))
    run("kit", "import", "sales.musekit")
    found, plain = verdicts(run("check", "acme.xlsx", "plain.csv", "--json", "--false-alarm", "0.1%"))
    assert list(found)[:9] == ["file", "verdict", "z", "threshold", "p_value", "rows", "key", "recipients", "reason"]
    assert [found[name] for name in ("verdict", "rows", "key", "recipients")] == ["found", 1_000, "Sales", ["Acme"]]
    assert (plain["verdict"], plain["key"]) == ("not_found", None)
    run("check", "acme.xlsx", "--report", "report.pdf", "--report", "report.json")
    assert (tmp_path / "report.pdf").read_bytes().startswith(b"%PDF")
    assert json.loads((tmp_path / "report.json").read_bytes())["releases"][0]["exact_match"]
    assert len(run("history", "acme").out.splitlines()) == 3


@pytest.mark.parametrize("scheme", [["rare", "--least-visible"], ["jv"], ["pc", "--log-bins", "--candidates", 4]])
def test_each_scheme_is_found(run, model, scheme):
    run("key", "new", "k")
    run("generate", model, "--rows", 600, "-o", "out.parquet", "--key", "k", "--scheme", *scheme)
    assert verdicts(run("check", "out.parquet", "--json"))[0]["verdict"] == "found"


def test_a_seed_repeats_a_table_and_conditions_keep_the_mark(run, model, tmp_path):
    run("key", "new", "k")
    for name in ("a.csv", "b.csv"):
        run("generate", model, "--rows", 200, "-o", name, "--key", "k", "--seed", 5, "--where", "region = North")
    assert (tmp_path / "a.csv").read_bytes() == (tmp_path / "b.csv").read_bytes()
    assert set(pd.read_csv("a.csv").region) == {"North"}
    pd.read_csv("a.csv", dtype=str).to_csv("bare.csv", index=False, header=False)
    assert [line["verdict"] for line in verdicts(run("check", ".", "--json"))] == ["found"] * 3


def test_a_list_of_recipients(run, model, tmp_path):
    run("key", "new", "k")
    (tmp_path / "names.list").write_text("Acme\r\n\r\nBörg\r\n", encoding="utf-8-sig")
    run("generate", model, "--rows", 100, "-o", "out.csv", "--key", "k", "--recipients", "names.list")
    assert [line["recipients"] for line in verdicts(run("check", ".", "--json", "--only", "found"))] == [
        ["Acme"],
        ["Börg"],
    ]
    again = run("generate", model, "--rows", 100, "-o", "x.csv", "--key", "k", "--recipient", "ACME", status=2)
    assert "--same-recipient" in again.err


def test_a_pool_is_imported_unless_it_is_marked(run, model):
    run("key", "new", "k")
    run("generate", model, "--rows", 4_000, "-o", "pool.csv", "--unmarked")
    assert "synthetic" in run("import", "pool.csv", "-o", "pool.muse", status=2).err
    assert "up to 500 rows" in run("import", "pool.csv", "-o", "pool.muse", "--synthetic").out
    assert "at most 500 rows" in run("generate", "pool.muse", "--rows", 501, "-o", "a.csv", "--key", "k", status=2).err
    run("generate", "pool.muse", "--rows", 500, "-o", "a.csv", "--key", "k")
    assert verdicts(run("check", "a.csv", "pool.csv", "--json"))[1]["verdict"] == "not_found"
    run("generate", model, "--rows", 1_000, "-o", "marked.csv", "--key", "k")
    assert "already carry" in run("import", "marked.csv", "-o", "bad.muse", "--synthetic", status=2).err


def test_the_quality_report(run, model):
    printed = run("quality", model, "--real", model.with_suffix(".csv")).out
    assert "Each column" in printed and " marked, " in printed


def test_a_column_that_reads_in_two_ways_is_asked_about(run, model):
    table = pd.read_csv(model.with_suffix(".csv"), dtype=str)[["age", "amount", "product"]].iloc[:144]
    table.assign(due=[f"{1 + n % 12:02d}/{1 + n // 12:02d}/2024" for n in range(144)]).to_csv("t.csv", index=False)
    question = run("train", "t.csv", "-o", "t.muse", status=2).err
    answer = ["--read-as", "due=" + re.findall("“(.*?)”", question)[2]]
    assert "due: date or time" in run("train", "t.csv", "-o", "t.muse", *answer).out


def test_a_script_without_a_passphrase_is_told_how_to_give_one(run, monkeypatch):
    monkeypatch.delenv("MUSE_APP_PASSPHRASE")
    assert "MUSE_APP_PASSPHRASE" in run("key", "new", "k", status=2).err


def test_an_unreadable_file_exits_2_and_stops_no_other(run, tmp_path):
    run("key", "new", "k")
    printed = run("check", "missing.csv", SAMPLE_TABLE, "--json", status=2)
    assert [line["verdict"] for line in verdicts(printed)] == ["unreadable", "cannot_tell"]
    assert "missing.csv" in printed.err


@pytest.mark.parametrize(
    "words",
    [
        "check x.csv",
        "frobnicate",
        "key",
        "train missing.csv -o m.muse",
        "generate missing.muse --rows 10 -o o.csv --unmarked",
        "generate MODEL --rows ten -o o.csv --unmarked",
        "generate MODEL --rows 10 -o o.csv",
        "generate MODEL --rows 10 -o o.doc --unmarked",
        "generate MODEL --rows 10 -o no/such/o.csv --unmarked",
        "generate MODEL --rows 10 -o o.csv --key nobody",
        "generate MODEL --rows 10 -o o.csv --unmarked --where region=Atlantis",
        "check x.csv --false-alarm 2",
        "check x.csv --report r.doc",
        "kit import MODEL",
    ],
)
def test_a_mistake_gets_one_line_and_exit_2(run, model, tmp_path, words):
    printed = run(*(model if word == "MODEL" else word for word in words.split()), status=2)
    (line,) = printed.err.splitlines()
    assert line.startswith("muse-app: ") and not printed.out
    assert list(tmp_path.iterdir()) == []


def test_checking_loads_no_training_library_and_opens_no_connection(run, model):
    run("key", "new", "k")
    run("generate", model, "--rows", 100, "-o", "out.csv", "--key", "k")
    script = """
import sys
events = []
sys.addaudithook(lambda event, arguments: event in ("socket.connect", "socket.getaddrinfo") and events.append(event))
from muse_app.cli import main
main(["check", "out.csv"])
print(events, [name for name in ("torch", "sklearn", "faker", "PySide6") if name in sys.modules])
"""
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, encoding="utf-8", check=True).stdout
    assert "Mark found" in printed and printed.endswith("[] []\n")


def test_the_python_verbs_take_any_generator(toy, library, tmp_path):
    muse_app.create_key("k")
    for name in ("a", "b"):
        muse_app.generate(toy, 100, tmp_path / f"{name}.csv", key="k", recipient=name)
    assert len(library.profiles()) == 1
    result = muse_app.check(tmp_path / "b.csv")
    assert (result.verdict, result.summary()["recipients"]) == ("found", ["b"])
    with pytest.raises(muse_app.UserError, match="sample"):
        muse_app.generate(object(), 100, tmp_path / "c.csv", key="k")
