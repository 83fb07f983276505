"""Commands that are killed, or meet a damaged file, leave no patient behind and say what is wrong."""

import lzma
import os
import resource
import signal
import subprocess
import sys
from functools import partial

import pytest
from django.db import connection

from lexmed.operations import health
from tests.support.commands import ROOT

pytestmark = pytest.mark.server

KILLED_HALFWAY = """
import os, signal, sys, django
from pathlib import Path
django.setup()
from lexmed.operations.backup.making import back_up
from lexmed.operations.backup.restoring import restore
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


def test_a_truncated_database_is_named_with_the_way_out(tmp_path, lexmed):
    (tmp_path / "home").mkdir()
    whole = lzma.decompress((ROOT / "tests/releases/0.1.0.sqlite3.xz").read_bytes())
    (tmp_path / "home/lexmed.sqlite3").write_bytes(whole[: len(whole) // 2])
    for command in ["serve"], ["backup", "new.backup"], ["restore", ROOT / "tests/releases/0.1.0.backup"]:
        done = lexmed(*command, afresh=True, timeout=60)
        assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
        assert "lexmed.sqlite3* aside" in done.stderr


def test_a_command_that_ends_leaves_all_data_in_the_database_file(tmp_path, lexmed):
    assert lexmed("migrate", "sessions").returncode == 0
    assert [path.name for path in (tmp_path / "home").glob("lexmed.sqlite3*")] == ["lexmed.sqlite3"]


def test_setup_without_room_says_so(lexmed):
    small_files_only = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (100_000, 100_000))
    done = lexmed("setup", afresh=True, preexec_fn=small_files_only)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
    assert "free disk space" in done.stderr


def test_a_site_without_room_is_not_ready(published, client, monkeypatch):
    assert client.get("/readyz").status_code == 200
    monkeypatch.setattr(health, "LEAST_FREE_BYTES", 2**62)
    assert client.get("/readyz").json().get("waiting_for") == ("disk" if connection.vendor == "sqlite" else None)


def test_a_terminal_without_a_sign_gets_it_spelled_out():
    code = "from lexmed.cli import main; main(['--version']); print('Alvarado \\u2265 7')"
    env = {**os.environ, "PYTHONIOENCODING": "cp1252"}
    assert subprocess.check_output([sys.executable, "-c", code], env=env, cwd=ROOT).endswith(b"Alvarado >= 7\n")
