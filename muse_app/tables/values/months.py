"""The names of the months, from Babel's copy of the Unicode locale data."""

from __future__ import annotations

import functools
import re

from babel import Locale

#: These are understood in any column. The others clash ("lip" is June or July), so a column must speak one of them.
WIDESPREAD = ("en", "de", "fr", "es", "it", "nl")
LANGUAGES = (
    *WIDESPREAD, "pt", "sv", "da", "nb", "fi", "is", "pl", "cs", "sk", "hu", "ro", "hr", "sl", "sr_Latn", "ru", "uk",
    "bg", "el", "tr", "et", "lv", "lt", "ca", "id",
)  # fmt: skip
#: After a language, this means the form that a name takes within a date: "5 stycznia", but "styczeń".
IN_DATE = " in a date"
#: Spellings that spreadsheets use and the locale data lacks.
_OTHER_NAMES = {"mrz": 3, "maerz": 3, "jän": 1, "jänner": 1}


@functools.cache
def month_names(language: str, code: str) -> list[str]:
    """The twelve names that %B or %b stands for."""
    forms = Locale.parse(language.removesuffix(IN_DATE)).months["format" if IN_DATE in language else "stand-alone"]
    names = forms["wide" if code == "%B" else "abbreviated"]
    bare = [re.findall(r"\w+", names[month])[-1] for month in range(1, 13)]
    # Spreadsheets and stored styles have "sep" where the locale data has "sept".
    return [name[:3] for name in bare] if (language, code) == ("es", "%b") else bare


@functools.cache
def month_numbers(languages: tuple[str, ...]) -> dict[str, int]:
    """The month of each case-folded name. Where languages disagree, the first wins."""
    return _OTHER_NAMES | {
        spelled.casefold(): number
        for language in reversed(languages)
        for form in (language, language + IN_DATE)
        for code in ("%B", "%b")
        for number, name in enumerate(month_names(form, code), 1)
        for spelled in (name, name.upper())
    }
