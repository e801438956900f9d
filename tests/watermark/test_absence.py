"""When "No mark found" may be said."""

import numpy as np
import pandas as pd

from muse_app.watermark.detect.detection import Claimant, detect


def narrow(rng, n):
    shares = np.array([0.55, 0.2, 0.12, 0.08, 0.05])
    return {f"c{place}": rng.choice(["ant", "bee", "cat", "dog", "eel"], n, p=shares) for place in range(6)}


def test_no_excerpt_of_a_weak_release_is_cleared(marker_for):
    marker, rng = marker_for(narrow), np.random.default_rng(0)
    table, strength = marker.rows(4_000, recipient="Acme")
    for row_z in ({marker.profile.id: strength.row_z}, {}):
        claimant = Claimant(marker.key(), ["Acme"], row_z=row_z)
        excerpts = (table.sample(rows, random_state=rng) for rows in (30, 60, 100, 200, 400) * 4)
        verdicts = {detect([each], [marker.profile], [claimant], pictures=False).verdict for each in excerpts}
        assert verdicts == {"found", "cannot_tell"}


def test_no_excerpt_of_an_unknown_recipients_copy_is_cleared(orders, copy):
    sizes = (3, 6, 9, 12, 15, 20) * 4
    excerpts = (copy.iloc[30 * place :][:rows] for place, rows in enumerate(sizes))
    assert {orders.check(each, pictures=False).verdict for each in excerpts} == {"found", "cannot_tell"}


def test_columns_that_only_share_their_names_clear_nothing(orders, copy):
    hashed = copy.iloc[:500].apply(lambda cells: pd.util.hash_pandas_object(cells, index=False).map("{:x}".format))
    found = orders.check(hashed, pictures=False)
    assert found.verdict == "cannot_tell"
    assert found.display.finding.part.columns_used <= copy.shape[1] // 2


def test_real_rows_are_cleared_and_the_stated_number_of_mixed_rows_is_found(orders, sample):
    copy, strength = orders.rows(300, recipient="Partner 417")
    claimant = Claimant(orders.key(), ["Partner 417"], row_z={orders.profile.id: strength.row_z})
    cleared = detect([sample], [orders.profile], [claimant], pictures=False)
    assert (cleared.verdict, cleared.display.finding.part.columns_used) == ("not_found", sample.shape[1])
    mixed = pd.concat([sample, copy.iloc[: cleared.least_mixed].astype(str)]).sample(frac=1, random_state=0)
    assert orders.check(mixed, names=["Partner 417"], pictures=False).verdict == "found"
    assert cleared.least_mixed < 50
