import numpy as np
import pandas as pd

from muse_app.generators.fitting import fit_model


def test_the_people_of_a_bare_frame_are_protected():
    rng = np.random.default_rng(0)
    patients = pd.DataFrame(
        {
            "patient_id": [f"P{number}" for number in range(1_000, 1_200)],
            "born": np.datetime64("1940-01-01") + rng.integers(0, 25_000, 200),
            "salary": rng.integers(20_000, 90_000, 200),
        }
    )
    visits = patients.loc[patients.index.repeat(8)].assign(cost=rng.uniform(10, 500, 1_600).round(2))
    model = fit_model(visits, seed=0, device="cpu", settings={"width": 32})
    sampler = model.sampler(seed=0)
    rows = sampler.finish(sampler.sample(800))
    assert (model.person, list(rows.columns), len(rows)) == ("patient_id", list(visits.columns), 800)
    assert rows.merge(patients, on=["born", "salary"]).empty
