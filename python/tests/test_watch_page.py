"""The page of `areanet watch` in a real browser: `chromium`, or the program that CHROMIUM names."""

import json
import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from conftest import command
from PIL import Image, ImageDraw
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which(os.environ.get("CHROMIUM", "chromium"))
pytestmark = pytest.mark.skipif(not (CHROMIUM or os.environ.get("CI")), reason="needs chromium")
expect.set_options(timeout=30_000)

MARKUP = "<img src=x onerror=alert(1)>"
#: Each thing's corners, how far every second one lies from its middle, and its colour.
THINGS = {
    "star": (10, 0.45, "gold"),
    "box": (4, 1, "navy"),
    MARKUP: (3, 1, "crimson"),
    "never taught": (16, 0.7, "lime"),
}


def views(name, seed, count):
    """A thing that turns in an unsteady hand, over a desk."""
    (corners, dent, colour), rng = THINGS[name], np.random.default_rng(seed)
    for turn in np.linspace(0, 2 * np.pi, count, endpoint=False) + rng.random():
        picture = Image.new("RGB", (128, 96), "tan")
        pen = ImageDraw.Draw(picture)
        pen.rectangle((0, 0, 128, 34), "slategray")
        # The page does not look at the margin, where the test reads which clip is playing.
        pen.rectangle((0, 0, 12, 96), (20 * seed,) * 3)
        angles = turn + 2 * np.pi * np.arange(corners) / corners
        reach = rng.uniform(35, 40) * np.resize([1, dent], corners)
        points = rng.uniform([62, 46], [66, 50]) + (reach * [np.cos(angles), np.sin(angles)]).T
        pen.polygon(points.ravel().tolist(), colour)
        noisy = np.asarray(picture) + rng.normal(0, 4, (96, 128, 3))
        yield Image.fromarray(noisy.clip(0, 255).astype(np.uint8))


def film(path, pictures):
    frames = []
    for picture in pictures:
        luma, *colours = picture.convert("YCbCr").split()
        planes = [luma.point(lambda it: 16 + it * 219 / 255), *(it.reduce(2) for it in colours)]
        frames.append(b"FRAME\n" + b"".join(plane.tobytes() for plane in planes))
    Path("next.y4m").write_bytes(b"YUV4MPEG2 W128 H96 F30:1 Ip A1:1 C420jpeg\n" + b"".join(frames))
    shutil.move("next.y4m", path)


@pytest.fixture(scope="module")
def camera(tmp_path_factory):
    return tmp_path_factory.mktemp("camera") / "camera.y4m"


@pytest.fixture(scope="module")
def browser(camera):
    flags = ["--use-fake-device-for-media-stream", f"--use-file-for-fake-video-capture={camera}"]
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM or "chromium", args=flags)


@pytest.fixture
def page(browser, camera):
    film(camera, views("star", 0, 2))
    page, problems = browser.new_page(viewport={"width": 1280, "height": 900}), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("dialog", lambda dialog: problems.append(dialog.message))
    page.on("console", lambda it: "Security Policy" in it.text and problems.append(it.text))
    page.on("request", lambda it: "//127.0.0.1:" in it.url or problems.append(it.url))
    yield page
    page.close()
    assert not problems


def press(page, name):
    page.get_by_role("button", name=name, exact=True).press("Enter")


def hold_up(page, camera, name, seed):
    """Chromium reads the file anew each time that the camera starts."""
    film(camera, views(name, seed, 47))
    is_playing = """async level => {
        const video = document.getElementById("camera");
        for (let tries = 0; tries < 50 && !video.videoWidth; tries++)
            await new Promise(wake => setTimeout(wake, 20));
        const pen = new OffscreenCanvas(1, 1).getContext("2d");
        pen.drawImage(video, 0, 0);
        const [red, , , alpha] = pen.getImageData(0, 0, 1, 1).data;
        return alpha > 0 && Math.abs(red - level) < 8;
    }"""
    for _ in range(20):
        press(page, "Draw")
        press(page, "Camera")
        if page.evaluate(is_playing, 20 * seed):
            return
    pytest.fail("the camera does not play the clip")


def test_it_learns_three_things_from_the_camera_and_predict_agrees(page, camera, watch):
    page.context.grant_permissions(["camera"])
    page.goto(watch("--pace=1").url)
    press(page, "Teach it")
    expect(page.locator("#verdict-note")).to_contain_text("It knows nothing yet")
    expect(page.locator("#save")).to_be_disabled()
    for seed, name in enumerate(list(THINGS)[:3], 1):
        hold_up(page, camera, name, seed)
        page.get_by_label("What is this?").fill(name)
        page.locator("#hold").focus()
        page.keyboard.down("Space")
        expect(page.locator("#hold")).to_have_text(re.compile(r"Learning… ([6-9]\d|\d{3})"))
        page.keyboard.up("Space")
        expect(page.locator("#hold")).to_have_text("Hold to teach")
    expect(page.locator("#known bdi")).to_have_text(list(THINGS)[:3])
    assert page.locator("main img").count() == 0

    # Clips that it has not seen. What the page sent is kept, to be given to `predict`.
    answers = {}
    Path("frames").mkdir()
    for seed, name in enumerate(THINGS, 5):
        hold_up(page, camera, name, seed)
        for number in range(5):
            with page.expect_request(lambda it: b'"size"' in it.post_data_buffer) as sent:
                pass
            pixels = sent.value.post_data_buffer.split(b"\n", 1)[1]
            Image.frombytes("RGBA", (128, 128), pixels).save(f"frames/{seed}-{number}.png")
            answer = answers[f"{seed}-{number}.png"] = sent.value.response().json()["answer"]
            assert answer["unknown"] == (name == "never taught")
            assert answer["unknown"] or answer["label"] == name
        expect(page.locator("#verdict")).to_have_text("unknown" if answer["unknown"] else name)

    with page.expect_download() as download:
        press(page, "Save the model")
    download.value.save_as("taught.safetensors")
    lines = command("predict", "taught.safetensors", "frames", "--json").splitlines()
    assert len(lines) == len(answers) == 20
    for line in map(json.loads, lines):
        answer = answers[Path(line["item"]).name]
        assert all(line[key] == answer[key] for key in ["label", "unknown", "surprise"])

    # The saved model opens where it is taught, and knows a picture that is dropped.
    page.goto(watch("taught.safetensors").url)
    expect(page.locator("#known bdi")).to_have_count(3)
    drop = """bytes => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([new Uint8Array(bytes)], "box.png"));
        document.dispatchEvent(new DragEvent("drop", {dataTransfer}));
    }"""
    page.evaluate(drop, list(Path("frames/6-0.png").read_bytes()))
    expect(page.locator("#verdict")).to_have_text("box")
    page.locator("#files").set_input_files("taught.safetensors")
    expect(page.get_by_role("alert")).to_contain_text("cannot read taught.safetensors")


def test_it_is_worked_by_keyboard_in_a_narrow_dark_window(page, watch):
    page.set_viewport_size({"width": 340, "height": 700})
    page.emulate_media(color_scheme="dark")
    watched = watch("--pace=300")
    page.goto(watched.url)
    watched.until(lambda status: status["frames"] > 150)
    press(page, "Pause")
    expect(page.locator("#pause")).to_have_text("Play")
    frames = watched.look()["status"]["frames"]
    press(page, "Next frame")
    expect(page.locator("#status")).to_contain_text(f"frame {frames + 2:,} of")
    for caption in "Before the first of 3 sweeps", "After sweep 1 of 3":
        press(page, "Next sweep")
        expect(page.locator("#frame-caption")).to_contain_text(caption)
    assert page.locator('[data-layer="1"] [data-area]:not([fill-opacity="0.15"])').count() > 5

    page.locator("#layer").press("ArrowDown")
    expect(page.locator("#neuron-title")).to_contain_text("of area 31, which wins")
    page.locator("#area").press("ArrowRight")
    expect(page.locator("#neuron-title")).to_have_text(re.compile("of area 31$"))
    page.locator("#pruning").press("End")
    expect(page.locator("#sources-caption")).to_have_text("In: 2 weights, and 47 cut")
    page.locator("#expectation").press("ArrowRight")
    expect(page.locator("#expectation-value")).to_have_text("0.01")

    reached = set()
    for _ in range(25):
        page.keyboard.press("Tab")
        reached.add(page.evaluate("document.activeElement.id"))
    assert {"to-teach", "save", "pause", "pace", "layer", "area", "sort", "threshold"} <= reached
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
    expect(page.locator("body")).to_have_css("background-color", "rgb(13, 17, 23)")

    press(page, "Teach it")
    for key in ["Space", *4 * ["ArrowRight"], *4 * ["ArrowDown"], "Space"]:
        page.locator("#pad").press(key)
    page.get_by_label("What is this?").fill("corner")
    page.keyboard.press("Enter")
    expect(page.locator("#known")).to_have_text("corner 48 views")
    expect(page.locator("#verdict")).to_have_text("corner")
    assert page.evaluate("document.documentElement.scrollWidth") <= 340


def test_it_says_what_went_wrong(page, watch):
    watched = watch("--pace=1")
    page.goto(watched.url.split("?")[0])
    expect(page.get_by_role("alert")).to_contain_text("Open the whole address")
    page.context.grant_permissions([])
    page.goto(f"{watched.url}#teach")
    press(page, "Camera")
    expect(page.locator("#source-hint")).to_contain_text("The camera was refused")
    press(page, "Hold to teach")
    expect(page.locator("#lesson-hint")).to_have_text("Type a name first.")
    watched.end()
    expect(page.get_by_role("alert")).to_contain_text("The connection to areanet is lost")
