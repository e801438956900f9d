"""Reading the tables of Word and OpenDocument texts, and of slides."""

from __future__ import annotations

import re
import zipfile
from collections.abc import Iterator

from muse_app.tables.read.file_kinds import no_table_in, picture, unpacking
from muse_app.tables.read.grids import sheets_of
from muse_app.tables.read.member import Found, Member
from muse_app.tables.read.text.markup import markup_grids, parse_xml

_TEXT = re.compile(r"word/document\d?\.xml|ppt/slides/slide\d+\.xml|content\.xml")
_PICTURES = ("word/media/", "ppt/media/", "Pictures/")


def read_document(member: Member) -> Iterator[Found]:
    with unpacking("document"), zipfile.ZipFile(member.file) as archive:
        names = sorted(archive.namelist(), key=lambda name: (len(name), name))
        texts = list(filter(_TEXT.fullmatch, names))
        member.budget.spend(unpacked=sum(archive.getinfo(name).file_size for name in texts))
        roots = (parse_xml(archive.read(name)) for name in texts)
        sheets = list(sheets_of(member, (grid for root in roots for grid in markup_grids(member, root))))
        yield from sheets
        embedded = [name for name in names if re.search("/embeddings/.", name)]
        for name in embedded:
            with archive.open(name) as stream:
                yield member.inside(name.rpartition("/")[2], stream)
    if not sheets and not embedded:
        has_pictures = any(name.startswith(_PICTURES) for name in names)
        raise picture("a document with pictures and no table") if has_pictures else no_table_in("document")
