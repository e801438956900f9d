import contextlib
import json
import sqlite3
from dataclasses import replace
from pathlib import Path

import pytest

from muse_app.atomic import FileExists
from muse_app.cli import main
from muse_app.errors import UserError
from muse_app.gui.pdf.evidence_pages import write_pdf
from muse_app.keys.signing import Signer, readable
from muse_app.library.library import Library
from muse_app.library.records import CheckRecord, Release
from muse_app.reports import facts, signed_pdf
from muse_app.reports.evidence import Case, full_report, save_json
from muse_app.reports.verifying import verify
from muse_app.workflows.checking.result import CheckResult, Named
from muse_app.workflows.history import save_receipt

RELEASED, CHECKED, SHA256 = "2026-03-01T10:00:00+00:00", "2026-04-01T10:00:00+00:00", "ab" * 32
CASE = Case("A. Examiner", "Société <b>Audit", "2026/17", "A forum")


@pytest.fixture
def key(library):
    return library.create_key("Team")


@pytest.fixture
def release(library, key):
    made = Release(RELEASED, key.fingerprint, "p", "Shop", "Acme", "A private note", 600, SHA256, "a\udcff.csv", "rare")
    return library.record_release(replace(made, profile_ids=("p", "q")))


@pytest.fixture
def result(library, key, release, tmp_path):
    for name in "abc":
        library.record_check(CheckRecord(CHECKED, name, name, "not_found", 1.0, 5.0, None, [], {}))
    found = CheckResult(tmp_path / "leak.csv", CHECKED, 1e-6, {}, "found", sha256=SHA256, generator="Shop")
    return replace(found, keys=[key], releases=[release])


def edit(library, statement):
    with contextlib.closing(sqlite3.connect(library.database.path)) as connection:
        connection.executescript(statement)


def test_a_receipt_is_written_again_and_verified_with_no_key(library, key, release, tmp_path, monkeypatch, capsys):
    first, again = tmp_path / "first.json", tmp_path / "again.json"
    save_receipt(release, first)
    secrets = library.secret(key).hex(), library.signing_secret(key).hex()
    library.delete_key(key)
    assert main(["history", "acme", "--receipt", str(again)]) == 0
    assert again.read_bytes() == first.read_bytes()
    receipt = json.loads(first.read_bytes())
    assert (receipt["profiles"], receipt["file"]["sha256"], receipt["time"]) == (["p", "q"], SHA256, RELEASED)
    assert not [word for word in (*secrets, "private note") if word in first.read_text()]
    monkeypatch.setenv("MUSE_APP_HOME", str(tmp_path / "elsewhere"))
    assert main(["verify", str(first)]) == 0
    assert f"Signer: {Signer(bytes.fromhex(secrets[1])).fingerprint}" in capsys.readouterr().out
    assert not (tmp_path / "elsewhere").exists()
    first.write_text(first.read_text().replace("Acme", "Birch"))
    assert main(["verify", str(first)]) == 1
    assert "Birch" not in capsys.readouterr().out


def test_every_field_of_a_report_is_signed(library, result, tmp_path):
    path = tmp_path / "report.json"
    save_json(result, path, library, CASE)
    with pytest.raises(FileExists):
        save_json(result, path)
    report, found = json.loads(path.read_bytes()), verify(path)
    assert found.signer == Library().computer_signer().fingerprint != report["dates"][-1]["signer"]
    assert set(vars(CASE).values()) <= {text for _, text in found.facts}
    signature, other = report["signature"], Signer(bytes(32)).sign({})["signature"]
    changes = [{name: "other"} for name in [*report, "added"] if name != "format"]
    changes += [{"signature": signature | {name: other.get(name, "") + " " * (name == "algorithm")}} for name in other]
    for change in changes:
        path.write_bytes(readable(report | change))
        assert not verify(path).intact, change


def test_a_json_file_survives_being_mailed_but_not_a_second_field_of_one_name(release, tmp_path):
    path = tmp_path / "receipt.json"
    path.write_bytes(b"\xef\xbb\xbf" + readable(release.receipt).replace(b"\n", b"\r\n"))
    assert verify(path).intact
    path.write_bytes(b'{"recipient": "Birch",' + readable(release.receipt)[1:])
    with pytest.raises(UserError, match="damaged"):
        verify(path)


def test_no_byte_of_a_pdf_can_change(library, result, tmp_path, qapp):
    path = tmp_path / "report.pdf"
    write_pdf(result, path, library, CASE)
    whole = path.read_bytes()
    assert verify(path).signer == library.computer_signer().fingerprint
    for changed in (whole + b"\n", whole[:-1], b" " + whole, whole[: whole.index(b"%MUSE")]):
        path.write_bytes(changed)
        assert main(["verify", str(path)]) != 0
    small = signed_pdf.sign_pdf(b"%PDF-1.4\nstartxref\n0\n%%EOF\n", {"z": 0.1}, Signer(bytes(32)))
    assert signed_pdf.intact_report(small)
    for place in range(len(small)):
        for other in (b"", bytes([small[place] ^ 1]), bytes([small[place] ^ 32])):
            assert signed_pdf.intact_report(small[:place] + other + small[place + 1 :]) is None


@pytest.mark.parametrize(
    "data", [b"", b"a,b\n1,2\n", b"[]", b'{"format": []}', b"[" * 100_000, b"\xff\xfe\x00"], ids=len
)
def test_any_other_file_is_named_as_such(tmp_path, data):
    (tmp_path / "file").write_bytes(data)
    for path in (tmp_path / "file", tmp_path):
        with pytest.raises(UserError, match="not a receipt or a report"):
            verify(path)


def test_a_report_says_what_each_date_rests_on(library, result, release):
    report = full_report(replace(result, releases=[replace(release, receipt=None), release]), library)
    backing = [(date["of"], date["backed_by"]) for date in report["dates"]]
    assert backing == [*((of, "this computer") for of in ("check", "key", "release")), ("release", "receipt")]
    assert report["history"]["warnings"] == [] and "proves no date by itself" in report["dates_note"]


def test_a_backdated_release_loses_its_backing(library, result, tmp_path):
    edit(library, """UPDATE releases SET record = json_set(record, '$.time', '2023-03-01T10:00:00+00:00')""")
    report = full_report(replace(result, releases=library.releases()), library)
    assert all(date["signer"] is None for date in report["dates"])
    assert "The receipt gives 2026-03-01" in report["history"]["warnings"][-1]
    with pytest.raises(UserError, match="edited"):
        save_receipt(library.releases()[0], tmp_path / "receipt.json")


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("UPDATE keys SET created = '2020-01-01T00:00:00+00:00'", "edited"),
        ("UPDATE releases SET time = '2020'", "edited"),
        ("UPDATE releases SET record = json_remove(record, '$.receipt')", "edited"),
        ("UPDATE releases SET record = 'nonsense'", "edited"),
        ("INSERT INTO checks SELECT * FROM checks", "edited"),
        ("DELETE FROM checks WHERE sha256 = 'b'", "gaps"),
        ("DELETE FROM releases", "gaps"),
        ("DELETE FROM checks WHERE sha256 = 'b'; DELETE FROM ledger WHERE number = 5", "gaps"),
        ("DELETE FROM checks WHERE sha256 = 'c'; DELETE FROM ledger WHERE number = 6", "gaps"),
    ],
)
def test_an_edited_history_is_reported_even_after_more_work(library, result, statement, words):
    edit(library, statement)
    library.record_check(CheckRecord(CHECKED, "d", "d", "not_found", 1.0, 5.0, None, [], {}))
    history = full_report(replace(result, releases=library.releases(sha256=SHA256)), library)["history"]
    assert history["edited"] and words in history["warnings"][0]


def test_a_report_lists_where_the_rows_lay_and_what_was_read_back(library, result):
    where, recovery = "mail.eml > rows.csv", "amount: 100 times larger"
    found = replace(result, where=where, places=[where], recoveries=[recovery], marked_count=1200, false_discovery=0.05)
    report = full_report(replace(found, recipients=[Named.of(["Site 1-12", "Site 11-2"], 9.0)]), library)
    room = facts.Room(5, 500)
    lines = dict(facts.origin_facts(report, room) + facts.method_facts(report, room))
    assert (lines["Where in the file"], lines["Changes read back"]) == (where, recovery)
    assert lines["Names with one mark"] == "Site 1-12 and Site 11-2"
    assert lines["Rows taken for marked"].startswith("1,200. On average, at most 5%")


def test_ordinary_work_is_no_edit(library, key, release):
    library.withdraw_release(library.record_release(replace(release, rows=5)))
    library.delete_key(key)
    assert library.releases() == [release] and library.audit().warnings == []


def test_a_report_keeps_every_field_of_the_first_version(library, result):
    first = json.loads((Path(__file__).parents[1] / "formats" / "evidence-1.json").read_bytes())
    assert set(first) < set(full_report(result, library))
