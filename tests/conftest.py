import gc
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from django.db import connection
from hypothesis import settings

from tests.support.commands import ROOT, run_lexmed

gc.set_threshold(50_000)  # as the command does
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

pytest_plugins = ["tests.support.site", "tests.support.shared_work", "tests.support.browser", "tests.support.tabs"]


OUTSIDE_DATA = "outside data"
USUAL_SECONDS = {"server": 5, "browser": 4, "slow": 3, "database": 0.2}


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test that skips, unless for missing outside data")
    parser.addoption("--write-docs", action="store_true", help="write the generated tables and pictures into docs/")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, since a worker often waits for a browser or a server."""
    return (os.cpu_count() or 1) + 1


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    if connection.vendor != "postgresql":
        items[:] = [item for item in items if not item.get_closest_marker("postgresql_only")]
    for item in items:
        if {"chromium", "tab"} & set(item.fixturenames):
            item.add_marker(pytest.mark.browser)
        if {"db", "transactional_db", "live_server"} & set(item.fixturenames) or item.get_closest_marker("django_db"):
            item.add_marker(pytest.mark.database)
    yield
    _put_slow_files_first(items)


def _put_slow_files_first(items):
    """Workers take whole files in this order, so they finish together on the quick ones."""
    seconds = Counter()
    for item in items:
        seconds[item.path] += max((USUAL_SECONDS.get(mark.name, 0) for mark in item.iter_markers()), default=0)
    items.sort(key=lambda item: (-seconds[item.path], item.path))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return _refuse_skip((yield), item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _refuse_skip((yield), collector.config)


def _refuse_skip(report, config):
    if report.skipped and config.getoption("--no-skips") and OUTSIDE_DATA not in str(report.longrepr):
        report.outcome, report.longrepr = "failed", f"Skipped although nothing may be: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def shared():
    """The folder of cohorts and networks that belong to others and so stay outside the project."""
    folder = Path(os.environ.get("LEXMED_SHARED", ROOT.parent / "shared"))
    if not (folder / "data").is_dir():
        pytest.skip(f"{OUTSIDE_DATA}: no cohorts or networks beside the checkout")
    return folder


@pytest.fixture
def lexmed(tmp_path):
    """Run the command in a process of its own, with an empty data directory.

    The process is forked. With `afresh`, a new interpreter is started instead, and takes `subprocess.run`'s options.
    """

    def run(*arguments, env=None, afresh=False, **options):
        inherited = {key: value for key, value in os.environ.items() if key != "DATABASE_URL"}
        own = {"PYTHONPATH": str(ROOT), "LEXMED_HOME": str(tmp_path / "home")}
        environment = {**inherited, **own, "DJANGO_SETTINGS_MODULE": "lexmed.settings", **(env or {})}
        if not afresh:
            assert not options, "only a new interpreter takes options"
            return run_lexmed(arguments, environment, tmp_path)
        command = [sys.executable, "-m", "lexmed", *map(str, arguments)]
        return subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, encoding="utf-8", **options)

    return run
