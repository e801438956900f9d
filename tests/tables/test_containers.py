import bz2
import gzip
import io
import lzma
import re
import struct
import tarfile
import zipfile
from email.message import EmailMessage
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest

from muse_app.tables.read import member
from muse_app.tables.read.sheets import ReadOptions, UnreadableFile, read_contents, read_sheets

FRAME = pd.DataFrame({"town": ["Köln", "Bern", "Graz", "Linz", "Wien"], "n": list("12345"), "kg": list("67890")})
CSV = FRAME.to_csv(index=False).encode()
BOOK = (Path(__file__).parent / "saved" / "orders.xlsx").read_bytes()
PICTURE = b"\x89PNG\r\n\x1a\n"


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def tarred(files):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        link = tarfile.TarInfo("link.csv")
        link.type, link.linkname = tarfile.SYMTYPE, next(iter(files))
        archive.addfile(link)
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return data.getvalue()


def outlook(text, name, attachment):
    """A compound file with a message's text and one attachment, each stream in eight sectors of its own."""
    end, none = 0xFFFFFFFE, 0xFFFFFFFF

    def entry(title, kind, right=none, child=none, start=end, size=0):
        links = struct.pack("<HBB3I36xIQ", 2 * len(title) + 2, kind, 1, none, right, child, start, size)
        return title.encode("utf-16-le").ljust(64, b"\0") + links

    entries = [
        entry("Root Entry", 5, child=1),
        entry("__substg1.0_1000001F", 2, right=2, start=3, size=4096),
        entry("__attach_version1.0_#00000000", 1, child=3),
        entry("__substg1.0_3707001F", 2, right=4, start=11, size=4096),
        entry("__substg1.0_37010102", 2, start=19, size=4096),
    ]
    chains = [0xFFFFFFFD, 2, end, *(end if sector % 8 == 2 else sector + 1 for sector in range(3, 27))]
    header = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + struct.pack(
        "<16x5H6x10I", 62, 3, 0xFFFE, 9, 6, 0, 1, 1, 0, 4096, end, 0, end, 0, 0
    )
    streams = [part.encode("utf-16-le").ljust(4096, b"\0") for part in (text, name)] + [attachment.ljust(4096, b"\n")]
    tables = [part.ljust(512, b"\xff") for part in (header, struct.pack("<27I", *chains))]
    return b"".join([*tables, b"".join(entries).ljust(1024, b"\0"), *streams])


def holds_the_frame(sheet):
    return sheet.frame.to_dict("list") == FRAME.to_dict("list")


@pytest.mark.parametrize(
    "pack", [gzip.compress, bz2.compress, lzma.compress, lambda data: pa.compress(data, "zstd", asbytes=True)]
)
def test_a_compressed_file_is_its_table(read, pack):
    assert holds_the_frame(read(pack(CSV))) and read(pack(CSV)).where == ""


def test_nested_archives_account_for_every_file():
    inner = gzip.compress(tarred({"./b/towns.csv": CSV, "photo.png": PICTURE}))
    data = zipped({"folder/": b"", "towns.csv": CSV, "more.tgz": inner, "cut.xlsx": BOOK[:900], "one.csv": CSV})
    contents = read_contents(data)
    assert [(sheet.name, sheet.where) for sheet in contents.sheets] == [
        ("towns.csv", "towns.csv"),
        ("more.tgz > b/towns.csv", "more.tgz > b/towns.csv"),
        ("one", "one.csv"),
    ]
    assert all(map(holds_the_frame, contents.sheets))
    assert [(part.where, part.kind) for part in contents.skipped] == [
        ("more.tgz > photo.png", "picture"),
        ("cut.xlsx", "damaged"),
    ]
    (chosen,) = read_sheets(data, ReadOptions(sheet="one"))
    assert "cut.xlsx" in chosen.notes[0]


def test_an_archive_with_no_table_says_what_is_likeliest_to_hide_one():
    data = bytearray(zipped({"secret.csv": CSV, "photo.png": PICTURE}))
    data[data.index(b"PK\x01\x02") + 8] |= 1
    with pytest.raises(UnreadableFile, match=r"secret\.csv.*password") as refusal:
        read_sheets(bytes(data))
    assert (refusal.value.kind, [part.kind for part in refusal.value.skipped]) == ("locked", ["locked", "picture"])


def test_a_truncated_archive_keeps_what_came_before():
    contents = read_contents(tarred({"a.csv": CSV, "b.csv": CSV * 100})[:3000])
    assert ([sheet.name for sheet in contents.sheets], contents.skipped[0].kind) == (["a"], "damaged")


def test_one_budget_covers_all_that_is_inside(monkeypatch):
    monkeypatch.setattr(member, "MAX_MEMBERS", 20)
    monkeypatch.setattr(member, "FREE_BYTES", 0)
    deep = CSV
    for _ in range(member.MAX_DEPTH + 1):
        deep = gzip.compress(deep)
    many = zipped({f"{n}.zip": zipped(dict.fromkeys("abcde", PICTURE)) for n in range(5)})
    large = zipped({"a.csv": CSV, "b.gz": gzip.compress(bytes(5_000_000))})
    for data, cause in ((deep, "levels deep"), (many, "more than 20 files"), (large, "unpacks to more")):
        with pytest.raises(UnreadableFile, match=cause) as refusal:
            read_sheets(data)
        assert refusal.value.kind == "too large"


def test_mail_with_tables_in_its_body_and_in_a_forwarded_message():
    forwarded, mail = EmailMessage(), EmailMessage()
    forwarded.set_content("See the file.")
    forwarded.add_attachment(zipped({"towns.csv": CSV}), "application", "zip", filename="Städte.zip")
    mail["From"] = "a@example.org"
    quoted = "\n".join(f"> {line}" for line in FRAME.to_string(index=False).splitlines())
    mail.set_content(f"You wrote this to me, some days ago:\n{quoted}\nThanks", charset="cp1252")
    mail.add_alternative(f"<p>Hello</p>{FRAME.to_html()}", subtype="html", cte="base64")
    mail.add_attachment(forwarded)
    sheets = read_sheets(mail.as_bytes())
    assert [sheet.where for sheet in sheets] == ["message text", "message text", "Städte.zip > towns.csv"]
    assert all(map(holds_the_frame, sheets)) and len({sheet.name for sheet in sheets}) == 3


@pytest.mark.parametrize("line_end", [b"\r", b"\r\n", b" \n"])
def test_mail_that_was_saved_with_other_line_ends(line_end):
    mail = EmailMessage()
    mail["From"] = "ann@example.org"
    mail.add_attachment(CSV, maintype="text", subtype="csv", filename="towns.csv")
    (sheet,) = read_sheets(mail.as_bytes().replace(b"\n", line_end).replace(b"\n \n", b"\n\n"))
    assert holds_the_frame(sheet)


def test_a_table_in_the_body_of_an_outlook_message():
    """Outlook keeps the HTML only within packed RTF. The packing here is plain bytes, a repeat and the end mark."""
    html = re.sub(r"\s*(<t[dr]>)|\s*</t[dhr]>", r"\1", FRAME.to_html(index=False)).replace("ö", r"\u246?")
    tags = re.sub(r"(<[^>]*>)", r"{\\*\\htmltag64 \1}\\htmlrtf x\\htmlrtf0 ", html)
    rest = (r"\fromhtml1{\fonttbl{\f0 Arial;}}" + tags + "}").encode()
    items = [(1, struct.pack(">H", 11 - 2)), *((0, bytes([byte])) for byte in rest)]  # the window starts "{\rtf1\ansi"
    items.append((1, struct.pack(">H", (207 + 11 + len(rest)) % 4096 << 4)))
    packed = b"\0" * 8 + b"LZFu\0\0\0\0"
    for run in (items[start : start + 8] for start in range(0, len(items), 8)):
        packed += bytes([sum(flag << bit for bit, (flag, _) in enumerate(run))]) + b"".join(data for _, data in run)
    names = (tag.encode("utf-16-le") for tag in ("37010102", "10090102"))
    (sheet,) = read_sheets(outlook("Hello", "", packed).replace(*names))
    assert holds_the_frame(sheet)


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (b"0\x80\x06\x09*\x86H\x86\xf7\r\x01\x07\x03\xa0\x80", "locked"),
        (b"-----BEGIN PGP MESSAGE-----\n\nhQEMA", "locked"),
        (b"From: ann@example.org\n\nSee you at ten.\n", "no table"),
    ],
)
def test_encrypted_mail_is_not_taken_for_mail_with_no_table(content, kind):
    with pytest.raises(UnreadableFile) as refusal:
        read_sheets(content)
    assert refusal.value.kind == kind


def test_an_outlook_message():
    sheets = read_sheets(outlook("Hello,\r\n" + FRAME.to_csv(sep="\t", index=False), "towns.csv", CSV))
    assert sorted(sheet.where for sheet in sheets) == ["message text", "towns.csv"]
    assert all(map(holds_the_frame, sheets))
