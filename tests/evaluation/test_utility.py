import numpy as np
import pytest

from muse_app.evaluation.utility import Unpredictable, usefulness


@pytest.mark.parametrize(("column", "metric"), [("band", "AUC"), ("pay", "RMSE")])
def test_faithful_rows_keep_their_use_and_independent_columns_lose_it(people, independent, column, metric):
    training, held_out, synthetic = people(800, 0), people(400, 1), people(800, 2)
    good = usefulness(synthetic, training, held_out, column)
    bad = usefulness(independent(synthetic), training, held_out, column)
    assert good.metric == metric
    assert good.kept == pytest.approx(1, abs=0.1)
    assert bad.kept < 0.5
    assert bad.gap > abs(good.gap)


def test_synthetic_rows_of_one_class_score_a_guess(people):
    assert usefulness(people(200, 2).assign(band="junior"), people(200, 0), people(200, 1), "band").synthetic == 0.5


@pytest.mark.parametrize(("column", "cause"), [("nope", "no column"), ("same", "hardly varies"), ("id", "categories")])
def test_a_column_that_cannot_be_predicted_is_refused(people, column, cause):
    table = people(100, 0).assign(same="x", id=np.arange(100).astype(str))
    with pytest.raises(Unpredictable, match=cause):
        usefulness(table, table, table, column)
