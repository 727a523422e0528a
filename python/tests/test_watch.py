"""`areanet watch` with no browser: its guards, its pace, and what it does to a model."""

import json
import re
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import BUILT, SMALL, command, figures

PIXEL = {"size": [1, 1]}, b"\x10\x80\xf0\xff"
#: Clips with expectation, hold and cuts, where a look that touched any state would show.
RESTLESS = {
    "layers": [{"areas": 16, "area_size": 16, "expectation": 0.1, "hold": 0.5}],
    "train": {"variations": {"frames": 3}, "max_frames": 3000},
    "pruning": {"enabled": True, "start": 1000},
}


def config(keys):
    Path("config.json").write_text(json.dumps({"data": {"name": "sample"}, **keys}))
    return "config.json"


def is_testing(status):
    return status["phase"] == "testing"


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_it_listens_on_loopback_alone(watch):
    watched = watch()
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=[0-9a-f]{32}", watched.url)
    tables = [path.read_text().splitlines()[1:] for path in Path("/proc/net").glob("tcp*")]
    listening = [row[1] for table in tables for row in map(str.split, table) if row[3] == "0A"]
    own = [address for address in listening if address.endswith(f":{watched.port:04X}")]
    assert own == [f"0100007F:{watched.port:04X}"]
    assert watch().query != watched.query
    assert "--port" in command("watch", f"--port={watched.port}", status=2)


def test_it_obeys_only_its_own_page_with_the_token(watch):
    watched = watch()
    own, order = f"127.0.0.1:{watched.port}", b'{"pause": true}'

    def status(query=watched.query, **headers):
        return watched.request("POST", f"/watch?{query}", order, headers)[0]

    for host in f"example.test:{watched.port}", f"127.0.0.1.example.test:{watched.port}", "":
        assert status(Host=host) == 403
        assert watched.request("GET", "/", headers={"Host": host})[0] == 403
    for origin in "http://example.test", "null", f"http://{own}0", f"https://{own}":
        assert status(Origin=origin) == 403
    for query in "", "token=", watched.query[:-1], watched.query + "0", "token=" + 32 * "0":
        assert status(query) == 401
    assert watched.request("GET", f"/watch?{watched.query}")[0] == 404
    assert not watched.look()["status"]["is_paused"]
    assert status(Origin=f"http://{own}") == status(Host=f"localhost:{watched.port}") == 200
    assert watched.look()["status"]["is_paused"]


def test_it_takes_no_path_and_no_large_or_broken_upload(watch):
    Path("secret.js").write_text("secret")
    watched = watch()
    for path in "/secret.js", "/../secret.js", f"/{Path.cwd()}/secret.js", "/%2e%2e/page/main.js":
        assert watched.request("GET", path)[0] == 404
    assert watched.post({"save": "model.safetensors"})[0] == 400

    large = bytes(4 * 1024 * 512)
    assert watched.post({"look": {"size": [1024, 512]}}, "teach", large)[0] == 413
    assert watched.request("POST", f"/teach?{watched.query}", iter([large, b"0"]))[0] == 413
    assert watched.post({"look": {"size": [1024, 511]}}, "teach", large[4096:])[0] == 200
    for look in {"size": [2, 2]}, {"size": [0, 0]}, {"area": 49}, {"neuron": 64}, {"layer": 2}:
        assert watched.post({"look": look})[0] == 400
    for dials in {"threshold": 7}, {"pruning": 1}, {"expectation": -1}:
        assert watched.post({"tune": dials})[0] == 400
    for name in "", " ", "NaN", "a\nb", 61 * "x":
        assert watched.post({"look": {**PIXEL[0], "teach": name}}, "teach", PIXEL[1])[0] == 400
    assert b"nothing has been taught" in watched.post("save", "teach")[1]
    assert watched.ask("save")[8:9] == b"{"
    assert [path.name for path in Path().iterdir()] == ["secret.js"]


def test_looking_pausing_and_stepping_leave_the_digest(watch):
    expected = figures("run", config(RESTLESS))["model_digest"]
    watched = watch("config.json", "--pace=100")
    watched.ask({"pause": True})
    start = watched.look()["status"]["frames"]
    for steps in range(20):
        assert (
            watched.look(sweeps=steps % 4, neuron=steps % 16)["status"]["frames"] == start + steps
        )
        watched.ask({"look": PIXEL[0]}, pixels=PIXEL[1])
        watched.ask("step")
    watched.ask({"pace": 3000})
    watched.ask({"pause": False})
    watched.until(lambda status: status["frames"] > 1500)
    watched.ask({"pace": None})
    watched.until(is_testing)
    assert watched.digest() == expected

    watched.ask({"tune": {"threshold": 0.9}})
    watched.ask("restart")
    assert watched.digest() == expected


def test_a_page_that_hangs_stalls_nothing(watch):
    watched = watch(config(SMALL), "--pace=1")
    head = f"POST /watch?{watched.query} HTTP/1.1\r\nHost: 127.0.0.1:{watched.port}\r\n"
    address = "127.0.0.1", watched.port
    with socket.create_connection(address) as mute, socket.create_connection(address) as deaf:
        mute.sendall(f"{head}Content-Length: 100000\r\n\r\n{{".encode())
        # Far more replies than a socket holds.
        deaf.sendall(100 * f'{head}Content-Length: 6\r\n\r\n"save"'.encode())
        watched.ask({"pace": None})
        assert watched.digest() == figures("run", "config.json")["model_digest"]
        watched.until(is_testing)


def test_sweeps_and_sliders_act_on_a_saved_model_and_not_on_its_file(watch):
    accuracy = figures("run", config(SMALL), "--out=run")["accuracy"]
    stored = Path("run/model.safetensors").read_bytes()
    watched = watch("run/model.safetensors")
    watched.ask({"pause": True})
    before = watched.look()
    assert before["status"]["accuracy"] == pytest.approx(accuracy)
    assert set(watched.look(sweeps=0)["layer"]["winners"]) == {None}
    assert watched.look(sweeps=before["sweeps"])["answer"] == before["answer"]
    neuron = before["layer"]["neuron"]
    assert neuron["score"] == neuron["up"] > 0
    assert neuron["wins"]["count"] > 0

    watched.ask({"tune": {"expectation": 0.5}})
    neuron = watched.look()["layer"]["neuron"]
    assert neuron["score"] > neuron["up"]
    watched.ask({"tune": {"expectation": 0, "threshold": 0.95}})
    assert watched.look()["layer"]["area"]["levels"] != before["layer"]["area"]["levels"]
    watched.ask({"tune": {"threshold": 0.3, "pruning": 0.9}})
    pruned = watched.look()
    assert pruned["layer"]["neuron"]["sources"]["live"] == 5
    assert pruned["status"]["accuracy"] < accuracy
    Path("pruned.safetensors").write_bytes(watched.ask("save"))
    saved = figures("eval", "pruned.safetensors", "sample")["accuracy"]
    assert saved == pytest.approx(pruned["status"]["accuracy"])
    watched.ask({"tune": {"pruning": 0}})
    assert watched.look()["status"] == before["status"]
    assert Path("run/model.safetensors").read_bytes() == stored


def test_it_follows_a_run_under_way(watch):
    endless = {**SMALL, "train": {"passes": 100_000}, "record": {"checkpoint_seconds": 0.1}}
    run = subprocess.Popen([BUILT / "areanet", "run", config(endless), "--out=run", "--threads=1"])
    try:
        while not Path("run/run.json").exists():
            assert run.poll() is None
        watched = watch("run")
        first = watched.until(lambda status: status["phase"] == "following")["status"]["frames"]
        later = watched.until(lambda status: status["frames"] > first)
        assert later["status"]["accuracy"] > 0.5
        assert run.poll() is None
    finally:
        run.kill()
        run.wait()


def test_it_shows_a_table_and_refuses_what_has_no_areas_or_classes(watch):
    rows = np.random.default_rng(0).random((200, 3))
    Path("t.csv").write_text("a,b,c,y\n" + "".join(f"{a},{b},{c},{a > b}\n" for a, b, c in rows))
    view = watch("--train=t.csv", "--pace=full").until(is_testing)
    assert view["status"]["accuracy"] > 0.8
    assert not view["takes_pictures"]
    assert "numbers" in command("watch", "--train=t.csv", "--value=c", status=2)
    assert "backpropagation" in command("watch", config({"backprop": {}}), status=2)
    assert "no config file" in command("watch", "nothing", status=2)


def test_it_shows_sparse_layers(watch):
    layer = {"areas": 4, "area_size": 40, "field": {"kind": "sparse", "sources": 30}}
    watched = watch(config({"layers": [layer, layer]}))
    for index in 1, 2:
        sources = watched.look(layer=index)["layer"]["neuron"]["sources"]
        assert sources["live"] == sources["all"] == 30
