"""Commands that are killed, or meet a damaged file, leave no patient behind and say what is wrong."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.server

ROOT = Path(__file__).parents[2]
KILLED_HALFWAY = """
import os, signal, sys, django
from pathlib import Path
django.setup()
from lexmed.backup.making import back_up
from lexmed.backup.restoring import restore
def progress(share):
    if share > 0.9:
        os.kill(os.getpid(), signal.SIGKILL)
back_up(Path(sys.argv[2]), progress) if sys.argv[1] == "backup" else restore(open(sys.argv[2], "rb"), progress)
"""


def kill_halfway(tmp_path, *arguments):
    own = {"LEXMED_HOME": str(tmp_path / "home"), "TMPDIR": str(tmp_path), "DATABASE_URL": ""}
    env = {**os.environ, **own, "DJANGO_SETTINGS_MODULE": "lexmed.settings"}
    done = subprocess.run([sys.executable, "-c", KILLED_HALFWAY, *arguments], env=env, cwd=ROOT)
    assert done.returncode == -signal.SIGKILL


def files(folder):
    return {path.name for path in folder.rglob("*") if not path.name.startswith("lexmed.sqlite3")}


def test_a_killed_restore_or_backup_leaves_no_copy(tmp_path, lexmed):
    backup = ROOT / "tests/releases/0.1.0.backup"
    kill_halfway(tmp_path, "restore", backup)
    assert files(tmp_path) == {"home", "secret_key"}
    assert lexmed("restore", backup).returncode == 0
    kill_halfway(tmp_path, "backup", tmp_path / "site.backup")
    assert files(tmp_path) == {"home", "secret_key"}
