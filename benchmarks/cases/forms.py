"""Tables with calendars, groups, cells in a form of their own, and people."""

from typing import Any

import numpy as np
import pandas as pd
from stdnum import iban
from stdnum.pl import pesel

from benchmarks.cases.making import Case, Dice, fixed, gives, moment, number, within_group, written

DOTTED, STAMP = "%d.%m.%Y", "%Y-%m-%d %H:%M:%S"


def tickets(dice: Dice) -> Case:
    def opened(table: pd.DataFrame) -> pd.Series:
        return moment(table["opened"])

    def allowed(priority: Any) -> Any:
        return pd.to_timedelta(pd.Series(priority).map({"P1": 4, "P2": 24, "P3": 72}).to_numpy(), "h")

    start = dice.days("2024-01-01", "2024-12-31", "B") + pd.to_timedelta(dice.whole(9 * 3600, 17 * 3600 - 1), "s")
    priority, status, minutes = dice.pick("P1", "P2", "P3"), dice.pick("open", "done", "done"), dice.whole(1, 90)
    closed = np.where(status == "done", (start + pd.to_timedelta(minutes, "m")).strftime(STAMP), "")
    columns = {"opened": start.strftime(STAMP), "month": start.strftime("%B"), "priority": priority}
    return Case.of(
        columns | {"due": (start + allowed(priority)).strftime(STAMP), "status": status, "closed": closed},
        {
            "office hours on weekdays": lambda t: (opened(t).dt.day_of_week < 5) & opened(t).dt.hour.between(9, 16),
            "month": lambda t: opened(t).dt.strftime("%B") == t["month"],
            "deadline by priority": lambda t: opened(t) + allowed(t["priority"]) == moment(t["due"]),
            "blank while open": lambda t: (t["closed"] == "") == (t["status"] == "open"),
            "closed within 90 minutes": lambda t: (
                (t["closed"] == "") | (moment(t["closed"]) - opened(t)).dt.total_seconds().between(0, 5400)
            ),
        },
    )


def staff(dice: Dice) -> Case:
    def age(born: Any) -> Any:
        return 2024 - pd.DatetimeIndex(born).year - (pd.DatetimeIndex(born).month > 6)

    def minutes(cells: pd.Series) -> pd.Series:
        return 60 * number(cells) + number(cells.str[3:])

    born, hired = dice.days("1960-01-01", "1995-12-31"), dice.days("2015-01-01", "2023-12-01", "MS")
    start, length = dice.pick(360, 840, 1320) + dice.whole(-10, 15), dice.whole(440, 520)
    trial = pd.DateOffset(months=6, days=-1)
    columns = {"born": born.strftime(DOTTED), "age": age(born), "hired": hired.strftime(DOTTED)}
    columns["trial_ends"] = (hired + trial).strftime(DOTTED)
    for name, times in (("in", start), ("out", start + length)):
        columns[name] = [f"{time // 60 % 24:02}:{time % 60:02}" for time in times]
    return Case.of(
        columns | {"minutes": length},
        {
            "age on a fixed day": lambda t: age(moment(t["born"], DOTTED)) == number(t["age"]),
            "hired on the first": written("hired", r"01\..*"),
            "six months' trial": lambda t: moment(t["hired"], DOTTED) + trial == moment(t["trial_ends"], DOTTED),
            "shifts past midnight": lambda t: (minutes(t["out"]) - minutes(t["in"])) % 1440 == number(t["minutes"]),
        },
    )


def calls(dice: Dice) -> Case:
    def stamps(offices: Any, local: Any) -> list[str]:
        return [time.tz_localize(zones[office]).isoformat() for office, time in zip(offices, local, strict=True)]

    zones = {"Lisbon": "Europe/Lisbon", "Pune": "Asia/Kolkata", "Denver": "America/Denver"}
    office = dice.pick(*zones)
    local = dice.days("2024-01-01", "2024-12-31") + pd.to_timedelta(dice.whole(8 * 3600, 16 * 3600 - 1), "s")
    return Case.of(
        {"office": office, "at": stamps(office, local), "cost": fixed(dice.money(4))},
        {
            "the office's offset, with summer time": lambda t: t["at"] == stamps(t["office"], moment(t["at"].str[:19])),
            "local hours": lambda t: moment(t["at"].str[:19]).dt.hour.between(8, 15),
        },
    )


def laboratory(dice: Dice) -> Case:
    tests = {"Na": (140, 3, "mmol/L"), "K": (4.2, 0.4, "mmol/L"), "Plt": (260, 40, "10^9/L"), "CRP": (3, 3, "mg/L")}
    test, site = dice.pick(*tests), dice.whole(0, 11)
    means, spreads, units = zip(*map(tests.__getitem__, test), strict=True)
    values = ["<1.00" if value < 1 else f"{value:.2f}" for value in dice.normal(means, spreads)]
    columns = {"test": test, "result": [f"{value} {unit}" for value, unit in zip(values, units, strict=True)]}
    columns |= {"site": np.array(list("ABCDEFGHIJKL"))[site], "north": fixed(dice.normal(40 + site, 0.02), 5)}
    columns["lead"] = ["ND" if value < 0.4 else f"{value:.2f}" for value in dice.money(1, 1)]
    return Case.of(
        columns,
        {
            "results within their test": within_group(columns, "result", "test"),
            "units": lambda t: t["result"].str.split().str[1] == t["test"].map(lambda test: tests[test][2]),
            "bounds": written("result", r"<1\.00 mg/L|\d.*"),
            "latitudes within their site": within_group(columns, "north", "site"),
            "a word among numbers": written("lead", r"ND|\d+\.\d\d"),
        },
    )


def parcels(dice: Dice) -> Case:
    minutes, near, long = dice.money(150).astype(int), dice.whole(5, 90), dice.money(90_000).astype(int)
    points = zip(dice.normal(52.5, 0.1), dice.normal(-1.9, 0.1), strict=True)
    columns = {
        "took": [f"{each // 60}h {each % 60:02}m" for each in minutes],
        "box": [f"{a}x{b}x{c} cm" for a, b, c in dice.rng.integers(5, 90, (dice.rows, 3))],
        "reach": [f"{a}-{b} km" for a, b in zip(near, near + dice.whole(1, 40), strict=True)],
        "point": [f"{north:.5f}, {east:.5f}" for north, east in points],
        "stored": [f"{each // 3600}:{each // 60 % 60:02}:{each % 60:02}" for each in long],
        "risk": [f"{10**power:.2e}" for power in dice.rng.uniform(-25, -2, dice.rows)],
        "card": [f"XXXX-XXXX-XXXX-{each:04}" for each in dice.whole(0, 9999)],
        "fee": fixed(dice.money(9)),
    }
    return Case.of(
        columns,
        {
            "hours and minutes": written("took", r"\d+h [0-5]\dm"),
            "three sides": written("box", r"(\d\d?x){2}\d\d? cm"),
            "a rising range": lambda t: number(t["reach"]) <= number(t["reach"].str.split("-").str[1]),
            "coordinates": written("point", r"52\.\d{5}, -[12]\.\d{5}"),
            "durations past a day": written("stored", r"\d+:[0-5]\d:[0-5]\d"),
            "tiny numbers": written("risk", r"[1-9]\.\d\de-[012]\d"),
            "masked cards": written("card", r"(XXXX-){3}\d{4}"),
        },
    )


def customers(dice: Dice) -> Case:
    sex, born, locale = dice.pick("K", "M"), dice.days("1950-01-01", "2005-12-31"), "pl_PL"
    holders = [(day, "F" if each == "K" else "M") for day, each in zip(born, sex, strict=True)]
    men, women = (dice.faked(locale, f"first_name_{each}") for each in ("male", "female"))
    columns = {"Płeć": sex, "Imię": np.where(sex == "M", men, women), "Urodzony": born.strftime("%Y-%m-%d")}
    faked = {"Nazwisko": "last_name", "Adres": "street_address", "Email": "email", "Konto": "iban", "Uwagi": "sentence"}
    columns |= {name: dice.faked(locale, method) for name, method in faked.items()}
    columns |= {"PESEL": dice.faked(locale, "pesel", holders), "Netto": fixed(net := dice.money(900))}
    return Case.of(
        columns | {"Brutto": fixed(1.23 * net)},
        {
            "first names fit the sex": lambda t: t["Imię"].str.endswith("a") == (t["Płeć"] == "K"),
            "valid IBANs": lambda t: t["Konto"].map(lambda text: iban.is_valid(text, check_country=False)),
            "valid national ids": lambda t: t["PESEL"].map(pesel.is_valid),
            "that spell the birth date": lambda t: t["PESEL"].map(pesel.get_birth_date).astype(str) == t["Urodzony"],
            "and the sex": lambda t: t["PESEL"].map(pesel.get_gender).replace("F", "K") == t["Płeć"],
            "plain e-mail addresses": written("Email", r"[a-z0-9._-]+@[a-z.]+"),
            "gross": gives("Brutto", lambda net: 1.23 * net, "Netto"),
        },
    )
