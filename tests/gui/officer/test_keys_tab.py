import threading

import pytest
from PySide6.QtWidgets import QAbstractButton

from muse_app.gui import dialogs
from muse_app.gui.asking import ask_passphrase
from muse_app.gui.context import Context
from muse_app.gui.keys_tab.tab import KeysTab
from muse_app.keys.errors import PassphraseNeeded
from muse_app.library.kit import read_kit
from muse_app.library.library import Library

KIT_PASSPHRASE = "four unrelated words here"


@pytest.fixture
def open_tab(qtbot, hand, themed_app):
    def run(context):
        tab = KeysTab(context)
        qtbot.addWidget(tab)
        tab.show()
        hand.wait(lambda: not tab.loader.busy)
        return tab

    return run


@pytest.fixture
def no_keychain(monkeypatch, themed_app):
    """The tests have no keychain, and now no passphrase in the environment either."""
    monkeypatch.delenv("MUSE_APP_PASSPHRASE")
    monkeypatch.delenv("MUSE_APP_KEY_STORE")


def settle(tab, hand):
    hand.wait(lambda: not (tab.tasks.busy or tab.loader.busy))


def test_the_first_key_is_made_from_the_empty_state_off_the_gui_thread(open_tab, context, hand, monkeypatch):
    tab, real, threads = open_tab(context), context.library.create_key, []
    monkeypatch.setattr(context.library, "create_key", lambda name: threads.append(threading.get_ident()) or real(name))
    hand.will_type("  ", "<b>Research</b>")
    hand.click(tab.empty.findChild(QAbstractButton))
    settle(tab, hand)
    (key,) = context.library.keys()
    assert hand.seen[1] == ("New key", "The key needs a name.") and threading.get_ident() not in threads
    assert (tab.card.name.text(), tab.card.fingerprint.text()) == ("<b>Research</b>", key.fingerprint)
    assert "passphrase-protected file" in tab.card.kept.text()
    assert tab.card.backup.kind == "warning" and "No backup" in tab.list.item(0).text()


def test_a_taken_name_is_refused_in_the_dialog(open_tab, context, key, hand):
    tab = open_tab(context)
    hand.will_type("team")
    hand.click(tab.new_button)
    assert "already a key" in hand.seen[1][1] and context.library.keys() == [key]


def test_back_up_go_stale_delete_and_restore(open_tab, context, library, key, hand, user, tmp_path):
    tab, secret, kit = open_tab(context), library.secret(key), tmp_path / "team.musekit"
    user.picks(kit)
    hand.will_type("short", (KIT_PASSPHRASE, "a slip of the hand"), KIT_PASSPHRASE)
    hand.click(tab.card.export_button)
    settle(tab, hand)
    assert "too short" in hand.seen[1][1] and "differ" in hand.seen[2][1]
    assert tab.card.backup.kind == "success" and "Backed up" in tab.list.item(0).text()

    library.add_recipient(key, "Borealis")
    context.keys_changed.emit()
    settle(tab, hand)
    assert "lacks 1 recipient" in tab.card.backup.text() and "out of date" in tab.list.item(0).text()
    assert tab.card.recipient_names.stringList() == ["Acme Ltd", "Borealis"]

    for agrees, left in ((False, [key]), (True, [])):
        user.answers(agrees)
        hand.click(tab.card.delete_button)
        settle(tab, hand)
        assert library.keys() == left and "traced to Acme Ltd, Borealis" in user.questions[-1]
    assert tab.empty.isVisible()

    hand.will_type("not the passphrase", KIT_PASSPHRASE)
    hand.drop(tab, kit)
    hand.wait(tab.card.isVisible)
    assert hand.seen[-1][1] and library.secret(library.find_key("Team")) == secret
    assert key.fingerprint in tab.message.text()


def test_delete_acts_on_the_key_that_is_shown(open_tab, context, library, key, hand, user):
    library.create_key("Second")
    tab = open_tab(context)
    tab.list.setCurrentRow(1)
    user.answers(True)
    hand.click(tab.card.delete_button)
    settle(tab, hand)
    assert library.keys() == [key] and tab.card.name.text() == "Team"


def test_a_table_dropped_here_goes_to_the_check_tab(open_tab, context, hand, qtbot, tmp_path):
    tab = open_tab(context)
    with qtbot.waitSignal(context.check_requested) as request:
        hand.drop(tab, tmp_path / "suspect.csv")
    assert request.args == [[tmp_path / "suspect.csv"]] and hand.seen == []


def test_with_no_keychain_the_encrypted_file_is_offered_and_later_unlocked(open_tab, no_keychain, hand, tmp_path):
    library = Library(tmp_path)
    tab = open_tab(Context(library))
    hand.will_type("Team", ("the file's passphrase", "another"), "the file's passphrase")
    tab.new_key()
    assert [title for title, _ in hand.seen] == ["New key", "Protect your keys", "Protect your keys"]
    (key,) = library.keys()

    next_day = Library(tmp_path)
    with pytest.raises(PassphraseNeeded) as locked:
        next_day.secret(key)
    hand.will_type("a wrong guess")
    assert not ask_passphrase(tab, next_day, locked.value) and next_day.stores.file.is_locked()
    hand.will_type("the file's passphrase")
    assert ask_passphrase(tab, next_day, locked.value) and next_day.secret(key) == library.secret(key)


def test_declining_the_encrypted_file_stores_nothing(open_tab, no_keychain, hand, tmp_path):
    library = Library(tmp_path)
    tab = open_tab(Context(library))
    hand.will_type("Team")
    tab.new_key()
    assert library.keys() == [] and not library.stores.file.exists()


def test_a_checking_kit_is_offered_away_from_the_last_delivery(open_tab, context, key, hand, monkeypatch, tmp_path):
    tab, folders = open_tab(context), []
    context.settings.setValue("folder", str(tmp_path))
    monkeypatch.setattr(dialogs, "pick", lambda *asked: folders.append(asked[4]) or [tmp_path / "kit"])
    hand.will_type(KIT_PASSPHRASE)
    hand.click(tab.card.share_button)
    settle(tab, hand)
    assert read_kit(tmp_path / "kit", KIT_PASSPHRASE).checking and "No backup" in tab.list.item(0).text()
    hand.click(tab.card.export_button)
    assert tmp_path not in folders
