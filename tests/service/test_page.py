"""The page, in a real Chromium. TF2MLIR_TEST_SCREENSHOTS names a folder for pictures of it."""

import functools
import os
import re
import shutil
import subprocess
import sys
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from support.browser import CHROMIUM, OFFLINE
from support.server import PATIENCE, Server
from support.service_models import EXAMPLE, freeze_next_child, graph, slow_upload, wait_for_end, weighty_graph
from tf2mlir.converter import convert

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is absent")
expect.set_options(timeout=PATIENCE * 1000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)


@pytest.fixture
def page(browser):
    """It fails the test on a script error, a blocked load or a request to another host."""
    permissions = ["clipboard-read", "clipboard-write"]
    with browser.new_context(viewport={"width": 1360, "height": 900}, permissions=permissions) as context:
        context.set_default_timeout(PATIENCE * 1000)
        page, faults, local = context.new_page(), [], ("http://127.0.0.1:", "blob:", "data:")
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: request.url.startswith(local) or faults.append(request.url))
        yield page
    assert not faults


def picture(page, name):
    if folder := os.environ.get("TF2MLIR_TEST_SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}.png"), full_page=True)


def choose(page, path):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose folder" if path.is_dir() else "Choose files").press("Enter")
    chooser.value.set_files(path)


def settled(page, words):
    expect(status := page.locator("#status")).to_contain_text(re.compile(f"{words}|Failed"))
    assert words in status.text_content()


def shown_ir(page):
    return "\n".join(page.locator(".listing > div").all_text_contents()) + "\n"


def downloaded(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    return download.value.suggested_filename, download.value.path().read_bytes()


def test_a_folder_from_upload_to_download(page, server, tmp_path):
    model = shutil.copytree(EXAMPLE, tmp_path / "it's mine")
    page.goto(server.url)
    expect(page.get_by_role("radio")).to_have_count(6)
    picture(page, "start")
    choose(page, model)
    settled(page, "Ready")
    expect(page.frame_locator("iframe").locator("body")).to_contain_text("Softmax")
    picture(page, "report")

    page.get_by_role("combobox", name="Signature", exact=True).select_option("serving_default")
    page.get_by_role("textbox", name="features").fill("2, 4")
    page.get_by_label("Pass to add").select_option("tf-saved-model-freeze-global-tensors")
    page.get_by_role("button", name="Add", exact=True).click()
    page.get_by_role("button", name="Convert").click()
    settled(page, "Converted")
    options = {"signature": ["serving_default"], "inputs": "features[2,4]", "passes": page.input_value("#passes")}
    assert shown_ir(page) == convert(model, **options).text()
    assert "tensor<2x4xf32>" in page.locator(".listing .type").all_text_contents()
    assert '"tf.Softmax"' in page.locator(".listing .op").all_text_contents()
    picture(page, "ir")

    page.get_by_text("More options").click()
    page.locator("[name=locations]").check()
    expected = convert(model, **options, locations=True).to_bytes()
    assert downloaded(page) == ("it's mine.mlir", expected)
    page.get_by_role("tab", name="Commands").click()
    picture(page, "commands")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for command in "Command line", "curl":
        page.get_by_role("button", name=f"Copy {command}").click()
        copied = page.evaluate("navigator.clipboard.readText()")
        subprocess.run(
            ["sh", "-c", copied], cwd=tmp_path, env={**os.environ, "PATH": path, "no_proxy": "*"}, check=True
        )
        output = tmp_path / "it's mine.mlir"
        assert output.read_bytes() == expected
        output.unlink()


def test_by_keyboard_alone_with_a_key(page, tmp_path):
    def tab_to(id):
        for _ in range(30):
            page.keyboard.press("Tab")
            if page.evaluate("document.activeElement.id || document.activeElement.name") == id:
                return
        pytest.fail(f"the keyboard does not reach {id}")

    (model := tmp_path / "graph.pb").write_bytes(weighty_graph(1000))
    with Server(tmp_path, api_keys="team:secret") as server:
        page.goto(server.url)
        expect(page.get_by_label("API key", exact=True)).to_be_focused()
        page.keyboard.type("wrong\n")
        expect(page.get_by_role("dialog")).to_contain_text("not known")
        picture(page, "key")
        page.keyboard.press("Control+A")
        page.keyboard.type("secret\n")
        expect(page.get_by_role("dialog")).to_be_hidden()
        choose(page, model)
        settled(page, "Ready")
        tab_to("to")
        page.keyboard.press("ArrowDown")
        tab_to("convert")
        page.keyboard.press("Enter")
        settled(page, "Converted")
        assert shown_ir(page) == convert(model, to="tf-executor", elide=16).text()
        tab_to("ir-tab")
        page.keyboard.press("ArrowRight")
        page.keyboard.press("ArrowRight")
        expect(page.get_by_role("tabpanel")).to_contain_text("Bearer $TF2MLIR_API_KEY")
        assert downloaded(page) == ("graph.mlir", convert(model, to="tf-executor").to_bytes())


def test_a_dropped_folder_and_a_binary_target(page, server):
    page.goto(server.url)
    session = page.context.new_cdp_session(page)
    for step in "dragEnter", "dragOver", "drop":
        dragged = {"items": [], "files": [str(EXAMPLE)], "dragOperationsMask": 1}
        session.send("Input.dispatchDragEvent", {"type": step, "x": 200, "y": 160, "data": dragged})
    settled(page, "Ready")
    page.get_by_label("graphdef").check()
    page.get_by_role("button", name="Convert").click()
    settled(page, "Converted")
    page.emulate_media(color_scheme="dark")
    picture(page, "dark")
    assert downloaded(page) == ("classifier.pb", convert(EXAMPLE, to="graphdef").to_bytes())
    page.emulate_media(color_scheme="light")
    page.set_viewport_size({"width": 390, "height": 800})
    picture(page, "narrow")
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_diagnostics_and_names_stay_text(page, server, tmp_path):
    (model := tmp_path / "<b>graph.pb").write_bytes(graph(prefix="<b>bold</b>"))
    page.goto(server.url)
    choose(page, model)
    settled(page, "Ready")
    page.get_by_role("button", name="Convert").click()
    settled(page, "Converted")
    page.get_by_text("More options").click()
    page.locator("[name=outputs]").fill("absent")
    page.get_by_role("button", name="Convert").click()
    settled(page, "Failed")
    expect(page.get_by_role("tabpanel")).to_contain_text("<b>bold</b>0")
    assert page.locator("b").count() == 0
    picture(page, "diagnostics")


def test_progress_and_cancelling(page, server, tmp_path):
    (model := tmp_path / "watched.pb").write_bytes(slow_upload()[0][1][1])
    page.goto(server.url)
    choose(page, model)
    child = freeze_next_child(server)
    settled(page, "Inspecting: importing")
    assert 0 < page.get_by_role("progressbar").evaluate("bar => bar.value") < 1
    picture(page, "progress")
    page.get_by_role("button", name="Cancel").click()
    settled(page, "Cancelled")
    wait_for_end(child)


def test_the_reference_page_converts_a_file(page, server, tmp_path):
    (model := tmp_path / "tried.pb").write_bytes(weighty_graph(3))
    page.goto(f"{server.url}/docs")
    page.get_by_text("Convert a model").click()
    expect(page.locator(".opblock-body")).to_contain_text("batch_size")
    page.get_by_role("button", name="Try it out").click()
    page.locator("[data-property-name=model]").get_by_role("button", name="Add").click()
    page.locator("[data-property-name=model] [type=file]").last.set_input_files(model)
    with page.expect_response("**/v1/convert") as answer:
        page.get_by_role("button", name="Execute").click()
    picture(page, "docs")
    assert answer.value.text() == convert(model).text()


def test_another_sites_form_is_refused(page, server, tmp_path):
    form = f'<form method=post enctype=multipart/form-data action="{server.url}/v1/models"><button>Go</button></form>'
    (tmp_path / "index.html").write_text(form)
    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{site.server_port}")
        with page.expect_response(f"{server.url}/v1/models") as answer:
            page.get_by_role("button").click()
        site.shutdown()
    assert answer.value.status == 403
