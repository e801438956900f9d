import threading

import pytest

from muse_app.errors import UserError
from muse_app.gui import jobs, tasks
from muse_app.gui.tasks import TaskBar, rough_time
from muse_app.keys.errors import PassphraseNeeded


@pytest.fixture
def bar(qtbot, context):
    made = TaskBar(context)
    qtbot.addWidget(made)
    return made


def finish(qtbot, bar):
    qtbot.waitUntil(lambda: not bar.busy, timeout=20_000)


def endless(progress):
    while True:
        progress.update("Counting", 0.5)
        threading.Event().wait(0.005)


def test_work_runs_off_the_gui_thread_and_answers_on_it(qtbot, bar, context):
    seen = []
    bar.run(
        lambda _: threading.current_thread(), lambda worker: seen.extend([worker, threading.current_thread()]), None
    )
    assert context.running
    finish(qtbot, bar)
    assert [thread is threading.main_thread() for thread in seen] == [False, True]
    assert not context.running
    assert bar.isHidden()


def test_items_arrive_before_the_work_ends(qtbot, bar):
    gate, items, results = threading.Event(), [], []

    def work(progress):
        yield 1
        gate.wait(20)
        yield 2

    bar.run(work, results.append, None, items.append)
    qtbot.waitUntil(lambda: items == [1])
    assert bar.busy
    gate.set()
    finish(qtbot, bar)
    assert (items, results) == ([1, 2], [[1, 2]])


def test_a_stale_result_is_dropped(qtbot, bar):
    results = []
    bar.run(lambda _: "old", results.append, None)
    bar.run(lambda _: "new", results.append, None)
    finish(qtbot, bar)
    assert results == ["new"]


def test_the_stage_is_shown_and_cancel_stops_the_work(qtbot, bar):
    results = []
    bar.run(endless, results.append, results.append)
    qtbot.waitUntil(lambda: bar.stage.text() == "Counting" and bar.bar.value() == 500)
    with qtbot.waitSignal(bar.cancelled):
        bar.cancel_button.click()
    assert not results


def test_cancel_lets_go_of_work_that_waits_on_a_keychain(qtbot, bar, monkeypatch):
    monkeypatch.setattr(jobs, "PATIENCE_SECONDS", 0.05)
    gate = threading.Event()
    bar.run(lambda _: gate.wait(20), None, None)
    with qtbot.waitSignal(bar.cancelled):
        bar.cancel()
    gate.set()
    assert not bar.busy


def test_work_that_finishes_despite_cancel_is_not_called_stopped(qtbot, bar):
    results = []
    bar.run(lambda _: "saved", results.append, None)
    bar.cancel()
    finish(qtbot, bar)
    assert results == ["saved"]


def test_a_users_mistake_is_told_apart_from_a_fault(qtbot, bar, crashes):
    mistakes = []
    for error in (UserError("Choose another file."), RuntimeError("out of memory")):
        bar.run(lambda _, error=error: (_ for _ in ()).throw(error), None, mistakes.append)
        finish(qtbot, bar)
    assert [str(each) for each in mistakes] == ["Choose another file."]
    assert isinstance(crashes.pop(), RuntimeError)


@pytest.mark.parametrize("given", [True, False])
def test_a_passphrase_is_asked_for_and_the_work_tried_again(qtbot, bar, monkeypatch, given):
    asked, results, errors = [], [], []
    monkeypatch.setattr(tasks, "ask_passphrase", lambda parent, library, error: asked.append(error) or given)

    def work(progress):
        if not asked:
            raise PassphraseNeeded("Locked.")
        return "unlocked"

    bar.run(work, results.append, errors.append)
    finish(qtbot, bar)
    assert (results, errors) == ((["unlocked"], []) if given else ([], asked))


def test_times_are_rough():
    words = ["a few seconds", "about 25 seconds", "about a minute", "about 10 minutes", "about 3 hours"]
    assert [rough_time(seconds) for seconds in (2, 24, 59, 600, 10_000)] == words
