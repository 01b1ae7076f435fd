"""Every knob of every live figure, turned in JupyterLab, in the packed notebooks."""

import json
import os
import secrets
import subprocess
import sys
from contextlib import suppress

import nbformat
import psutil
import pytest
from nbformat.v4 import new_code_cell, new_notebook
from playwright.sync_api import expect

from fairmark.notebook.compiled import answered
from tests.classroom import wait_until

pytestmark = pytest.mark.thorough
PATIENCE = 180_000  # milliseconds


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """A JupyterLab that draws every cell, in view or not. Yields its folder and an address for each file."""
    top, token = tmp_path_factory.mktemp("lab"), secrets.token_hex()
    (folder := top / "work").mkdir()
    settings = top / "SETTINGS/@jupyterlab/notebook-extension/tracker.jupyterlab-settings"
    settings.parent.mkdir(parents=True)
    settings.write_text('{"windowingMode": "none"}')
    places = {f"JUPYTER_{name}_DIR": str(top / name) for name in ("RUNTIME", "CONFIG", "DATA")}
    places |= {f"JUPYTERLAB_{name}_DIR": str(top / name) for name in ("SETTINGS", "WORKSPACES")}
    start = "import sys; sys.modules['rfc3987_syntax'] = None; from jupyterlab.labapp import main; main()"
    flags = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--port=0",
        f"--IdentityProvider.token={token}",
    ]
    flags += ["--expose-app-in-browser", "--LabApp.news_url=", "--LabApp.extension_manager=readonly"]
    flags += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    server = subprocess.Popen(
        [sys.executable, "-c", start, *flags],
        cwd=folder,
        env={**os.environ, **places, "OPENBLAS_NUM_THREADS": "1"},
        stderr=subprocess.DEVNULL,
    )
    try:
        wait_until(lambda: list((top / "RUNTIME").glob("jpserver-*-open.html")))
        url = json.loads(next((top / "RUNTIME").glob("jpserver-*.json")).read_text())["url"]
        yield folder, lambda name: f"{url}doc/tree/{name}?token={token}"
    finally:
        # Asked to stop, it can wait for ever on a kernel that is drawing.
        for process in [*psutil.Process(server.pid).children(recursive=True), server]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        server.wait()


def run_all(page, address):
    page.set_default_timeout(PATIENCE)
    page.goto(address)
    page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status == 'idle'"
    )
    page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")


def changes(figure, action):
    image = figure.locator("img.widget-image")
    before = image.get_attribute("src")  # a new address is made only for a different picture
    action()
    expect(image).not_to_have_attribute("src", before, timeout=PATIENCE)


def turn_every_knob(figure):
    """Returns how many there were."""
    for handle in (handles := figure.locator(".noUi-handle:visible").all()):
        changes(figure, lambda handle=handle: handle.press("ArrowRight"))
    for play in (players := figure.locator(".widget-play:visible").all()):
        changes(figure, play.locator("button").first.click)
        play.locator("button").nth(1).click()  # stop
    return len(handles) + len(players)


def test_each_knob_redraws_its_figure(rooms, lab, browser):
    folder, address = lab
    # Opening a page and starting a kernel is most of the cost, so both assignments share them.
    cells = []
    for room in (rooms["ps1"], rooms["ps2"]):
        solved = answered(nbformat.read(room.root / "packed.ipynb", 4), room.solutions())
        cells += [new_code_cell(c.source, metadata=c.metadata) for c in solved.cells if c.cell_type == "code"]
        cells[-1].source = "import sys; del sys.modules['selfcheck']"  # in place of the summary
    kept = [cell for cell in cells if not cell.metadata.get("nbgrader", {}).get("grade")]
    nbformat.write(new_notebook(cells=kept, metadata=solved.metadata), folder / "both.ipynb")
    knobs = [3, 4, 1, 2, 1, 2, 4, 2]
    with browser.new_page(viewport={"width": 1200, "height": 900}) as page:
        run_all(page, address("both.ipynb"))
        expect(page.locator(".jp-Cell").first.locator(".jp-InputPlaceholder")).to_be_visible()
        figures = page.locator(".jp-OutputArea-output > .widget-vbox")
        expect(figures).to_have_count(len(knobs), timeout=PATIENCE)
        turned = []
        for figure in figures.all():
            turned.append(turn_every_knob(figure))
            for other in figure.locator(".widget-toggle-button:not(.mod-active)").all():
                changes(figure, other.click)
                turned[-1] += turn_every_knob(figure)
            assert "failed" not in figure.inner_text()
        assert turned == knobs
        assert page.locator("[data-mime-type='application/vnd.jupyter.stderr']").count() == 0
        stills = page.get_by_text("This is a still picture")
        expect(stills).to_have_count(len(knobs))
        expect(stills.first).to_be_hidden()

        # Reopened, with no kernel that knows the widgets.
        page.evaluate("jupyterapp.commands.execute('docmanager:save')")
        page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")
        page.goto(address("both.ipynb"))
        expect(stills.first).to_be_visible(timeout=PATIENCE)
        expect(page.locator("div[class^=still-] img").first).to_be_visible()
