import datetime
import shutil
import subprocess
import zipfile

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

from muse_app.atomic import WriteError, draft
from muse_app.tables.read.sheets import read_sheets
from muse_app.tables.values.readings import readings
from muse_app.tables.values.style import Style
from muse_app.tables.write import saving as writing
from muse_app.tables.write.saving import check_capacity, output_format, save_table, table_writer

FORMATS = ["csv", "xlsx", "parquet"]
ROWS = 60
TEXTS = [
    "=1+1",
    "'=1+1",
    "+49 30",
    "-5",
    "-",
    "@x",
    "a,b;c",
    'say "hi"',
    "two\nlines",
    "<b>&",
    "Zoë 東京",
    "NA",
    "007",
    "12345678901234567",
    "_x0041_",
    "bell\x07",
    "a\r\nb",
]
#: Each pattern with the seconds that it tells apart.
PATTERNS = {
    "%Y-%m-%d": 86400, "%d.%m.%y": 86400, "%-m/%-d/%Y": 86400, "%d%m%Y": 86400, "%Y%m%d": 86400, "%-d. %B %Y": 86400,
    "%d-%b-%y": 86400, "%Y-%m-%dT%H:%M:%S+02:00": 1, "%m/%d/%Y %-I:%M %p": 60, "%Y-%m-%d %H:%M:%S.%f": 0.001,
    "%H:%M": 60, "%I:%M:%S %p": 1, "%Y%m%d%H%M%S": 1,
}  # fmt: skip


def random_numbers(random):
    mark = str(random.choice([".", ","]))
    prefix, suffix = [("", ""), ("", ""), ("$", ""), ("", " €"), ("", "%"), ("CHF ", "")][random.integers(6)]
    thousands = str(random.choice(["", "", " ", "'", "\u00a0", "," if mark == "." else "."]))
    style = Style(
        "number",
        decimals=int(random.integers(7)) + 2 * (suffix == "%"),
        shown_decimals=[None, 0, 1][random.integers(3)],
        decimal_mark=mark,
        thousands_mark=thousands,
        padding=0 if thousands else int(random.choice([0, 0, 6])),
        prefix=prefix,
        suffix=suffix,
        negative=[("-", ""), ("(", ")"), ("−", ""), ("", "-")][random.integers(4)],
    )
    return style, np.round(random.normal(size=ROWS) * 10.0 ** random.integers(-1, 7), style.decimals)


def random_dates(random, pattern, step):
    language = str(random.choice(["en", "de", "fr", "es", "it", "nl"]))
    style = Style("date", 3 * (step < 1), pattern=pattern, language=language, utc_offset=120 * ("+" in pattern))
    low, high = (-9e8, 2e9) if style.has_day else (0, 86399)
    millis = random.uniform(low, high, ROWS) // step * round(step * 1000)
    if "%Y" in pattern:
        millis[5] = np.datetime64("1555-06-07", "ms").astype(np.int64)
    return style, millis / 1000


@pytest.mark.parametrize("fmt", FORMATS)
@pytest.mark.parametrize("seed", range(4))
def test_every_style_reads_back_to_the_same_values(tmp_path, monkeypatch, fmt, seed):
    monkeypatch.setattr(writing, "BATCH_CELLS", 1000)
    random = np.random.default_rng(seed)
    made = [random_numbers(random) for _ in range(25)]
    made += [random_dates(random, *each) for each in PATTERNS.items()]
    made += [
        (Style("boolean", words=words), random.integers(2, size=ROWS) * 1.0)
        for words in [("False", "True"), ("nein", "ja"), ("0", "1")]
    ]
    made.append((Style("number", 25, shown_decimals=0), random.normal(size=ROWS) * 1e-4))
    styles, columns = {}, {}
    for place, (style, values) in enumerate(made):
        values[random.random(ROWS) < 0.1] = np.nan
        styles[f"c{place}"] = style
        columns[f"c{place}"] = pd.to_datetime(np.rint(values * 1000), unit="ms") if style.kind == "date" else values
    frame = pd.DataFrame(columns)
    with draft(tmp_path / "out") as path:
        with table_writer(path, fmt, styles) as write:
            write(frame[:1])
            write(frame[1:])
        (sheet,) = read_sheets(path)
    assert (list(sheet.frame), sheet.notes) == (list(frame), [])
    for (style, values), (_, column) in zip(made, sheet.frame.items(), strict=True):
        # A microsecond is the last bit of a float that counts seconds since 1970.
        slack = 1e-6 * (style.kind == "date")
        found = [reading for reading in readings(column) if reading.share == 1]
        assert any(np.allclose(each.values, values, 0, slack, equal_nan=True) for each in found), style


@pytest.mark.parametrize("fmt", FORMATS)
def test_text_and_headers_come_back_unchanged(tmp_path, fmt):
    frame = pd.DataFrame({"=name": [*TEXTS, None], "n": range(len(TEXTS) + 1)})
    save_table(frame, tmp_path / f"t.{fmt}")
    assert read_sheets(tmp_path / f"t.{fmt}")[0].frame["=name"].tolist() == [*TEXTS, ""]


@pytest.mark.parametrize("fmt", FORMATS)
def test_columns_without_a_style_are_written_by_type(tmp_path, canonical, fmt):
    frame = pd.DataFrame(
        {
            "p": [1e-200, 0.1 + 0.2],
            "ok": [True, False],
            "at": pd.to_datetime(["2024-01-31 10:00", None]),
            "z": pd.Series([None, 2.5], dtype=object),
            "none": [None, None],
            "id": [12345678901234567, 12345678901234569],
        }
    )
    save_table(frame, tmp_path / f"t.{fmt}")
    back = read_sheets(tmp_path / f"t.{fmt}")[0].frame
    assert canonical(back) == canonical(frame)
    assert back["id"].astype(str).tolist() == ["12345678901234567", "12345678901234569"]


@pytest.mark.parametrize("fmt", FORMATS)
def test_a_first_batch_of_blanks_and_leading_zeros(tmp_path, fmt):
    styles = {"zip": Style("number", padding=5), "day": Style("date"), "text": Style(), "ok": Style("boolean")}
    with table_writer(tmp_path / "t", fmt, styles) as write:
        write(pd.DataFrame({"zip": [501.0], "day": [None], "text": [np.nan], "ok": [np.nan]}))
        write(pd.DataFrame({"zip": [1067.0], "day": [pd.Timestamp("2024-01-31")], "text": ["a"], "ok": [1.0]}))
    frame = read_sheets(tmp_path / "t")[0].frame
    assert frame["zip"].tolist() == ["00501", "01067"]
    assert frame["text"].tolist() == ["", "a"]


def test_csv_guards_formulas_but_not_negative_numbers(tmp_path):
    frame = pd.DataFrame({"@é": ["=A1", "-5", "-A1"], "n": [-1.5, 2, np.nan]})
    save_table(frame, tmp_path / "t.csv", {"n": Style("number", 2, prefix="$")})
    assert (tmp_path / "t.csv").read_bytes().decode() == "\ufeff'@é,n\r\n'=A1,-$1.50\r\n-5,$2.00\r\n'-A1,\r\n"


def test_parquet_is_typed(tmp_path):
    frame = pd.DataFrame({"n": [3.0, np.nan], "day": pd.to_datetime(["2024-01-31", None]), "ok": [1.0, np.nan]})
    save_table(frame, tmp_path / "t.parquet", {"n": Style("number"), "day": Style("date"), "ok": Style("boolean")})
    table = pq.read_table(tmp_path / "t.parquet")
    assert [str(kind) for kind in table.schema.types] == ["int64", "date32[day]", "bool"]
    assert table.to_pylist() == [{"n": 3, "day": datetime.date(2024, 1, 31), "ok": True}, dict.fromkeys(frame)]


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_libreoffice_shows_an_xlsx_as_it_was_styled(tmp_path):
    shown = {
        "sum": "($1,234.50)",
        "rate": "12.5%",
        "zip": "01067",
        "day": "31. März 2024",
        "at": "1/31/2024 1:05 PM",
        "time": "09:05",
        "long": "123456789012",
        "text": "=1+1",
    }
    found = {name: readings(pd.Series([text])) for name, text in shown.items()}
    frame = pd.DataFrame({name: each[0].values if each else [shown[name]] for name, each in found.items()})
    save_table(frame, tmp_path / "t.xlsx", {name: each[0].style for name, each in found.items() if each})
    assert zipfile.ZipFile(tmp_path / "t.xlsx").read("xl/worksheets/sheet1.xml").count(b"<v>") == 6
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--convert-to", "csv:Text - txt - csv (StarCalc):9,,76", "t.xlsx"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    assert (tmp_path / "t.csv").read_text("utf-8").splitlines()[1].split("\t") == list(shown.values())


def test_refusals(tmp_path):
    assert output_format("Out.XLSX") == "xlsx"
    with pytest.raises(WriteError, match=r"\.csv, \.xlsx or \.parquet"):
        output_format("out.xls")
    check_capacity("xlsx", 1_048_575)
    with pytest.raises(WriteError, match="1,048,575 rows"):
        check_capacity("xlsx", 1_048_576)
    with pytest.raises(WriteError, match="32,767 characters"):
        save_table(pd.DataFrame({"a": ["x" * 40_000]}), tmp_path / "t.xlsx")
    assert not list(tmp_path.iterdir())
