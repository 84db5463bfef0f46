"""Time each contender in a process of its own, and check that they all give the same answer."""

import multiprocessing
import re
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import polars as pl

_RUNS, _PATIENCE_SECONDS = 3, 5
_SLOW_SECONDS = 20  # past which a contender has only one round
rounds = 1  # which `--rounds` sets


class Measurement(NamedTuple):
    seconds: float
    gigabytes: float  # the whole process's peak, its input included
    answer: Any

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.gigabytes:.1f} GB"


def timed(work, *arguments):
    """The best of three runs, or of as many as start within five seconds."""
    times = []
    while len(times) < _RUNS and sum(times) < _PATIENCE_SECONDS:
        start = time.perf_counter()
        answer = work(*arguments)
        times.append(time.perf_counter() - start)
    peak = re.search(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text())
    return Measurement(min(times), int(peak[1]) * 1024 / 1e9, answer)


def alone(function, *arguments):
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def in_turns(calls):
    """Each call's best round. Taking turns spreads a busy minute of the machine over them all."""
    found = {name: alone(*call) for name, call in calls.items()}
    for name in list(calls) * (rounds - 1):
        if found[name].seconds < _SLOW_SECONDS:
            found[name] = min(found[name], alone(*calls[name]), key=lambda one: one.seconds)
    return found


def _timed_on_file(contender, path):
    frame = pl.read_ipc(path).rechunk()
    return timed(contender, frame)


def race(frame, contenders, tolerance=1e-9):
    """Each contender's measurement, by name. With a tolerance, their answers must agree."""
    with TemporaryDirectory() as folder:
        frame.write_ipc(path := Path(folder, "workload.arrow"), record_batch_size=frame.height)
        found = in_turns({name: (_timed_on_file, work, path) for name, work in contenders.items()})
    if tolerance:
        require_agreement(found, tolerance)
    return found


def require_agreement(measurements, tolerance=1e-9):
    """Libraries differ on when a metric is undefined, so only values that both give count."""
    (_, ours), *others = ((name, np.array(m.answer, float)) for name, m in measurements.items())
    for name, theirs in others:
        is_defined = ~np.isnan(ours + theirs)
        assert is_defined.mean() > 0.5, f"{name} gave few answers"
        np.testing.assert_allclose(
            theirs[is_defined], ours[is_defined], tolerance, tolerance, err_msg=name
        )


def lead(measurements, ours, *peers):
    """How many times faster than the fastest of these peers that ran."""
    fastest = min(measurements[peer].seconds for peer in peers if peer in measurements)
    return f"{fastest / measurements[ours].seconds:.1f}x"


def heading(*names):
    print()
    row(*names)
    row(*["---"] * len(names))


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)
