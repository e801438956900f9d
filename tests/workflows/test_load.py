import pandas as pd
import pytest

from muse_app.errors import UserError
from muse_app.generators.model_file import load_model
from muse_app.generators.sampling.conditions import Infeasible
from muse_app.generators.sampling.pool import PoolExhausted
from muse_app.resources import SAMPLE_TABLE
from muse_app.tables.write.saving import save_table
from muse_app.workflows.load import NotConfirmed, load_pool

PERSONAL = ["customer_name", "email"]


@pytest.fixture(scope="module")
def pool(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pool")
    table = pd.read_csv(SAMPLE_TABLE, dtype=str, keep_default_na=False)
    table["score"] = [repr(row / 7) for row in range(len(table))]
    table.loc[0, ["product", "amount", "quantity"]] = ["Mandrake root", "5.5", "unknown"]
    table.loc[1:9, "age":] = table.loc[1, "age":].to_numpy()
    table["comment"] = [f"Called about parcel {row} on a rainy day" for row in range(len(table))]
    table.to_csv(folder / "rows.csv", index=False)
    load_pool(folder / "rows.csv", folder / "rows.muse", synthetic=True)
    return table, load_model(folder / "rows.muse"), folder


def test_every_row_comes_once_shuffled_and_as_it_was_but_for_personal_cells(pool):
    table, model, folder = pool
    sampler = model.sampler(0)
    finished = [sampler.finish(sampler.sample(1000)[::-1]) for _ in range(3)]
    save_table(pd.concat(finished, ignore_index=True), folder / "out.csv", model.styles)
    output = pd.read_csv(folder / "out.csv", dtype=str, keep_default_na=False)
    assert not output["order_id"].is_monotonic_increasing
    output = output.sort_values("order_id", ignore_index=True)
    pd.testing.assert_frame_equal(output.drop(columns=PERSONAL), table.drop(columns=PERSONAL))
    for name in PERSONAL:
        assert output[name].isin(table[name]).mean() < 0.05  # by chance alone


def test_personal_cells_are_not_stored_and_ids_stay_out_of_the_mark(pool):
    _, model, _ = pool
    assert not {*PERSONAL} & {*model.source.rows, *model.source.verbatim}
    assert not {"order_id", "comment"} & set(model.sampler(0).sample(1))


def test_the_pool_says_what_is_left_and_when_it_runs_out(pool):
    sampler = pool[1].sampler(0)
    sampler.sample(2990)
    assert sampler.capacity == 10
    with pytest.raises(PoolExhausted, match="3,000 usable rows"):
        sampler.sample(11)


def test_conditions_narrow_the_pool(pool):
    table, model, _ = pool
    wanted = (table["region"] == "North") & (table["ordered"] >= "2025-01-01")
    assert model.sampler(0, conditions={"region": "North", "ordered": ("2025-01-01", None)}).capacity == wanted.sum()
    with pytest.raises(Infeasible, match="No row"):
        model.sampler(0, conditions={"age": 500})


def test_rows_must_be_confirmed_synthetic(tmp_path):
    with pytest.raises(NotConfirmed, match="--synthetic"):
        load_pool(SAMPLE_TABLE, tmp_path / "x.muse", synthetic=False)


def test_a_pickle_is_not_read_as_a_pool(tmp_path):
    pd.DataFrame({"a": [1]}).to_pickle(tmp_path / "sdv.pkl")
    with pytest.raises(UserError, match="pickle"):
        load_pool(tmp_path / "sdv.pkl", tmp_path / "x.muse", synthetic=True)
