"""Threads, signals and forks."""

import json
import multiprocessing
import os
import pty
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from conftest import BUILT, SMALL, command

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
    assert run.returncode == -signal.SIGINT
    assert "--resume" in message and "Traceback" not in message


def on_a_terminal(*words):
    """Starts the command on a terminal of its own, and gives its id and the terminal's far end."""
    process, terminal = pty.fork()
    if process == 0:
        signal.signal(signal.SIGHUP, signal.SIG_DFL)
        os.execv(BUILT / "areanet", ["areanet", *words])
    return process, terminal


def shown_until(terminal, text):
    shown = b""
    while text not in shown:
        shown += os.read(terminal, 4096)
    return shown


def test_closing_the_terminal_saves_a_stream_and_a_run():
    AreaNetClassifier().fit([[0.0], [1.0]] * 10, ["a", "b"] * 10).save("model")
    process, terminal = on_a_terminal("stream", "model", "--learn")
    os.write(terminal, json.dumps({"frame": [0.5], "label": "c"}).encode() + b"\n")
    shown_until(terminal, b"confidence")
    os.close(terminal)
    os.waitpid(process, 0)
    assert list(AreaNetClassifier.load("model").classes_) == ["a", "b", "c"]

    endless = ["--set", "train.passes=1000000", "--set", "record.checkpoint_seconds=1000"]
    process, terminal = on_a_terminal("run", "--out", "run", *endless)
    shown_until(terminal, b"training")
    os.close(terminal)
    os.waitpid(process, 0)
    assert Path("run/checkpoint.safetensors").exists()


def test_predict_spells_out_an_escape_on_a_terminal_but_not_in_a_pipe():
    AreaNetClassifier().fit([[0.0], [1.0]] * 10, ["a\x1b]0;x", "last"] * 10).save("model")
    np.save("rows.npy", [[0.0], [1.0]])
    process, terminal = on_a_terminal("predict", "model", "rows.npy")
    assert rb"a\u001b]0;x" in shown_until(terminal, b"last")
    os.waitpid(process, 0)
    os.close(terminal)
    assert "a\x1b]0;x" in command("predict", "model", "rows.npy")


def test_a_child_that_is_forked_while_other_threads_predict_can_predict(sample, fitted):
    X, done = sample[0], threading.Event()
    expected = list(fitted.predict(X[:20]))

    def keep_predicting():
        while not done.is_set():
            fitted.predict(X)

    context = multiprocessing.get_context("fork")
    results = context.Queue()
    with ThreadPoolExecutor(2) as pool:
        busy = [pool.submit(keep_predicting) for _ in range(2)]
        try:
            for _ in range(10):
                child = context.Process(
                    target=lambda: results.put(list(fitted.predict(X[:20]))), daemon=True
                )
                child.start()
                assert results.get(timeout=60) == expected
                child.join()
        finally:
            done.set()
    assert [thread.result() for thread in busy] == [None, None]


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
