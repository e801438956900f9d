"""Real processes that share one app folder, and are killed while they write."""

import contextlib
import os
import random
import sqlite3
import subprocess
import sys
import time

from muse_app.keys.errors import WrongPassphrase
from muse_app.library.library import Library

# Waits for a line, then does ROUNDS rounds of every kind of write, and prints each round that it has finished.
WRITER = """
import sys
from muse_app.keys import sealing
from muse_app.library.library import Library
from muse_app.library.records import CheckRecord, Release, now

sealing.COST = sealing.Cost(8, 1, 1)
library = Library()
print("ready", flush=True)
input()
for number in range(int(sys.argv[2])):
    name = f"{sys.argv[1]}x{number}"
    key = library.create_key(name)
    library.add_profile(name, name, name.encode() * 5000)
    library.add_recipient(key, name)
    library.record_release(Release(now(), key.fingerprint, name, name, name, "", 1, name, name, "rare"))
    library.record_check(CheckRecord(now(), name, name, "found", 9.0, 5.0, key.fingerprint, [name], {}))
    print(name, flush=True)
"""


@contextlib.contextmanager
def writers(rounds, environments):
    """One writer for each set of extra variables, all starting at the same moment."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with contextlib.ExitStack() as stack:
        processes = []
        for extra in environments:
            command = [sys.executable, "-c", WRITER, os.urandom(4).hex(), str(rounds)]
            processes.append(stack.enter_context(subprocess.Popen(command, env=os.environ | extra, **pipes)))
            stack.callback(processes[-1].kill)
        assert all(process.stdout.readline() == "ready\n" for process in processes)
        for process in processes:
            print(file=process.stdin, flush=True)
        yield processes


def assert_whole(library, finished):
    secrets = {key.name: library.secret(key) for key in library.keys()}
    assert finished <= set(secrets)
    assert finished <= {profile.id for profile in library.profiles() if profile.data == profile.id.encode() * 5000}
    assert finished <= {name for key in library.keys() for name in library.recipients(key)}
    assert finished <= {release.file_name for release in library.releases()}
    assert finished <= {check.file_name for check in library.checks()}
    for path in library.home.glob("*.sqlite"):
        with contextlib.closing(sqlite3.connect(path)) as connection:
            assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_copies_that_start_together_in_a_new_folder_lose_nothing(library):
    with writers(10, [{}] * 3) as processes:
        finished = {name for process in processes for name in process.stdout.read().split()}
    assert len(finished) == len(library.releases()) == 30
    assert_whole(library, finished)


def test_two_passphrases_racing_make_one_store(monkeypatch):
    passphrases = ["the right passphrase", "the rihgt passphrase"]
    with writers(2, [{"MUSE_APP_PASSPHRASE": passphrase} for passphrase in passphrases]) as processes:
        refused = [WrongPassphrase.__name__ in process.stderr.read() for process in processes]
    assert sorted(refused) == [False, True]
    monkeypatch.setenv("MUSE_APP_PASSPHRASE", passphrases[refused.index(False)])
    library = Library()
    assert len({library.secret(key) for key in library.keys()}) == 2


def test_a_kill_at_any_moment_loses_nothing_that_was_finished(library):
    moments = random.Random(0)
    finished = set()
    for attempt in range(7):
        with writers(10**6, [{}] * 2) as processes:
            for process in processes:
                if attempt > 1:  # The first kills come while the files are being created.
                    finished.add(process.stdout.readline().strip())
                time.sleep(moments.uniform(0, 0.03))
                process.kill()
                finished.update(process.stdout.read().split())
        assert_whole(Library(), finished)
    assert len(finished) >= 10
