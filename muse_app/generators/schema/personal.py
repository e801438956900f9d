"""Recognise personal columns: by their content first, and by their header where the content leaves room."""

from __future__ import annotations

import re
from collections import Counter
from typing import Literal, NamedTuple

from muse_app.generators.schema import shapes
from muse_app.generators.schema.column_types import RawColumn
from muse_app.generators.schema.headers import (
    names_a_person,
    names_a_thing,
    names_an_id,
    subject_of,
    topics_of,
    words_of,
)
from muse_app.generators.schema.known_words import all_names, all_places, name_parts, providers, street_words
from muse_app.generators.schema.national_ids import scheme_of
from muse_app.generators.schema.shapes import share_of

TITLES = {
    "name": "names",
    "first_name": "first names",
    "last_name": "last names",
    "email": "e-mail addresses",
    "login": "user names",
    "address": "street addresses",
    "postcode": "full postcodes",
    "phone": "phone numbers",
    "card": "card numbers",
    "account": "account or registration numbers",
    "network": "network addresses",
    "token": "session or device codes",
}
#: With fewer different values than this, a column that nothing marks as personal is a list of choices.
MANY_VALUES = 25

_NUMBER_HEADERS = {
    "card": r"(credit|debit)?card|cc|pan|.*karten?|carte|tarjeta|cartao",
    "account": r"(bank)?account|acct|acc|iban|bban|konto|compte|cuenta|ssn|security|passport|licen[cs]e|nhs|insurance"
    r"|cpf|dni|nif|pesel|bsn|passeport|pasaporte|reisepass|паспорт|снилс|инн|身份证号?码?",
}
_PLATE_HEADER = r".*(plate|kennzeichen|immatriculation|matricula|targa|kenteken|placa|plaka|rejestrac|车牌|госномер).*"
_LOGIN_HEADER = r".*(login|username|screenname|benutzername|handle|логин|用户名)|user|usuario|utilisateur"
_NAME_WORDS = {"full", "display", "legal", "account", "billing", "shipping", "emergency", "sales", "s", "of", "and"}
_WORD = r"[^\s\d@_/:;=<>()\[\]{}&+%$#|]+"


class Judgement(NamedTuple):
    """`kind` is the key of `TITLES` to invent in the column's place, or None to leave the column to other tests."""

    about: Literal["people", "doubt", "things"]
    kind: str | None
    reason: str


_THINGS = Judgement("things", None, "Nothing in it points at a person.")


def judge(cells: RawColumn) -> Judgement:
    texts = list(cells.probe)
    if share_of(texts, shapes.EMAIL) >= 0.2:
        return _people("email")
    best = cells.readings[0].style if cells.readings else None
    is_date = best and best.kind == "date" and not best.pattern.replace("%", "").isalpha()
    if not texts or is_date or (best and best.kind == "boolean"):
        return _THINGS
    if found := _numbered(cells, texts):
        return found
    return _THINGS if best else _worded(cells.name, texts)


def recognise(cells: RawColumn) -> str | None:
    """The key of `TITLES` that fits the column, if any does."""
    return judge(cells).kind


def likeliest_kind(cells: RawColumn) -> str:
    """For a column that the user calls personal, whatever it holds."""
    return recognise(cells) or ("account" if share_of(cells.probe, r".*\d.*") > 0.5 else "name")


def _people(kind: str) -> Judgement:
    return Judgement("people", kind, f"It looks like {TITLES[kind]}.")


def _doubt(kind: str) -> Judgement:
    reason = f"It may hold people's {TITLES[kind]}, so it is protected. If it lists things, make it a category."
    return Judgement("doubt", kind, reason)


def _numbered(cells: RawColumn, texts: list[str]) -> Judgement | None:
    if share_of(texts, r".*\d.*") < 0.5:
        return None
    header, is_many = cells.name, len(texts) >= MANY_VALUES and not names_a_thing(cells.name)
    if share_of(texts, shapes.IPV4) >= 0.9 or max(share_of(texts, shapes.IPV6), share_of(texts, shapes.MAC)) >= 0.3:
        return _people("network")
    if share_of(texts, shapes.MASKED_CARD) >= 0.8:
        return _people("card")
    if share_of(texts, shapes.TOKEN) >= 0.8:
        # Those that seldom repeat are plain identifiers.
        repeats = len(cells.counts) < cells.counts.sum() / 2
        return _doubt("token") if repeats and not names_a_thing(header) else None
    if share_of(texts, shapes.IBAN) >= 0.6:
        return _people("account")
    lengths = [sum(map(str.isdigit, text)) for text in texts]
    is_long = sum(length >= 6 for length in lengths) >= 0.6 * len(texts)
    is_amount = share_of(texts, r"-?\D?[\d,]*\.\d{1,2}|-?[\d.]*,\d{1,2}\D*|[+-]?\d+\.\d+") > 0.3
    if is_long and not is_amount and (found := _long_number(header, texts, lengths)):
        return _people(found)
    if re.fullmatch(_PLATE_HEADER, "".join(words_of(header))) and share_of(texts, r"(?=.*[^\W\d]).{5,12}") >= 0.8:
        return _people("account")
    if is_many and any(share_of(texts, pattern) >= 0.8 for pattern in shapes.POSTCODES.values()):
        return _people("postcode")
    if is_many and share_of(texts, shapes.REGISTRATION) >= 0.6 and not _share_a_start(texts):
        return _doubt("account")
    return None


def _long_number(header: str, texts: list[str], lengths: list[int]) -> str | None:
    if _last_topic(header) == "phone":
        return "phone"
    # "Card" and "Insurance" also head sums of money, which vary in length as numbers of this sort do not.
    is_regular = sum(length >= 8 for length in lengths) > 0.6 * len(texts) or len(set(lengths)) == 1
    for kind, pattern in _NUMBER_HEADERS.items():
        if is_regular and re.fullmatch(pattern, subject_of(header)):
            return kind
    if names_a_thing(header):
        return None
    if is_regular and scheme_of(texts):
        return "account"
    if share_of(texts, shapes.CARD) >= 0.8 and sum(map(shapes.passes_luhn, texts)) >= 0.8 * len(texts):
        return "card"
    if share_of(texts, r"\d{3}-\d\d-\d{4}") >= 0.6:
        return "account"
    is_bare = len(texts) >= MANY_VALUES and share_of(texts, r"0[1-9]\d{8,9}|1[3-9]\d{9}") >= 0.9
    return "phone" if share_of(texts, shapes.PHONE) >= 0.6 or (is_bare and not names_an_id(header)) else None


def _share_a_start(texts: list[str]) -> bool:
    """As a firm's own codes do, and plates do not."""
    return len({text[:2] for text in texts}) < 4


def _last_topic(header: str) -> str | None:
    """What the header ends by naming: a phone for "Customer phone no.", and nothing for "Phone bill"."""
    topics, whole = topics_of(header), "".join(words_of(header))
    rests = {topic: whole[end:] for topic, end in topics.items()}
    ending = r"(number|nummer|numero|no|nr|num|id|line|#|s|号码|番号|번호)*"
    # In many languages the person comes last, as in "Nom du client".
    of_person = rests.get("person") == ""
    kinds = ("first_name", "last_name", "address", "phone", "name")
    return next((kind for kind in kinds if kind in rests and (of_person or re.fullmatch(ending, rests[kind]))), None)


def _worded(header: str, texts: list[str]) -> Judgement:
    words, topic = words_of(header), _last_topic(header)
    if topic == "address":
        return _people("email" if "mail" in "".join(words) and "mailing" not in words else "address")
    if share_of(texts, shapes.STREET) >= 0.4 and len(texts) >= 5 and not names_a_thing(header):
        return _people("address")
    if re.fullmatch(_LOGIN_HEADER, "".join(words)) and len(texts) >= 5 and share_of(texts, r"@?[^\W\d]\S+") >= 0.8:
        return _people("login")
    is_worded = share_of(texts, rf"{_WORD}(\s+{_WORD}){{0,5}}") >= 0.8
    if is_worded and topic in ("first_name", "last_name"):
        return _people(topic)
    if is_worded and words in (["first"], ["last"]):
        return _people(f"{words[0]}_name")
    if names_a_thing(header):
        return Judgement("things", None, "Its name says that it lists things or places.")
    if sum(text.casefold() in all_places() for text in texts) >= 0.6 * len(texts) and not names_a_person(header):
        return Judgement("things", None, "It holds the names of places.")
    if len(texts) >= MANY_VALUES and (found := _logins(texts) or _streets(texts)):
        return found
    return _names(header, texts, topic) if is_worded else _THINGS


def _logins(texts: list[str]) -> Judgement | None:
    """Single lower-case words that are built on names, such as jsmith or anna.k82."""
    if share_of(texts, r"@?[a-z][a-z\d._-]{2,30}") < 0.9:
        return None
    first, last = all_names()

    def holds_a_name(text: str) -> bool:
        runs = re.findall("[a-z]{3,}", text)
        pieces = [piece for run in runs for piece in (run, run[1:], run[:-1]) if len(piece) > 3]
        halves = [(run[:cut], run[cut:]) for run in runs for cut in range(3, len(run) - 2)]
        joined = any((a in first and b in last) or (a in last and b in first) for a, b in halves)
        return joined or any(piece in first or piece in last for piece in pieces)

    plain = sum(text in first or text in last for text in texts)
    is_varied = len({re.sub(r"[\W\d_]", "", text) for text in texts}) > len(texts) / 2
    found = is_varied and plain < 0.6 * len(texts) and sum(map(holds_a_name, texts)) >= 0.5 * len(texts)
    return _people("login") if found else None


def _streets(texts: list[str]) -> Judgement | None:
    """Words with a house number before or after them. A list such as "Store 12" has few different words."""
    house = r"\d{1,5}([/-]\d{1,4})?[^\W\d]?"
    if share_of(texts, rf"(\w+\.? )?{house}\W+[^\W\d]{{2}}.*|(\d+\. )?\D{{3,}}[ ,]{house}([ ,\n].*)?") < 0.6:
        return None
    lines = [name_parts(text) for text in texts]
    numbers = {tuple(re.findall(r"\d+", text)) for text in texts}
    if len(set(map(tuple, lines))) < 0.3 * len(texts) or len(numbers) < 0.3 * min(len(texts), 100):
        return None
    known = frozenset().union(*map(street_words, providers("address")))
    if sum(not known.isdisjoint(words) for words in lines) >= 0.5 * len(texts):
        return _people("address")
    has_units = share_of(texts, r"(?i).*\d ?(mm|cm|m|kg|g|mg|ml|l|oz|gb|tb|w|v|x|pcs|pack)\b.*") > 0.3
    return None if has_units or sum(map(len, lines)) > 7 * len(lines) else _doubt("address")


def _names(header: str, texts: list[str], topic: str | None) -> Judgement:
    """Judged by how many cells hold well-known names. A header such as "Manager" lowers the bar."""
    first, last = all_names()
    cells, words = [name_parts(text) for text in texts], words_of(header)
    role = names_a_person(header) and topics_of(header)["person"] == len("".join(words))
    others = [word for word in words if word not in _NAME_WORDS and not topics_of(word)]
    titled = topic == "name" and (not others or names_a_person(header) or not header.isascii())
    hinted = role or titled or words[-1:] == ["by"]
    firsts, lasts = (sum(text.casefold() in known for text in texts) for known in (first, last))
    is_single = max(sum(len(parts) == 1 for parts in cells), firsts, lasts) > 0.7 * len(cells)
    kind = ("first_name" if firsts > lasts else "last_name") if is_single else "name"
    if is_single:
        known, fewest = max(firsts, lasts), 3 if hinted else 12
    else:
        known = sum(len(parts) > 1 and _is_a_name(parts) for parts in cells)
        known += round(share_of(texts, r"(\w\. ?)+\w\w.*|\w\w+,? (\w\. ?)+") * len(texts))
        fewest = 2 if hinted else 3
    if titled or known >= max(fewest, len(texts) * (0.3 if hinted else 0.6)):
        return _people(kind)
    if hinted and len(texts) > 20:
        return _people(kind)
    if len(texts) < MANY_VALUES or share_of(texts, r".*\s.*") > 0.5 < sum(map(str.islower, texts)) / len(texts):
        return _THINGS
    # Names that no list holds: capitalised, and without the few words that run through a list of things.
    commonest = sum(count for _, count in Counter(word for parts in cells for word in set(parts)).most_common(5))
    is_capitalised = sum(all(not word[0].islower() for word in (text, text.split()[-1])) for text in texts)
    is_short_code = share_of(texts, r"[A-Z]{1,4}") > 0.8
    if is_capitalised < 0.8 * len(texts) or is_short_code or commonest > 0.8 * len(texts):
        return _THINGS
    return _doubt(kind)


def _is_a_name(parts: list[str]) -> bool:
    first, last = all_names()
    if len(parts[0]) == 1 and not parts[0].isascii():
        return parts[0] in last
    return any(part in first for part in parts if len(part) > 2 or not part.isascii())
