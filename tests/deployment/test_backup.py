import hashlib
import json
import os
import shutil
import sqlite3
import stat
import sys
from contextlib import closing
from zipfile import ZipFile

import pytest

from tests.support.commands import ROOT
from tests.support.processes import Installation

pytestmark = pytest.mark.server

FROZEN = max((ROOT / "tests/releases").glob("*.backup"))


def contents(path):
    with ZipFile(path) as archive:
        tables = [name for name in archive.namelist() if name.endswith(".jsonl")]
        return {
            name: sorted(map(json.loads, archive.read(name).splitlines()), key=lambda row: str(row[0]))
            for name in tables
        }


def altered(folder, change):
    """A copy of the frozen backup. `change` gets its members and its manifest."""
    with ZipFile(FROZEN) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members["manifest.json"])
    change(members, manifest)
    with ZipFile(folder / "altered", "w") as archive:
        for name, content in (members | {"manifest.json": json.dumps(manifest)}).items():
            archive.writestr(name, content)
    return folder / "altered"


def without_its_users(members, manifest):
    """Whole as a file, so only the database can refuse it, after most rows are in."""
    members["accounts.user.jsonl"] = b""
    next(t for t in manifest["tables"] if t["model"] == "accounts.user")["sha256"] = hashlib.sha256().hexdigest()


def refusal(site, path):
    done = site.run("lexmed", "restore", path, check=False)
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    return done.stderr


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    site = Installation(tmp_path_factory.mktemp("filled"))
    site.run("lexmed", "restore", FROZEN)
    site.run("lexmed", "backup", "first")
    return site


def test_every_value_survives_the_way_from_sqlite_to_postgresql(filled, postgres, tmp_path):
    site = Installation(tmp_path, postgres.create())
    site.run("lexmed", "setup")
    site.run("lexmed", "backup", "empty")
    assert "nothing was changed" in refusal(site, altered(tmp_path, without_its_users))
    site.run("lexmed", "backup", "still empty")
    assert contents(tmp_path / "empty") == contents(tmp_path / "still empty")

    site.run("lexmed", "restore", filled.folder / "first")
    site.run("lexmed", "backup", "second")
    assert contents(tmp_path / "second") == contents(filled.folder / "first")
    assert "are reproduced" in site.run("lexmed", "verify").stdout
    site.run("lexmed", "rescue")  # new rows get numbers that are free
    assert "holds data already" in refusal(site, FROZEN)


def test_a_backup_is_private_and_overwrites_nothing(filled):
    path = filled.folder / "first"
    before = path.read_bytes()
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert "exists already" in filled.run("lexmed", "backup", path, check=False).stderr
    assert path.read_bytes() == before


def test_a_backup_does_not_replace_a_device_or_a_pipe(filled):
    os.mkfifo(pipe := filled.folder / "pipe")
    assert "exists already" in filled.run("lexmed", "backup", pipe, check=False).stderr
    assert pipe.is_fifo()


def test_a_backup_goes_through_a_pipe_as_with_compose(filled, tmp_path):
    lexmed, copy = f"{sys.executable} -m lexmed", Installation(tmp_path)
    filled.run("sh", "-c", f"{lexmed} backup - | LEXMED_HOME={tmp_path / 'home'} {lexmed} restore -")
    copy.run("lexmed", "backup", "second")
    assert contents(tmp_path / "second") == contents(filled.folder / "first")


def test_a_restore_overwrites_no_data(filled):
    assert "holds data already" in refusal(filled, FROZEN)
    filled.run("lexmed", "backup", "afterwards")
    assert contents(filled.folder / "afterwards") == contents(filled.folder / "first")


def test_a_damaged_or_foreign_file_is_refused_with_nothing_changed(tmp_path):
    site, whole = Installation(tmp_path), FROZEN.read_bytes()
    middle = len(whole) // 2
    for content in whole[:middle], whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :]:
        (tmp_path / "damaged").write_bytes(content)
        assert "damaged" in refusal(site, "damaged")
    for change, cause in [
        (lambda members, manifest: members.update({"records.decision.jsonl": b""}), "damaged"),
        (lambda members, manifest: manifest["tables"].pop(), "damaged"),
        (lambda members, manifest: manifest["migrations"].append(["records", "9999_later"]), "newer release"),
        (without_its_users, "nothing was changed"),
    ]:
        assert cause in refusal(site, altered(tmp_path, change))
    with closing(sqlite3.connect(tmp_path / "home/lexmed.sqlite3")) as database:
        assert database.execute("SELECT name FROM sqlite_master").fetchall() == []
    assert "no installation here" in site.run("lexmed", "backup", "nothing", check=False).stderr


def test_verify_notices_advice_that_is_not_reproduced(filled, tmp_path):
    site = Installation(tmp_path)
    shutil.copytree(filled.folder / "home", tmp_path / "home")
    with closing(sqlite3.connect(tmp_path / "home/lexmed.sqlite3")) as database, database:
        database.execute("UPDATE records_examination SET version_id = 1 WHERE key = 'a'")
    done = site.run("lexmed", "verify", check=False)
    assert (done.returncode, done.stdout.count("differs")) == (1, 1)
