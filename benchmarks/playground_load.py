"""The calculator's live update while ten people keep the playground busy, on `lexmed serve` on loopback.

    python -m benchmarks.playground_load [--seconds 20]

First the ten run rules that use up all the time a run may have, then they click evidence on the largest board, each
asking again as its page would. The peer is the same update with nobody in the playground.
"""

import argparse
import itertools
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from statistics import median, quantiles

from benchmarks.many_clinicians import FINDINGS
from tests.support.clinician import Browser, hidden_fields, signed_in_physicians
from tests.support.processes import HOST, Installation, wait_until

STUDENTS = 10
MOST_SLOWDOWN = 3
SLOW = "".join(f"var x{i}{{y, n}};" for i in range(15)) + "QP([x0=y]);" * 20
SLOW += "".join(f"P([x{i}=y] | [x{j}=y]) = [0.6, 0.7];" for i, j in itertools.combinations(range(15), 2))
WIDE = "".join(f"var x{i}{{a, b, c, d, e, f, g, h, i, j}};" for i in range(200))


def run(browser: Browser, text: str, stop: threading.Event) -> str:
    """The address of the run, once its wait is over."""
    form = hidden_fields(browser.send("/playground/").text)
    address = browser.send("/playground/run/", {**form, "text": text}).location
    while address and browser.send(address).status == 202 and not stop.wait(2):
        pass
    return address


def running(browser: Browser, stop: threading.Event) -> None:
    while not stop.is_set():
        run(browser, SLOW, stop)


def clicking(browser: Browser, stop: threading.Event) -> None:
    address = run(browser, WIDE, stop)
    while not stop.wait(1):
        assert browser.send(f"{address}board/?v0=1").status in (200, 429, 404)


def updates(port: int, seconds: float) -> list[float]:
    browser, times, until = Browser(HOST, port), [], time.monotonic() + seconds
    while time.monotonic() < until:
        start = time.perf_counter()
        browser.advice(FINDINGS)
        times.append(time.perf_counter() - start)
        time.sleep(0.1)
    return times


def beside(work: Callable[[Browser, threading.Event], None], port: int, keys: list[str], seconds: float) -> list[float]:
    stop = threading.Event()
    with ThreadPoolExecutor(len(keys)) as pool:
        students = [pool.submit(work, Browser(HOST, port, key), stop) for key in keys]
        try:
            time.sleep(15 if work is clicking else 1)
            times = updates(port, seconds)
        finally:
            stop.set()
    for student in students:
        student.result()
    return times


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=20)
    seconds = parser.parse_args().seconds
    with tempfile.TemporaryDirectory() as folder, closing(Installation(folder)) as site:
        port = site.start_web(["lexmed", "serve"]).port
        wait_until(lambda: Browser(HOST, port).status("/readyz") == 200)
        keys = signed_in_physicians(site, STUDENTS)
        found = {"alone": updates(port, seconds / 2)}
        found["ten runs"] = beside(running, port, keys, seconds)
        found["ten on large boards"] = beside(clicking, port, keys, seconds)
    ratios = {name: median(times) / median(found["alone"]) for name, times in found.items()}
    for name, times in found.items():
        typical, slow = 1000 * median(times), 1000 * quantiles(times, n=20)[-1]
        print(f"{name}: median {typical:.0f} ms ({ratios[name]:.1f} x alone), 95% in {slow:.0f} ms")
    return int(ratios["ten runs"] > MOST_SLOWDOWN)


if __name__ == "__main__":
    sys.exit(main())
