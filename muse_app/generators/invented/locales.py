"""The languages and countries that people can be invented for."""

from __future__ import annotations

import difflib
import functools

from muse_app.errors import UserError
from muse_app.generators.schema.known_words import Names, names_of, providers

DEFAULT = "en_US"
# Faker's codes for regions that are no countries.
_NO_COUNTRY = ("ar_AA", "es_CA", "fr_QC", "en_MS")


def choices() -> dict[str, str]:
    """Each locale with its name, such as "German (Austria)", in the order of the names."""
    from babel import Locale

    english = Locale("en")
    named = {code: f"{english.languages[code[:-3]]} ({english.territories[code[-2:]]})" for code in available()}
    return dict(sorted(named.items(), key=lambda item: item[1]))


def checked(locale: str) -> str:
    """The locale as it is listed. "de-de" and "de" both give de_DE."""
    language, _, country = locale.strip().replace("-", "_").partition("_")
    code = f"{language.lower()}_{country.upper()}" if country else main_locale(language.lower())
    if code in available():
        return code
    near = [each for each in available() if each[:-3] == language.lower() or each[-2:] == country.upper()]
    near = near or difflib.get_close_matches(code, available()) or [DEFAULT, "de_DE", "pt_BR"]
    raise UserError(
        f"People cannot be invented for the locale “{locale}”. Give a language and a country, such as "
        f"{' or '.join(near[:4])}."
    )


@functools.cache
def available() -> list[str]:
    codes = {code for code in (*providers("person"), *providers("address")) if "_" in code} - set(_NO_COUNTRY)
    return sorted(code for code in codes if names_of(code) or names_of(main_locale(code[:-3])))


def main_locale(language: str) -> str:
    """The locale of the country where most of a language's speakers live."""
    from babel.core import get_global

    return f"{language}_{get_global('likely_subtags').get(language, '')[-2:]}".replace("ar_EG", "ar_SA")


def names_in(locale: str) -> Names:
    names = names_of(locale) or names_of(main_locale(locale[:-3])) or names_of(DEFAULT)
    assert names
    return names
