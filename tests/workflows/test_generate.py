import hashlib
import signal

import pytest

from muse_app.errors import Cancelled, UserError
from muse_app.library.names import SimilarRecipient
from muse_app.progress import Progress
from muse_app.tables.read.sheets import read_sheets
from muse_app.workflows import generate as generating
from muse_app.workflows.checking.checker import Checker
from muse_app.workflows.generate import Request, WeakMark, generate, generate_copies
from muse_app.workflows.making import marking


@pytest.fixture
def key(library):
    return library.create_key("Main")


@pytest.fixture
def existing(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("precious")
    yield path
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "precious")


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_a_table_is_written_read_back_and_recorded(library, toy_model, key, tmp_path, suffix):
    path = tmp_path / f"out.{suffix}"
    made = generate(library, toy_model, Request(300, path, key, recipient="Acme", purpose="A trial"))
    assert read_sheets(path)[0].frame.shape == (300, 8)
    assert made.read_back.z > 12
    (release,) = library.releases()
    assert (release.sha256, release.rows) == (hashlib.sha256(path.read_bytes()).hexdigest(), 300)
    assert (release.key_fingerprint, release.recipient, release.purpose) == (key.fingerprint, "Acme", "A trial")
    assert "found the mark" in made.sentences[1]


def test_the_release_is_recorded_before_its_file_appears(library, toy_model, key, tmp_path, monkeypatch):
    seen = []
    monkeypatch.setattr(library, "record_release", lambda release: seen.append((tmp_path / "out.csv").exists()))
    generate(library, toy_model, Request(100, tmp_path / "out.csv", key))
    assert seen == [False]


def test_a_save_that_fails_at_the_rename_leaves_no_release(library, toy_model, key, existing, monkeypatch):
    def held_by_excel(self, target):
        raise PermissionError

    monkeypatch.setattr(type(existing), "replace", held_by_excel)
    with pytest.raises(UserError, match="open in another program"):
        generate(library, toy_model, Request(100, existing, key, replace=True))
    assert library.releases() == []


def test_each_copy_gets_its_receipt(library, toy_model, key, tmp_path):
    request = Request(100, tmp_path / "sales.csv", key, receipt=tmp_path / "receipt.json")
    for made in generate_copies(library, toy_model, request, ["Acme", "Borg"]):
        assert made.release.sha256 in (tmp_path / f"receipt-{made.release.recipient}.json").read_text()


def test_a_name_close_to_a_known_one_needs_confirming(library, toy_model, key, tmp_path):
    library.add_recipient(key, "Northwind Ltd")
    with pytest.raises(UserError, match='Did you mean "Northwind Ltd"'):
        generate(library, toy_model, Request(100, tmp_path / "a.csv", key, recipient="Nortwind Ltd"))
    request = Request(100, tmp_path / "a.csv", key, recipient="Nortwind Ltd", new_recipient=True)
    assert generate(library, toy_model, request).release.recipient == "Nortwind Ltd"


def test_later_blocks_are_marked_like_the_first(library, toy_model, key, tmp_path, monkeypatch):
    monkeypatch.setattr(marking, "BLOCK_ROWS", 400)
    generate(library, toy_model, Request(3_001, tmp_path / "out.csv", key))
    header, *lines = (tmp_path / "out.csv").read_text(encoding="utf-8-sig").splitlines()
    assert len(set(lines)) == 3_001
    (tmp_path / "tail.csv").write_text("\n".join([header, *lines[-50:]]), encoding="utf-8")
    assert Checker(library).check(tmp_path / "tail.csv").verdict == "found"


def test_an_unmarked_table_carries_no_mark(library, toy_model, key, tmp_path):
    made = generate(library, toy_model, Request(300, tmp_path / "out.csv", None))
    result = Checker(library).check(made.path)
    assert (made.read_back, result.verdict) == (None, "not_found")
    assert "identical, byte for byte, to the unmarked table" in result.sentences[-1]


@pytest.mark.parametrize("at", [0.05, 0.5, 0.96])
def test_cancel_leaves_nothing(library, toy_model, key, existing, at):
    progress = Progress(lambda stage, fraction: fraction >= at and progress.cancel())
    with pytest.raises(Cancelled):
        generate(library, toy_model, Request(3_000, existing, key, replace=True), progress)
    assert library.releases() == []


def test_a_full_disk_leaves_nothing(library, toy_model, key, existing):
    resource = pytest.importorskip("resource")
    library.secret(key)
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
    try:
        with pytest.raises(UserError, match="disk is full"):
            generate(library, toy_model, Request(2_000, existing, key, replace=True))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


def test_a_file_whose_mark_does_not_read_back_is_not_saved(library, toy, toy_model, key, existing, monkeypatch):
    monkeypatch.setattr(generating.Delivery, "read", lambda *_: [toy.sample(200)])
    with pytest.raises(UserError, match="could not be found in the written file"):
        generate(library, toy_model, Request(200, existing, key, replace=True))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"rows": 0}, "between 1 and"),
        ({"rows": 10**9}, "between 1 and"),
        ({"rows": 4}, "too weak"),
        ({"candidates": 1}, "candidates"),
        ({"key": None, "recipient": "Acme"}, "unmarked table cannot be traced"),
    ],
)
def test_mistakes_are_refused(library, toy_model, key, existing, options, words):
    with pytest.raises(UserError, match=words):
        generate(
            library, toy_model, Request(**{"rows": 100, "output": existing, "key": key, "replace": True, **options})
        )


def test_more_rows_than_a_workbook_holds_are_refused_before_any_is_made(library, toy, toy_model, key, tmp_path):
    toy.sample = None
    with pytest.raises(UserError, match="1,048,575"):
        generate(library, toy_model, Request(1_100_000, tmp_path / "out.xlsx", key))


def test_an_excerpt_that_cannot_be_promised_comes_with_one_that_can(library, toy_model, key, tmp_path):
    with pytest.raises(WeakMark) as refusal:
        generate(library, toy_model, Request(500, tmp_path / "out.csv", key, excerpt_rows=5))
    made = generate(library, toy_model, Request(500, tmp_path / "out.csv", key, excerpt_rows=30))
    assert 5 < refusal.value.excerpt_rows <= made.strength.excerpt_rows == 30


def test_each_recipient_gets_a_file_and_none_is_replaced(library, toy_model, key, tmp_path):
    request, names = Request(100, tmp_path / "sales.csv", key), ["Acme Ltd.", "../Borg", "Acme Ltd."]
    paths = [made.path for made in generate_copies(library, toy_model, request, names)]
    assert paths == [tmp_path / "sales-Acme-Ltd.csv", tmp_path / "sales-Borg.csv"]
    assert [result.summary()["recipients"] for result in Checker(library).check_all(paths)] == [[names[0]], [names[1]]]
    with pytest.raises(UserError, match="already exists"):
        list(generate_copies(library, toy_model, request, names))


def test_another_spelling_of_a_recipient_needs_confirming(library, toy_model, key, tmp_path):
    library.add_recipient(key, "Acme Ltd")
    with pytest.raises(SimilarRecipient):
        generate(library, toy_model, Request(100, tmp_path / "a.csv", key, recipient="ACME LTD."))
    request = Request(100, tmp_path / "a.csv", key, recipient="ACME LTD.", confirm_recipient=True)
    assert generate(library, toy_model, request).release.recipient == "Acme Ltd"
