import pandas as pd
import pytest

import muse_app
from muse_app.workflows.checking.screening import MarkedRowsOffered, refuse_marked
from muse_app.workflows.generate import Request, generate
from muse_app.workflows.load import load_pool


@pytest.fixture
def copy(library, toy_model, tmp_path):
    request = Request(2_000, tmp_path / "acme.csv", library.create_key("Main"), recipient="Acme", seed=0)
    return generate(library, toy_model, request).path


def test_a_recipients_copy_is_refused_as_a_source_of_rows(copy, tmp_path):
    class Replay:
        def sample(self, n):
            return pd.read_csv(copy, dtype={"postcode": str}).sample(n, replace=True, random_state=n)

    for use in (
        lambda: muse_app.train(copy, tmp_path / "trained.muse"),
        lambda: load_pool(copy, tmp_path / "pool.muse", synthetic=True),
        lambda: muse_app.generate(Replay(), 100, tmp_path / "next.csv", key="Main", recipient="Next"),
    ):
        with pytest.raises(MarkedRowsOffered, match="“Main” for Acme"):
            use()
    assert list(tmp_path.iterdir()) == [copy]


def test_unmarked_rows_pass(library, copy, toy):
    assert refuse_marked(library, [toy.sample(2_000)], sure=True) is None
