"""A marked file as people pass it on: the verdict holds, and z stays within 10% where no information was lost."""

import os
import shutil
import subprocess

import pandas as pd
import pytest
import xlsxwriter

from muse_app.workflows.checking.checker import Checker, CheckSettings
from muse_app.workflows.generate import Request, generate


@pytest.fixture
def original(library, toy_model, tmp_path):
    path = generate(
        library, toy_model, Request(400, tmp_path / "original.csv", library.create_key("Main"), "Acme")
    ).path
    return path, pd.read_csv(path, dtype=str, keep_default_na=False), Checker(library).check(path).z


def assert_holds(library, path, z):
    result = Checker(library).check(path)
    assert (result.verdict, result.summary()["recipients"]) == ("found", ["Acme"])
    assert result.z == pytest.approx(z, rel=0.1)
    assert len(result.columns_used) == 8
    return result


def dates(pattern):
    return lambda table: table.assign(joined=pd.to_datetime(table.joined).dt.strftime(pattern))


def booleans(yes, no):
    return lambda table: table.assign(member=table.member.map({"TRUE": yes, "FALSE": no}))


EDITS = {
    "sorted": lambda table: table.sort_values(["region", "trade", "age"]),
    "reordered": lambda table: table.iloc[:, ::-1],
    "renamed": lambda table: table.set_axis([f"Feld {letter}" for letter in "abcdefgh"], axis=1),
    "renamed and reordered": lambda table: table.iloc[:, [3, 7, 0, 5, 1, 6, 2, 4]].set_axis(list("stuvwxyz"), axis=1),
    "header recased": lambda table: table.rename(columns=lambda name: f" {name.upper()}_"),
    "added": lambda table: table.assign(line=range(len(table)), note="seen", years=table.age.iloc[::-1].to_numpy()),
    "upper case": lambda table: table.map(str.upper),
    "padded": lambda table: table.map(lambda cell: f"  {cell} "),
    "day first": dates("%d/%m/%Y"),
    "month first": dates("%m/%d/%y"),
    "month names": dates("%d %b %Y"),
    "digits only": dates("%d%m%Y"),
    "with a time": dates("%Y-%m-%d 00:00:00"),
    "serial dates": lambda table: table.assign(
        joined=(pd.to_datetime(table.joined) - pd.Timestamp("1899-12-30")).dt.days
    ),
    "yes and no": booleans("yes", "no"),
    "ones and zeros": booleans("1", "0"),
    "German booleans": booleans("WAHR", "FALSCH"),
    "zeros lost": lambda table: table.assign(postcode=table.postcode.astype(int)),
    "currency": lambda table: table.assign(income=[f"${float(cell):,.2f}" for cell in table.income]),
    "blanks spelled out": lambda table: table.replace("", "N/A"),
}


@pytest.mark.parametrize("edit", EDITS)
def test_edits_that_lose_nothing(library, original, tmp_path, edit):
    _, table, z = original
    EDITS[edit](table).to_csv(tmp_path / "edited.csv", index=False)
    assert_holds(library, tmp_path / "edited.csv", z)


@pytest.mark.parametrize(
    "options",
    [{"header": False}, {"sep": "\t", "encoding": "utf-16"}, {"sep": ";", "decimal": ",", "encoding": "cp1252"}],
    ids=str,
)
def test_other_ways_of_saving(library, original, tmp_path, options):
    path, _, z = original
    pd.read_csv(path).to_csv(tmp_path / "edited.csv", index=False, **options)
    assert assert_holds(library, tmp_path / "edited.csv", z).rows == 400


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_a_real_save_through_libreoffice(library, original, tmp_path):
    path, _, z = original

    def save(source, target, *options, language="en_US"):
        command = ["soffice", f"-env:UserInstallation={(tmp_path / language).as_uri()}", "--headless", *options]
        command += ["--convert-to", target, "--outdir", tmp_path / "saved", source]
        subprocess.run(command, check=True, capture_output=True, env=os.environ | {"LC_ALL": f"{language}.UTF-8"})
        return tmp_path / "saved" / f"original.{target.partition(':')[0]}"

    workbook = save(path, "xlsx", "--infilter=CSV:44,34,76,1,,1033,false,true")
    assert_holds(library, workbook, z)
    german = save(workbook, "csv:Text - txt - csv (StarCalc):59,34,1,1,,1031,false,true,true", language="de_DE")
    first_row = german.read_text(encoding="cp1252").splitlines()[1]
    assert ";" in first_row and "," in first_row and ("WAHR" in first_row or "FALSCH" in first_row)
    assert_holds(library, german, z)


def test_dropped_columns_leave_the_rest(library, original, tmp_path):
    original[1].drop(columns=["income", "trade", "member"]).to_csv(tmp_path / "edited.csv", index=False)
    result = Checker(library).check(tmp_path / "edited.csv")
    assert (result.verdict, result.columns_used) == ("found", ["age", "region", "postcode", "visits", "joined"])


def test_every_sheet_is_checked_and_rows_are_numbered_as_the_file_shows_them(library, toy, original, tmp_path):
    table, real = original[1], toy.sample(1_000).astype(str).fillna("")
    rows = [["Quarterly figures"], [], list(table), *real.to_numpy().tolist(), *table.to_numpy().tolist()]
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        book.add_worksheet("Notes").write_column(0, 0, ["Read me", "Nothing to see", "here"])
        sheet = book.add_worksheet("Data")
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    result = Checker(library).check(tmp_path / "book.xlsx")
    assert (result.verdict, result.sheet) == ("found", "Data")
    assert result.stretches[0] == pytest.approx((1_004, 1_403), abs=10)


def test_a_match_corrected_by_hand_is_used_and_recorded(library, original):
    result = Checker(library, CheckSettings(columns={"income": None})).check(original[0])
    assert "income" not in result.columns_used
    assert library.checks()[-1].settings == {"columns": {"income": None}}
