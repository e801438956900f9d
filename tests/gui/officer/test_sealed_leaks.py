"""The Check tab with a trained generator's copy, whose single rows carry the mark."""

import pandas as pd
import pytest
from PySide6.QtWidgets import QApplication

from muse_app.cli import main
from muse_app.workflows.generate import Request, generate


@pytest.fixture
def copy(library, key, small_model, tmp_path):
    generate(library, small_model[0], Request(120, tmp_path / "acme.csv", key, "Acme Ltd", seed=0))
    return pd.read_csv(tmp_path / "acme.csv", dtype=str, keep_default_na=False)


def test_scattered_rows_are_listed_and_exported_under_their_own_numbers(
    check, check_tab, copy, small_table, suspects, hand, user, tmp_path
):
    mixed = pd.concat([pd.read_csv(small_table, dtype=str), copy[:40]], ignore_index=True)
    mixed = mixed.sample(frac=1, random_state=0)
    ours = {place + 2 for place, origin in enumerate(mixed.index) if origin >= len(mixed) - 40}
    details = check(leak := suspects.save("leak.csv", mixed))
    details.tabs.setCurrentWidget(details.marked_rows)
    assert "at most 1%" in details.marked_rows.words.text()
    user.picks(tmp_path / "rows.csv")
    hand.click(details.marked_rows.export_button)
    hand.wait(lambda: not check_tab.tasks.busy)
    listed = set(pd.read_csv(tmp_path / "rows.csv").Row)
    assert len(listed & ours) >= 30 and len(listed - ours) <= 3
    assert main(["check", str(leak), "--marked-rows", str(tmp_path / "again.csv")]) == 0
    assert set(pd.read_csv(tmp_path / "again.csv").Row) == listed


def test_a_few_pasted_rows_are_traced_and_not_kept(check_tab, copy, hand, library):
    QApplication.clipboard().setText(copy[:8].to_csv(sep="\t", index=False))
    check_tab.paste()
    hand.wait(lambda: not check_tab.checking.busy)
    assert "Acme Ltd" in check_tab.details.verdict.sentences.text()
    assert copy.email[0].encode() not in library.database.path.read_bytes()


def test_a_recovery_is_shown_and_another_is_taken_by_hand(check, check_tab, copy, suspects, hand):
    cents = (copy.amount.astype(float) * 100).round()
    details = check(suspects.save("leak.csv", copy.assign(amount=cents, age=copy.age.astype(int) * 12)))
    assert "age: 12 times larger" in details.verdict.sentences.text()
    details.tabs.setCurrentWidget(details.columns)
    hand.wait(lambda: "amount" in details.columns.recodings)
    details.columns.recodings["amount"].setText("100")
    hand.click(details.columns.again_button)
    hand.wait(lambda: not check_tab.tasks.busy)
    assert "amount: 100 times larger (set by hand)" in details.result.recoveries
