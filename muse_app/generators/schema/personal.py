"""Recognise personal columns by header and content."""

from __future__ import annotations

import functools
import importlib
import re

import pandas as pd

from muse_app.generators.schema.column_types import RawColumn
from muse_app.generators.schema.headers import PEOPLE, names_a_person, subject_of, words_of

TITLES = {
    "name": "names",
    "first_name": "first names",
    "last_name": "last names",
    "email": "e-mail addresses",
    "address": "street addresses",
    "phone": "phone numbers",
    "card": "card numbers",
    "account": "account or registration numbers",
}

_EMAIL = r".*[^@\s]+@[^@\s]+\.\w{2,}.*"
_ACCOUNT = r"[A-Z]{2}\d{2}( ?[A-Z0-9]){11,30}|\d{3}-\d{2}-\d{4}"
_NETWORK_ADDRESS = r"(\d{1,3}\.){3}\d{1,3}"
_PHONE = (
    r"(\+\d[\d ()./-]{8,}|\(\d{2,5}\)[\d ./-]{6,}|(\d{1,3}[ .-])?\d{3}[.-]\d{3}[.-]\d{4}|0\d{1,4}[ /-][\d -]{6,})"
    r"(x\d+)?"
)
_STREET = (
    r"(?i)\d+\w?,? .*\b(street|st|road|rd|avenue|ave|lane|ln|drive|dr|way|court|ct|place|boulevard|blvd|close|terrace"
    r"|square|suite|apt|rue|allée|chemin)\b.*|.*(stra(ss|ß)e|str\.|weg|platz|gasse|allee|straat|laan) ?\d+.*"
    r"|(calle|avenida|via|rua) .*\d.*|.*\d.*, [A-Z]{2} \d{5}"
)
_HEADERS = {
    "phone": r".*(phone|telefon|telefono)|tel|mobile?|cell|fax|handy|portable|movil|msisdn|whatsapp",
    "card": r"(credit|debit)?card|cc|pan|.*karten?|carte|tarjeta",
    "account": r"(bank)?account|acct|acc|iban|bban|konto|compte|cuenta|ssn|security|passport|licen[cs]e|nhs|insurance",
}
_FIRST = r".*(first|given|fore|middle|christian|nick)name|fname|.*vorname|prenom|nombre|first"
_LAST = r".*(last|family|sur|maiden)name|lname|.*nachname|familienname|nomdefamille|apellidos?|last"
_NAME_WORDS = PEOPLE | {"full", "display", "legal", "account", "billing", "shipping", "emergency", "sales", "s", "of"}
_THINGS = {"city", "town", "county", "state", "country", "region", "product", "item", "brand", "company", "store"}
_LOCALES = ("en_US", "en_GB", "en_IN", "de_DE", "fr_FR", "es_ES", "it_IT", "nl_NL", "pl_PL", "pt_BR", "tr_TR", "ru_RU")


def recognise(cells: RawColumn) -> str | None:
    """The key of `TITLES` that fits the column, if any does."""
    probe = cells.probe
    if _share(probe, _EMAIL) >= 0.2:
        return "email"
    best = cells.readings[0].style if cells.readings else None
    if best and (best.kind == "boolean" or (best.kind == "date" and not best.pattern.replace("%", "").isalpha())):
        return None
    if kind := _numbered_kind(cells.name, probe):
        return kind
    return None if best else _worded_kind(cells.name, probe)


def likeliest_kind(cells: RawColumn) -> str:
    """For a column that the user calls personal, whatever it holds."""
    return recognise(cells) or ("account" if _share(cells.probe, r".*\d.*") > 0.5 else "name")


def _numbered_kind(header: str, probe: pd.Series) -> str | None:
    digits = probe.str.replace(r"\D", "", regex=True)
    lengths = digits.str.len()
    is_amount = _share(probe, r"-?\D?[\d,]*\.\d{1,2}|-?[\d.]*,\d{1,2}\D*") > 0.3
    if (lengths >= 6).mean() >= 0.6 and not is_amount:
        for kind, pattern in _HEADERS.items():
            # "Card" and "Insurance" also head sums of money, which vary in length as numbers of this sort do not.
            regular = kind == "phone" or (lengths >= 8).mean() > 0.6 or lengths.nunique() == 1
            if regular and re.fullmatch(pattern, subject_of(header)):
                return kind
    if _share(probe, r"\d([ -]?\d){11,18}") >= 0.8 and digits.map(_passes_luhn).mean() >= 0.8:
        return "card"
    if _share(probe, _ACCOUNT) >= 0.6 or _share(probe, _NETWORK_ADDRESS) >= 0.9:
        return "account"
    return "phone" if _share(probe, _PHONE) >= 0.6 and not _share(probe, r"\+\d+\.\d+") > 0.5 else None


def _worded_kind(header: str, probe: pd.Series) -> str | None:
    words, subject = words_of(header), subject_of(header)
    if re.fullmatch(r".*(address|adresse|anschrift|strasse)|addr|street|direccion|indirizzo", subject):
        return "email" if "mail" in "".join(words) and "mailing" not in words else "address"
    if _share(probe, _STREET) >= 0.4:
        return "address"
    if _share(probe, r"[^\d@]{1,60}") < 0.8:
        return None
    for kind, pattern in (("first_name", _FIRST), ("last_name", _LAST)):
        if re.fullmatch(pattern, "".join(words)):
            return kind
    rest = [word.removesuffix("name") for word in words if word not in ("name", "names", "nom")]
    if re.search(r"name|^nom$", " ".join(words)) and all(word in _NAME_WORDS for word in rest):
        return "name"
    return None if _THINGS & set(words) else _name_by_content(header, probe)


def _name_by_content(header: str, probe: pd.Series) -> str | None:
    """Judged by how many cells hold a well-known name. A header such as "Manager" lowers the bar."""
    first_names, last_names = _known_names()
    parts = [re.findall(r"[^\W\d_]{2,}", text.casefold()) for text in probe]
    hinted = names_a_person(header) or words_of(header)[-1:] == ["by"]
    full = sum(2 <= len(words) <= 5 and not first_names.isdisjoint(words) for words in parts)
    initialled = probe.str.fullmatch(r"(\w\. ?)+\w\w.*|\w\w+,? (\w\. ?)+").sum()
    if full + initialled >= max(2, len(parts) * (0.3 if hinted else 0.6)):
        return "name"
    for kind, known in (("first_name", first_names), ("last_name", last_names)):
        single = sum(len(words) == 1 and words[0] in known for words in parts)
        if single >= max(3 if hinted else 15, len(parts) * (0.5 if hinted else 0.7)):
            return kind
    # Names that no list holds, in any script: a header that is only a role, over many different cells.
    return "name" if subject_of(header) in PEOPLE and len(parts) > 20 else None


@functools.cache
def _known_names() -> tuple[frozenset[str], frozenset[str]]:
    providers = [importlib.import_module(f"faker.providers.person.{locale}").Provider for locale in _LOCALES]
    first, last = (
        frozenset(name.casefold() for provider in providers for name in getattr(provider, field))
        for field in ("first_names", "last_names")
    )
    return first, last


def _share(probe: pd.Series, pattern: str) -> float:
    matches = re.compile(pattern, re.DOTALL).fullmatch
    return sum(bool(matches(text[:200])) for text in probe) / max(len(probe), 1)


def _passes_luhn(digits: str) -> bool:
    doubled = (int(digit) * (1 + place % 2) for place, digit in enumerate(reversed(digits)))
    return sum(value - 9 * (value > 9) for value in doubled) % 10 == 0
