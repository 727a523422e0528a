"""Threads, signals and forks."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from conftest import SMALL

from areanet import AreaNetClassifier


def test_another_thread_can_interrupt_a_fit_and_the_old_model_stays(sample, fitted):
    """The timer needs the GIL, and the fit would take hours."""
    before = fitted.digest_
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt) as caught:
        fitted.set_params(passes=1_000_000).fit(*sample)
    signal.signal(signal.SIGINT, handler)
    assert caught.traceback[-1].name == "fit"
    assert fitted.digest_ == before


def test_ctrl_c_stops_the_command_of_the_package_with_a_checkpoint():
    words = ["run", "--out", "run", "--set", "train.passes=1000000"]
    words += ["--set", "record.checkpoint_seconds=0"]
    with subprocess.Popen([sys.executable, "-m", "areanet", *words], stderr=subprocess.PIPE) as run:
        while run.poll() is None and not Path("run/checkpoint.safetensors").exists():
            time.sleep(0.01)
        run.send_signal(signal.SIGINT)
        message = run.communicate()[1].decode()
    assert run.returncode == 1
    assert "--resume" in message and "Traceback" not in message


def test_threads_may_share_a_model(sample, fitted):
    batches = np.array_split(sample[0], 8)
    with ThreadPoolExecutor(4) as pool:
        answers = np.concatenate(list(pool.map(fitted.predict, batches)))
    assert (answers == fitted.predict(sample[0])).all()


def test_a_forked_child_trains_after_its_parent_has(sample):
    # Floats, a table and a choice of network each use the data's threads as well as the engine's.
    X, y = sample[0] / 2, sample[1]
    table = np.random.default_rng(0).normal(size=(len(y), 300))
    model = AreaNetClassifier(SMALL, n_jobs=2).fit(X, y)

    def work():
        chosen = [AreaNetClassifier(n_jobs=2).fit(data, y).digest_ for data in (X, table)]
        return chosen, list(model.predict(X))

    expected = work()
    context = multiprocessing.get_context("fork")
    results = context.Queue()
    child = context.Process(target=lambda: results.put(work()), daemon=True)
    child.start()
    assert results.get(timeout=300) == expected
    child.join()
