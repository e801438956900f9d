"""A process that dies just before, and just after, each of its commits in turn."""

import subprocess
import sys
from pathlib import Path

import pytest

from muse_app.library.library import Library
from muse_app.library.receipts import backing_signer

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Forks, to pay for the imports only once.")

# In a folder of its own for each moment: migrate a first-version library, then make a key, a release and two checks.
DYING = """
import itertools, os, shutil, signal, sqlite3, sys
from pathlib import Path
from muse_app.keys import sealing
from muse_app.library.library import Library
from muse_app.library.records import CheckRecord, Release, now

sealing.COST = sealing.Cost(8, 1, 1)

def connect(*arguments, real=sqlite3.connect, **options):
    connection = real(*arguments, **options, factory=Watched)
    connection.set_trace_callback(lambda sql: sql == "COMMIT" and committing(connection))
    return connection

class Watched(sqlite3.Connection):
    committed = False
    def close(self):
        if self.committed:
            moment()
        super().close()

def committing(connection):
    connection.committed = True
    moment()

def moment():
    if next(moments) == fatal:
        os.kill(os.getpid(), signal.SIGKILL)

sqlite3.connect = connect
for fatal in itertools.count():
    home, moments = Path(sys.argv[1]) / f"{fatal:03}", itertools.count()
    home.mkdir()
    shutil.copyfile(sys.argv[2], home / "library.sqlite")
    if os.fork() == 0:
        library = Library(home)
        key = library.create_key("New")
        library.record_release(Release(now(), key.fingerprint, "p", "Shop", None, None, 1, "ab", "a", "rare"))
        library.record_checks([CheckRecord(now(), "b", "cd", "found", 9.0, 5.0, None, [], {})] * 2)
        os._exit(0)
    if os.wait()[1] != signal.SIGKILL:
        break
"""


def test_a_kill_at_each_commit_leaves_every_step_whole_or_undone(tmp_path):
    sample = Path(__file__).parents[1] / "formats" / "library-1.sqlite"
    subprocess.run([sys.executable, "-c", DYING, tmp_path, sample], check=True)
    states = []
    for home in sorted(tmp_path.iterdir()):
        library = Library(home)
        (old, *keys), (_, *releases) = library.keys(), library.releases()
        assert library.recipients(old) == ["Société Acme"] and library.audit().warnings == []
        assert all(map(library.secret, keys)) and all(map(backing_signer, releases))
        states.append((len(keys), len(releases), len(library.checks("cd"))))
    assert len(states) > 15 and states == sorted(states)
    assert set(states) == {(0, 0, 0), (1, 0, 0), (1, 1, 0), (1, 1, 2)}
