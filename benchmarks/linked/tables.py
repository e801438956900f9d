"""Fictional tables whose people have lasting traits."""

import numpy as np
import pandas as pd
from faker import Faker


def patients(people: int, most_rows: int, seed: int = 0) -> pd.DataFrame:
    """A flat table of visits. Each patient has from 1 to `most_rows`, and a weight and a cost that stay their own."""
    rng, fake = np.random.default_rng(seed), Faker("en_GB")
    fake.seed_instance(seed)
    age, is_man = rng.uniform(18, 85, people), rng.random(people) < 0.5
    persons = pd.DataFrame(
        {
            "patient_id": [f"P{number}" for number in 100_000 + rng.choice(900_000, people, replace=False)],
            "name": [fake.name_male() if man else fake.name_female() for man in is_man],
            "born": np.datetime64("2024-01-01") - (age * 365.25).astype("timedelta64[D]"),
            "sex": np.where(is_man, "M", "F"),
            "salary": rng.lognormal(10.3 + age / 150, 0.4).astype(int),
            "diagnosis": rng.choice(["Asthma", "Diabetes", "Epilepsy", "Migraine"], people),
        }
    )
    who = np.arange(people).repeat(rng.integers(1, most_rows + 1, people))
    drift = pd.Series(rng.normal(0, 0.6, len(who))).groupby(who).cumsum()
    days = pd.Series(rng.geometric(1 / 20, len(who))).groupby(who).cumsum() + rng.integers(0, 365, people)[who]
    visits = {
        "visit": np.datetime64("2024-01-01") + days.to_numpy().astype("timedelta64[D]"),
        "weight": (rng.normal(68 + 14 * is_man, 11)[who] + drift).round(1),
        "cost": (rng.lognormal(3 + age / 50, 0.6)[who] * rng.lognormal(0, 0.3, len(who))).round(2),
    }
    return persons.iloc[who].reset_index(drop=True).assign(**visits).sort_values("visit", kind="stable")


def school(pupils: int, seed: int = 0) -> dict[str, pd.DataFrame]:
    """Pupils, a list of courses, teachers as second parents, and enrolments that link all three, many to many."""
    rng, fake = np.random.default_rng(seed), Faker("fr_FR")
    fake.seed_instance(seed)
    year, talent, staff = rng.integers(1, 5, pupils), rng.normal(0, 2, pupils), max(pupils // 10, 10)
    courses = pd.DataFrame(
        {
            "course_id": [f"C{number:02}" for number in range(16)],
            "subject": np.tile(["Maths", "Histoire", "Chimie", "Musique"], 4),
            "level": np.arange(16) // 4 + 1,
        }
    )
    counts = rng.binomial(6, 0.2 + 0.1 * year)
    liking = np.exp(-1.5 * abs(year[:, None] - courses["level"].to_numpy()))
    taken = [rng.choice(16, count, replace=False, p=own / own.sum()) for count, own in zip(counts, liking, strict=True)]
    who, load = np.arange(pupils).repeat(counts), rng.gamma(3, size=staff)
    return {
        "pupils": pd.DataFrame(
            {
                "pupil_id": 20_001 + np.arange(pupils),
                "name": [fake.name() for _ in range(pupils)],
                "year": year,
                "entry_score": (100 + 6 * talent + rng.normal(0, 6, pupils)).round(),
                "boarder": rng.choice(["yes", "no"], pupils, p=[0.3, 0.7]),
            }
        ),
        "teachers": pd.DataFrame(
            {
                "teacher_id": [f"T-{number:04}" for number in range(staff)],
                "name": [fake.name() for _ in range(staff)],
                "hours": (8 + 4 * load + rng.normal(0, 2, staff)).round(),
            }
        ),
        "courses": courses,
        "enrolments": pd.DataFrame(
            {
                "pupil_id": 20_001 + who,
                "course_id": courses["course_id"].to_numpy()[np.concatenate(taken)],
                "teacher_id": [f"T-{number:04}" for number in rng.choice(staff, len(who), p=load / load.sum())],
                "grade": (12 + talent[who] + rng.normal(0, 1.5, len(who))).clip(0, 20).round(1),
            }
        ),
    }
