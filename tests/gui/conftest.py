"""A context on the test's own library, and stand-ins for the dialogs that would wait for a person."""

from pathlib import Path

import pytest

from muse_app.gui import crash, dialogs, theme
from muse_app.gui.context import Context


@pytest.fixture(scope="session")
def themed_app(qapp):
    theme.follow_system(qapp)
    return qapp


@pytest.fixture
def context(themed_app, library):
    made = Context(library)
    yield made
    for runner in list(made.running):
        runner.abandon(wait=True)


class User:
    """Queue answers with `picks(path, ...)` and `answers(True)`. With none queued, the user cancels."""

    def __init__(self):
        self.questions, self.suggested_names = [], []
        self._picks, self._answers = [], []

    def picks(self, *paths):
        self._picks.append([Path(path) for path in paths])

    def answers(self, answer):
        self._answers.append(answer)

    def pick(self, parent, mode, title, filters, folder, name):
        self.suggested_names.append(name)
        return self._picks.pop(0) if self._picks else []

    def ask(self, parent, title, text, yes, no="Cancel"):
        self.questions.append(text)
        return self._answers.pop(0) if self._answers else False


@pytest.fixture(autouse=True)
def user(monkeypatch):
    stand_in = User()
    monkeypatch.setattr(dialogs, "pick", stand_in.pick)
    monkeypatch.setattr(dialogs, "ask", stand_in.ask)
    return stand_in


@pytest.fixture(autouse=True)
def crashes(monkeypatch):
    """Errors that reached the crash dialog. One that the test leaves in this list fails it."""
    errors = []
    monkeypatch.setattr(crash, "report", lambda error, parent=None: errors.append(error))
    yield errors
    if errors:
        raise errors[0]
