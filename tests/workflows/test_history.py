import pandas as pd
import pytest

from muse_app.errors import Cancelled
from muse_app.library.records import CheckRecord, Release
from muse_app.progress import Progress
from muse_app.workflows.history import COLUMNS, export_history, history


@pytest.fixture
def key(library):
    key = library.create_key("Team")
    mark = key.fingerprint
    library.record_release(
        Release("2026-03-01T10:00:00Z", mark, "p", "Shop", "Société", "=1+1", 50, "007", "a", "rare")
    )
    library.record_release(Release("2026-03-03T10:00:00Z", None, "p", "Shop", None, None, 9, "cd", "b\udcff", None))
    library.record_check(CheckRecord("2026-03-02T12:00:00+02:00", "c", "007", "found", 9.456, 5, mark, ["Société"], {}))
    return key


def files(entries):
    return [entry.cells["File"] for entry in entries]


def test_one_list_newest_first(library, key):
    entries = history(library)
    assert files(entries) == ["b?", "c", "a"]
    assert [entry.cells["Result"] for entry in entries] == ["Unmarked", "Mark found", "Marked"]
    assert entries[1].cells["Time (UTC)"] == "2026-03-02 10:00:00"
    library.delete_key(key)
    assert [entry.cells["Key"] for entry in history(library)] == ["", "(deleted)", "(deleted)"]


@pytest.mark.parametrize(
    ("search", "found"), [("SOCIETE", ["c", "a"]), ("team release", ["a"]), ("2026-03-03", ["b?"]), ("%", [])]
)
def test_search(library, key, search, found):
    assert files(history(library, search)) == found


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_export_keeps_text_as_text(library, key, tmp_path, suffix):
    path = tmp_path / f"history.{suffix}"

    def exported(entries):
        export_history(entries, path, replace=True)
        options = {"dtype": str, "keep_default_na": False}
        return pd.read_csv(path, **options) if suffix == "csv" else pd.read_excel(path, engine="calamine", **options)

    table = exported(history(library))
    assert list(table["Rows"]) == ["9", "", "50"]
    assert list(table["z-score"]) == ["", "9.46", ""]
    assert list(table["SHA-256"]) == ["cd", "007", "007"]
    assert table["Recipients"][2] == "Société"
    assert table["Purpose"][2] == ("'=1+1" if suffix == "csv" else "=1+1")
    assert tuple(exported([]).columns) == COLUMNS


def test_a_cancelled_export_leaves_no_file(library, key, tmp_path):
    progress = Progress(lambda stage, fraction: progress.cancel())
    with pytest.raises(Cancelled):
        export_history(history(library), tmp_path / "history.xlsx", progress)
    assert not list(tmp_path.iterdir())
