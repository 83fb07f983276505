"""Real servers on loopback, started with the commands of docker-compose.yml."""

import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import yaml

from tests.support.clinician import Browser
from tests.support.commands import ROOT, run_lexmed

SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
HOST = "lexmed.example"


class Missing(Exception):
    """A server program is not installed."""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)
    return found


def kill(process):
    """With its children, and with no chance to clean up."""
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


class Postgres:
    def __init__(self):
        found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
        if found is None:
            raise Missing("PostgreSQL is not installed")
        self.programs = Path(found).resolve().parent
        self.folder, self.port = tempfile.mkdtemp(prefix="lexmed-postgres-"), free_port()
        # It refuses to run as root.
        self.options = {"cwd": "/", "user": "postgres" if os.geteuid() == 0 else None, "stdout": subprocess.DEVNULL}
        if self.options["user"]:
            shutil.chown(self.folder, "postgres")
        initdb = [self.programs / "initdb", "--auth=trust", "-U", "lexmed", "-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run([*initdb, self.folder], check=True, **self.options)
        self.start()

    def start(self):
        program, *arguments = SERVICES["postgres"]["command"]
        where = ["-D", self.folder, "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        # The tests crash the server and never the machine, so nothing has to wait for the disk.
        command = [self.programs / program, *arguments, *where, "-c", "fsync=off"]
        self.process = subprocess.Popen(command, stderr=subprocess.DEVNULL, **self.options)
        check, *arguments = SERVICES["postgres"]["healthcheck"]["test"][1:]
        wait_until(lambda: not subprocess.call([self.programs / check, *arguments, f"-p{self.port}"], **self.options))

    def crash(self):
        """An immediate shutdown writes no checkpoint, so the next start must recover from the log."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()

    def create(self):
        name = f"site_{secrets.token_hex(4)}"
        subprocess.run([self.programs / "createdb", "-h127.0.0.1", f"-p{self.port}", "-Ulexmed", name], check=True)
        return f"postgres://lexmed@127.0.0.1:{self.port}/{name}"

    def close(self):
        self.crash()
        shutil.rmtree(self.folder)


class Redis:
    def __init__(self):
        if not shutil.which("redis-server"):
            raise Missing("Redis is not installed")
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.start()

    def start(self):
        command = [*SERVICES["redis"]["command"], "--bind", "127.0.0.1", "--port", str(self.port)]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL, start_new_session=True)
        program, *arguments = SERVICES["redis"]["healthcheck"]["test"][1:]
        check = [program, "-p", str(self.port), *arguments]
        wait_until(lambda: b"PONG" in subprocess.run(check, capture_output=True).stdout)

    def close(self):
        kill(self.process)


class Installation:
    """One site's processes. Its environment is the compose file's, with this machine's addresses."""

    def __init__(self, folder, database="", broker="", **more):
        self.folder, self.processes = Path(folder), []
        self.folder.mkdir(exist_ok=True)
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("LEXMED_", "DJANGO_"))}
        self.environment = inherited | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": str(ROOT),
            "DJANGO_SETTINGS_MODULE": "lexmed.settings",
            "LEXMED_HOME": str(self.folder / "home"),
            "LEXMED_HOSTS": HOST,
            "LEXMED_SECRET_KEY": secrets.token_hex(32),
            "LEXMED_LISTEN": "127.0.0.1",
            "DATABASE_URL": database,
            "BROKER_URL": broker,
            **more,
        }
        self.log = self.folder / "log"

    def run(self, *words, check=True, **more):
        if words[0] == "lexmed":
            done = run_lexmed(words[1:], self.environment | more, self.folder)
        else:
            done = subprocess.run(words, env=self.environment | more, cwd=self.folder, capture_output=True, text=True)
        assert not (check and done.returncode), done.stdout + done.stderr
        return done

    def python(self, code):
        """Run code inside the site, and read what it prints as JSON."""
        return json.loads(self.run("lexmed", "shell", "--no-imports", "-c", code).stdout or "null")

    def start(self, *words, **more):
        with self.log.open("a") as log:
            process = subprocess.Popen(
                [sys.executable, "-m", *map(str, words)],
                env=self.environment | more,
                cwd=self.folder,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.processes.append(process)
        return process

    def start_worker(self):
        return self.start(*SERVICES["worker"]["command"], LEXMED_WORKER_PROCESSES="1")

    def start_web(self, command=SERVICES["web"]["command"], port=None, **more):
        port = port or free_port()
        process = self.start(*command, LEXMED_PORT=str(port), **more)
        process.port = port

        def alive():
            assert process.poll() is None, self.log.read_text()
            return Browser("localhost", port).status("/healthz") == 200

        wait_until(alive)
        return process

    def close(self):
        for process in self.processes:
            kill(process)
