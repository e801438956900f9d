"""Work out how to make codes like a column's: phone, card and account numbers, national ids, network addresses."""

from __future__ import annotations

import re
import string
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from muse_app.generators.encoding.binning import LEAST_ROWS
from muse_app.generators.invented.code_shapes import CodeShape, in_commonest_layout, shape_of, size_of
from muse_app.generators.schema import national_ids
from muse_app.generators.schema.shapes import CARD, IBAN, IPV6, MASKED_CARD, MASKED_NUMBER, passes_luhn, share_of

# The issuers' numbers for testing, by a card's first digits.
_TEST_CARDS = {"2": "222300", "34": "343434", "35": "353011", "37": "378282", "3": "305693", "5": "555555"}
_TEST_CARDS |= {"6": "601111", "": "400000"}
# What regulators keep for fiction, by calling code: how the national number begins, where "." stays as it is.
_FICTION = {1: "...55501", 33: "63998", 44: "7700900"}
_MOST_STARTS, _SUBSCRIBER_DIGITS = 100, 6
_HEX = "0123456789abcdef"


@dataclass(frozen=True)
class CodeForm:
    """Codes in `shape` that begin with one of `starts`: with one of `reserved`, for as long as those last.

    `check` is "luhn", "iban" or a key of `national_ids.SCHEMES`.
    """

    shape: CodeShape
    starts: list[str] = field(default_factory=list)
    reserved: list[str] = field(default_factory=list)
    check: str = ""

    def size(self, starts: Sequence[str]) -> int:
        """About how many codes there are with these starts."""
        free = size_of(self.shape[len(starts[0]) :]) * len(set(starts)) if starts else size_of(self.shape)
        return max(1, free // {"": 1, "luhn": 10}.get(self.check, 10_000))


def form_of(kind: str, texts: pd.Series, country: str) -> CodeForm:
    """From a column's distinct texts. Nothing in the form is held by fewer than five of them."""
    if kind == "identifier":
        return CodeForm(shape_of(texts))
    codes = in_commonest_layout(texts)
    if len(codes) >= LEAST_ROWS and max(share_of(codes, MASKED_CARD), share_of(codes, MASKED_NUMBER)) > 0.8:
        return CodeForm(_widely_held(codes))
    if kind == "phone":
        return _phones(codes, country)
    if share_of(codes, IBAN) > 0.8:
        return _ibans(texts)
    if share_of(texts[:100], IPV6) > 0.8:
        return CodeForm([*"2001:db8", *[":", _HEX[1:], _HEX, _HEX, _HEX] * 6])
    if kind == "card" and share_of(codes, CARD) > 0.8:
        return _cards(codes)
    if len(codes) >= LEAST_ROWS and (scheme := national_ids.scheme_of(codes)):
        return CodeForm(_widely_held(codes), check=scheme)
    if share_of(codes, r"\d{3}-\d\d-\d{4}") > 0.8:
        # No Social Security or taxpayer number begins like this.
        return CodeForm(["9", *_blank("00-"), "1234", *_blank("0-0000")])
    is_luhn = len(codes) >= 2 * LEAST_ROWS and share_of(codes, r"[\d -]{7,}") == 1 and all(map(passes_luhn, codes))
    return CodeForm(shape_of(texts), check="luhn" if is_luhn else "")


def local_examples(kind: str, texts: pd.Series, country: str) -> pd.Series:
    """Texts to learn a form from in place of the real ones, for people who are moved to another country."""
    import phonenumbers
    from stdnum import numdb

    if kind == "phone":
        example = phonenumbers.example_number_for_type(country, phonenumbers.PhoneNumberType.MOBILE)
        formats = phonenumbers.PhoneNumberFormat
        layout = formats.INTERNATIONAL if share_of(texts[:100], r"\+.*") > 0.5 else formats.NATIONAL
        return pd.Series([phonenumbers.format_number(example, layout)] * LEAST_ROWS) if example else texts
    fields = numdb.get("iban").info(country)[0][1].get("bban")
    if fields and share_of(texts[:100], IBAN) > 0.8:
        account = "".join("0A"[sort == "a"] * int(size) for size, sort in re.findall(r"(\d+)!(\w)", fields))
        groups = re.findall("..?.?.?", f"{country}00{account}")
        return pd.Series([(" " if " " in texts.iloc[0] else "").join(groups)])
    return texts


def _cards(codes: list[str]) -> CodeForm:
    issuers = Counter(next(test for start, test in _TEST_CARDS.items() if code.startswith(start)) for code in codes)
    tests = [test for test, count in issuers.items() if count >= LEAST_ROWS] or [_TEST_CARDS[""]]
    return CodeForm(_blank(codes[0]), [in_layout(test, codes[0]) for test in sorted(tests)], check="luhn")


def _ibans(texts: pd.Series) -> CodeForm:
    """Of the commonest country, at the banks that several accounts share."""
    texts = texts[texts.str.fullmatch(IBAN)].str.upper()
    codes = in_commonest_layout(texts[texts.str[:2] == texts.str[:2].mode().iloc[0]])
    country, shape = codes[0][:2], _blank(codes[0])
    shape[:2] = country
    if country in ("FR", "MC"):
        shape[2:] = _blank(re.sub("[A-Z]", "0", codes[0][2:]))
    digits = {"BE": 3, "DE": 8, "AT": 5, "CH": 5, "FR": 5, "FI": 3, "SE": 3, "PL": 3}.get(country, 4)
    banks = Counter(re.sub(r"\W", "", code)[4 : 4 + digits] for code in codes)
    common = [bank for bank, count in banks.most_common(_MOST_STARTS) if count >= LEAST_ROWS]
    # Belgian bank numbers are checked against a list.
    common = common or (["001"] if country == "BE" else [])
    return CodeForm(shape, [in_layout(f"{country}00{bank}", codes[0]) for bank in common], check="iban")


def _phones(codes: list[str], country: str) -> CodeForm:
    """Numbers that begin as several real ones do, and that the country's numbering plan allows."""
    codes = [re.sub(r"\s*(x|ext\.?)\s*\d+$", "", code) for code in codes]
    if len(codes) < LEAST_ROWS or share_of(codes, r"\W*(\d\W*){7,}") < 1:
        examples = local_examples("phone", pd.Series(codes, dtype="str"), country)
        return _phones(list(examples), country) if list(examples) != codes else CodeForm(shape_of(examples))
    layout, rng = codes[0], np.random.default_rng(0)
    numbers = [re.sub(r"\D", "", code) for code in codes]
    length = len(numbers[0])
    kept = max(length - _SUBSCRIBER_DIGITS, 2)
    shared = Counter(number[:size] for number in numbers for size in range(kept + 1))
    beginnings = [
        max((number[:size] for size in range(kept + 1) if shared[number[:size]] >= LEAST_ROWS), key=len)
        for number in numbers[:1000]
    ]
    tried = [
        start + "".join(map(str, rng.integers(10, size=length - len(start))))
        for start in rng.choice(beginnings, 3 * _MOST_STARTS)
    ]
    valid = {number: parsed for number in tried if (parsed := valid_phone(in_layout(number, layout), country))}
    starts = [in_layout(number[:kept], layout) for number in list(valid or tried)[:_MOST_STARTS]]
    reserved = set()
    code = Counter(code for code, _ in valid.values()).most_common(1)[0][0] if valid else 0
    for number, (its_code, national) in valid.items():
        if its_code == code and code in _FICTION and len(national) == 10 - (code == 33):
            start = "".join(old if new == "." else new for old, new in zip(national, _FICTION[code], strict=False))
            reserved.add(in_layout(number.removesuffix(national) + start, layout))
    longest = max(map(len, reserved), default=0)
    return CodeForm(_blank(layout), sorted(starts), sorted(start for start in reserved if len(start) == longest))


def valid_phone(text: str, country: str | None) -> tuple[int, str] | None:
    """The calling code and national number, if the text is a number that can be dialled from the country."""
    import phonenumbers

    try:
        number = phonenumbers.parse(text, country)
    except phonenumbers.NumberParseException:
        return None
    is_valid = phonenumbers.is_valid_number(number)
    return (number.country_code or 0, phonenumbers.national_significant_number(number)) if is_valid else None


def _widely_held(codes: list[str]) -> CodeShape:
    """Without the digits that dates and regions rule out, where there are enough codes to tell."""
    shape = shape_of(pd.Series(codes))
    for at, signs in enumerate(zip(*codes, strict=True)):
        common = sorted(sign for sign, count in Counter(signs).items() if count >= LEAST_ROWS)
        if len(codes) >= 100 and 0 < len(common) <= 4 and sum(map(signs.count, common)) > 0.95 * len(codes):
            shape[at] = "".join(common)
    return shape


def _blank(example: str) -> CodeShape:
    """The layout of an example, with none of its letters or digits."""
    return [string.digits if sign.isdigit() else string.ascii_uppercase if sign.isalpha() else sign for sign in example]


def in_layout(signs: str, example: str) -> str:
    """Letters and digits with the example's spaces and punctuation between them, for as far as they reach."""
    gaps = re.split(r"[^\W_]", example)
    return "".join(gap + sign for gap, sign in zip(gaps, signs, strict=False))
