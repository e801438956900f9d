"""Tables whose columns are computed from each other."""

from typing import Any

import numpy as np
import pandas as pd

from benchmarks.cases.making import Case, Dice, cents, fixed, gives, number


def discounts(dice: Dice) -> Case:
    count, price, off, rate = dice.whole(1, 20), dice.money(20), dice.pick(0, 5, 10, 15), dice.pick(7, 19)
    net = cents(count * price * (1 - off / 100))
    tax, postage = cents(net * rate / 100), np.where(net >= 100, 0, 4.9)
    amounts = {"Preis": price, "Netto": net, "Steuer": tax, "Porto": postage, "Brutto": net + tax + postage}
    columns = {"Menge": count, "Rabatt": fixed(off, 0, "{} %"), "Satz": fixed(rate, 0, "{} %")}
    return Case.of(
        columns | {name: fixed(values, 2, "{} €", ",") for name, values in amounts.items()},
        {
            "net after discount": gives("Netto", lambda n, p, d: n * p * (1 - d / 100), "Menge", "Preis", "Rabatt"),
            "tax at the row's rate": gives("Steuer", lambda net, rate: net * rate / 100, "Netto", "Satz"),
            "free postage from 100": gives("Porto", lambda net: np.where(net >= 100, 0, 4.9), "Netto"),
            "total": gives("Brutto", lambda a, b, c: a + b + c, "Netto", "Steuer", "Porto"),
        },
    )


def hidden_rates(dice: Dice) -> Case:
    taxes, signs = {"food": 0.07, "books": 0, "tools": 0.19}, {"sale": 1, "refund": -1}
    goods, side, net, before = dice.pick(*taxes), dice.pick(*signs), dice.money(60), dice.money(5000)
    tax = cents(net * pd.Series(goods).map(taxes))
    after = before + (net + tax) * pd.Series(side).map(signs)
    amounts = {"net": net, "tax": tax, "gross": net + tax, "before": before, "after": after}
    return Case.of(
        {"goods": goods, "side": side} | {name: fixed(values) for name, values in amounts.items()},
        {
            "tax by kind of goods": lambda t: gives("tax", lambda net: net * t["goods"].map(taxes), "net")(t),
            "gross": gives("gross", np.add, "net", "tax"),
            "sign by side": lambda t: gives("after", lambda a, b: a + b * t["side"].map(signs), "before", "gross")(t),
        },
    )


def payroll(dice: Dice) -> Case:
    hours, rate, age = (dice.normal(160, 15) * 4).round() / 4, dice.money(25, 0.3), dice.whole(18, 70)
    over, bonus = np.maximum(hours - 160, 0), np.where(dice.whole(1, 3) == 1, 50 * dice.whole(1, 20), np.nan)
    gross = cents((hours + over / 2) * rate + np.nan_to_num(bonus))
    pension = cents(np.minimum(gross, 5000) / 20)
    amounts = {"hours": hours, "overtime": over, "rate": rate, "bonus": bonus, "gross": gross, "pension": pension}
    amounts |= {"net": gross - pension, "annuity": np.where(age >= 60, dice.money(300), np.nan)}
    return Case.of(
        {"age": age} | {name: fixed(values) for name, values in amounts.items()},
        {
            "overtime from 160 hours": gives("overtime", lambda hours: np.maximum(hours - 160, 0), "hours"),
            "gross with an optional bonus": gives(
                "gross", lambda h, o, r, b: (h + o / 2) * r + b.fillna(0), "hours", "overtime", "rate", "bonus"
            ),
            "capped pension": gives("pension", lambda gross: np.minimum(gross, 5000) / 20, "gross"),
            "net": gives("net", np.subtract, "gross", "pension"),
            "blank below 60": lambda t: (t["annuity"] == "") == (number(t["age"]) < 60),
        },
    )


def clinic(dice: Dice) -> Case:
    def band(index: Any) -> Any:
        return np.array(["maigre", "normal", "surpoids", "obèse"])[np.digitize(index, [18.5, 25, 30])]

    height, heat = dice.normal(172, 9).round(), dice.normal(37, 0.6).round(1)
    weight = (dice.normal(26, 4) * (height / 100) ** 2).round(1)
    index = (weight / (height / 100) ** 2).round(1)
    columns = {"taille": fixed(height, 0, "{} cm"), "poids": fixed(weight, 1, "{} kg"), "imc": fixed(index, 1)}
    return Case.of(
        columns | {"classe": band(index), "celsius": fixed(heat, 1), "fahrenheit": fixed(1.8 * heat + 32, 1)},
        {
            "body mass index": gives("imc", lambda kg, cm: kg / (cm / 100) ** 2, "poids", "taille", step=0.1),
            "its class": lambda t: t["classe"] == band(number(t["imc"])),
            "Fahrenheit": gives("fahrenheit", lambda heat: 1.8 * heat + 32, "celsius", step=0.1),
        },
    )


def exams(dice: Dice) -> Case:
    able, papers = dice.normal(65, 12), ("maths", "reading", "writing")
    scores = np.array([dice.normal(able, 9).clip(0, 100).round() for _ in papers], dtype=int)
    columns = dict(zip(papers, scores, strict=True)) | {"total": scores.sum(0), "mean": fixed(scores.mean(0), 1)}
    return Case.of(
        columns | {"best": scores.max(0), "passed": np.where(scores.sum(0) >= 160, "yes", "no")},
        {
            "total": gives("total", lambda a, b, c: a + b + c, *papers),
            "mean": gives("mean", lambda total: total / 3, "total", step=0.1),
            "best": gives("best", lambda *each: np.max(each, axis=0), *papers),
            "pass mark": lambda t: (t["passed"] == "yes") == (number(t["total"]) >= 160),
        },
    )


def campaigns(dice: Dice) -> Case:
    views, first = dice.money(3000, 1).astype(int) + 500, dice.money(100, 0.2)
    clicks, last = dice.rng.binomial(views, 0.02) + 1, cents(first * dice.normal(1, 0.02))
    spent = cents(clicks * dice.money(0.8, 0.4))
    columns = {"views": views, "clicks": clicks, "spent": fixed(spent), "ctr": fixed(100 * clicks / views, 2, "{}%")}
    columns |= {"cpc": fixed(spent / clicks), "cpm": fixed(1000 * spent / views)}
    return Case.of(
        columns | {"open": fixed(first), "close": fixed(last), "change": fixed(100 * (last - first) / first)},
        {
            "click rate": gives("ctr", lambda a, b: 100 * a / b, "clicks", "views"),
            "cost a click": gives("cpc", np.divide, "spent", "clicks"),
            "cost a thousand": gives("cpm", lambda a, b: 1000 * a / b, "spent", "views"),
            "change in percent": gives("change", lambda a, b: 100 * (b - a) / a, "open", "close"),
        },
    )


def ledger(dice: Dice) -> Case:
    def runs_on(table: pd.DataFrame) -> Any:
        steps = number(table["balance"]).groupby(table["account"]).diff()
        return steps.isna() | (abs(steps - number(table["amount"])) < 0.005)

    account, amount = np.arange(dice.rows) // 8, dice.normal(0, 200).round(2)
    balance = pd.Series(amount).groupby(account).cumsum() + dice.money(3000)[account]
    day = pd.Timestamp("2024-01-01") + pd.to_timedelta(pd.Series(dice.whole(1, 40)).groupby(account).cumsum(), "D")
    columns = {"account": [f"AC{1000 + each}" for each in account], "date": day.dt.strftime("%Y-%m-%d")}
    return Case.of(columns | {"amount": fixed(amount), "balance": fixed(balance)}, {"running balance": runs_on})
