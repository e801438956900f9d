import numpy as np
import pandas as pd
import pytest
from faker import Faker

from muse_app.generators.invented.inventor import Inventor, recipes_for
from muse_app.generators.schema.column_types import RawColumn
from muse_app.generators.schema.headers import names_a_person, names_a_thing
from muse_app.generators.schema.known_words import towns_of
from muse_app.generators.schema.personal import judge
from muse_app.generators.schema.type_guessing import detect
from muse_app.progress import Progress

RNG = np.random.default_rng(0)


def faked(locale, method, n=70):
    faker = Faker(locale, use_weighting=False)
    faker.seed_instance(0)
    return [str(getattr(faker, method)()) for _ in range(n)]


def judged(cells, header="c7"):
    """Each value is held by eight rows, so none is rare."""
    return judge(RawColumn(pd.Series(list(cells) * 8, name=header, dtype="str")))


def made_up(words, n=70):
    syllables = ["ra", "ko", "tso", "ni", "ve", "lo", "ha", "zu", "mbe"]
    return [" ".join("".join(RNG.choice(syllables, 4)).title() for _ in range(words)) for _ in range(n)]


@pytest.mark.parametrize(
    ("locale", "method", "kind"),
    [
        ("ko_KR", "name", "name"),
        ("el_GR", "name", "name"),
        ("th_TH", "name", "name"),
        ("he_IL", "first_name", "first_name"),
        ("hu_HU", "last_name", "last_name"),
        ("fi_FI", "street_address", "address"),
        ("el_GR", "street_address", "address"),
        ("he_IL", "street_address", "address"),
        ("uk_UA", "user_name", "login"),
        ("tr_TR", "ssn", "account"),
        ("it_IT", "ssn", "account"),
        ("nl_NL", "ssn", "account"),
        ("ro_RO", "license_plate", "account"),
        ("da_DK", "phone_number", "phone"),
        ("en_CA", "postcode", "postcode"),
        ("sv_SE", "company", "firm"),
        ("en_US", "ipv4", "network"),
        ("en_US", "mac_address", "network"),
        ("en_US", "uuid4", "token"),
    ],
)
def test_content_alone_gives_a_personal_column_away(locale, method, kind):
    found = judged(faked(locale, method))
    assert found.kind == kind
    assert found.about != "things"


@pytest.mark.parametrize("words", [1, 2])
def test_names_that_no_list_holds_are_protected_in_doubt(words):
    found = judged(made_up(words))
    assert found.about == "doubt"
    assert found.kind
    assert "protected" in found.reason


@pytest.mark.parametrize("locale", ["en_US", "en_GB", "fr_FR", "sv_SE"])
def test_family_names_are_no_towns(locale):
    assert judged(faked(locale, "last_name")).kind == "last_name"


@pytest.mark.parametrize(
    ("header", "locale", "method", "kind"),
    [
        ("full_name", "en_US", "name", "name"),
        ("Ad Soyad", "tr_TR", "name", "name"),
        ("Apellidos", "es_ES", "last_name", "last_name"),
        ("Employer", "en_US", "company", "firm"),
        ("c7", "pl_PL", "company", "firm"),
        ("c7", "ja_JP", "company", "firm"),
    ],
)
def test_header_and_content_together_give_the_kind(header, locale, method, kind):
    assert judged(faked(locale, method), header).kind == kind


def test_towns_too_rare_to_keep_are_invented_in_their_country():
    towns = detect(RawColumn(pd.Series(sorted(set(faked("pl_PL", "city", 200))), name="c7")))
    made = Inventor(recipes_for([towns], Progress()), np.random.default_rng(0)).invent(100)["c7"]
    assert set(made.str.casefold()) <= towns_of("pl_PL")


def test_a_handful_of_colleagues_are_people_too():
    assert judged(["Anna Schmidt", "Peter Okafor", "Maria Rossi", "Sven Quistgaard"]).kind == "name"


def test_a_header_about_a_thing_does_not_hide_people():
    assert judged(faked("it_IT", "name"), "Team lead").kind == "name"
    assert judged(faked("en_US", "street_address"), "Location").kind == "address"


# Most are also people's names.
TOWNS = [
    "Austin",
    "Dallas",
    "Houston",
    "Charlotte",
    "Jackson",
    "Lincoln",
    "Madison",
    "Orlando",
    "Denver",
    "Boston",
    "Cleveland",
    "Aurora",
    "Irving",
    "Chandler",
    "Gilbert",
    "Henderson",
    "Eugene",
    "Tyler",
    "Allen",
    "Warren",
    "Norman",
    "Richmond",
    "Columbus",
    "Memphis",
    "Omaha",
    "Tulsa",
    "Reno",
    "Salem",
]
PRODUCTS = [
    f"{a} {b}"
    for a in ("Blue", "Large", "Steel", "Garden", "Mini")
    for b in ("Chair", "Lamp", "Table", "Box", "Shelf", "Rake", "Pot")
]


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("c7", faked("fi_FI", "city")),
        ("c7", faked("en_GB", "city")),
        ("c7", TOWNS),
        ("Neighborhood", made_up(1)),
        ("c7", faked("fr_FR", "country")),
        ("c7", faked("es_ES", "job")),
        ("c7", faked("sv_SE", "color_name")),
        ("Ville du client", faked("es_ES", "city")),
        ("c7", PRODUCTS),
        ("name", PRODUCTS),
        ("Tuotenimi", made_up(2)),
        ("Species", made_up(2)),
        ("商品名", made_up(1)),
        ("c7", ["E. coli", "S. aureus", "K. pneumoniae"]),
        ("c7", ["高级", "中级", "初级", "普通", "金卡", "白金"]),
        ("Street", ["Paved", "Gravel"]),
        ("c7", [f"Store {number}" for number in range(60)]),
        ("c7", [f"ART-{1000 + 7 * number}" for number in range(200)]),
        ("c7", [f"{'ABEFJKM'[number % 7]}{number % 90 + 10}.{number % 9}" for number in range(90)]),
        ("c7", [f"{weight:.1f} kg" for weight in RNG.normal(70, 9, 90)]),
        ("c7", [f"{a}/{b}" for a, b in RNG.integers(60, 160, (90, 2))]),
        ("c7", [f"{month}-{year}" for month in ("JAN", "FEB", "MAR", "Q4") for year in range(2010, 2025)]),
        ("c7", faked("en_US", "ean13")),
        ("c7", RNG.integers(1_600_000_000, 1_700_000_000, 90)),
        ("c7", RNG.lognormal(16, 1, 90).astype(int)),
        ("c7", faked("fr_FR", "postcode")),
    ],
    ids=lambda value: value if isinstance(value, str) else None,
)
def test_places_products_and_measures_stay_real(header, cells):
    assert judged(map(str, cells), header)[:2] == ("things", None)


def test_headers_are_read_in_compounds_and_other_scripts():
    assert all(map(names_a_person, ["Asiakasnumero", "Store manager", "顧客コード", "customers"]))
    assert all(map(names_a_thing, ["Customer city", "Artikelbezeichnung", "Город"]))
    assert not any(map(names_a_person, ["socioeconomic", "repayment", "Customer city"]))
