"""Students and staff in a real browser: on their own, behind nginx, and through JupyterHub."""

import json
import os
import re
import shutil
import socket
import subprocess
import zipfile
from contextlib import contextmanager, suppress

import nbformat
import psutil
import pytest
from playwright.sync_api import expect

from tests.classroom import REPOSITORY, Classroom, wait_until
from tests.serving.course_server import Server, days_from_now, enrol

expect.set_options(timeout=30_000)
FRONT = REPOSITORY / ".front" / "bin"
SCRIPT = "<img src=x onerror=\"document.title = 'ran'\">"


@pytest.fixture
def visit(browser):
    pages, errors = [], []

    def visit(address, width=1100):
        page = browser.new_page(viewport={"width": width, "height": 800})
        page.on("pageerror", lambda error: errors.append(error))
        pages.append(page)
        page.goto(address)
        return page

    yield visit
    for page in pages:
        page.close()
    assert not errors


@pytest.fixture
def room(tmp_path):
    room = Classroom.starter(tmp_path / "course", f"c.Fairmark.due_dates = {{'ps1': '{days_from_now(1)}'}}")
    enrol(room, "s01", "s02")
    room.run("publish", "ps1")
    return room


def work(room, **changes):
    content = json.dumps(room.filled(room.solutions(), **changes)).encode()
    return {"name": "spread.ipynb", "mimeType": "application/json", "buffer": content}


def hand_in(page, file):
    page.locator("input[type=file]").set_input_files(file)


def download(page, name):
    with page.expect_download() as coming:
        page.get_by_role("button", name=name).first.click()
    return coming.value.path()


def fits(page):
    return page.evaluate("[document.documentElement, view].every((e) => e.scrollWidth <= e.clientWidth)")


def test_a_student_goes_from_their_link_to_the_reply_about_a_regrade(room, visit):
    biased = "def variance(x):\n    return np.var(x)"
    with Server(room) as server:
        page = visit(server.links["s01"], width=375)
        expect(page.get_by_role("heading", name="Your assignments")).to_be_visible()
        assert "token" not in page.url
        for key in ("Tab", "Enter"):
            page.keyboard.press(key)
        expect(page.get_by_role("heading", name="Hand in")).to_be_visible()
        assert "ps1/spread.ipynb" in zipfile.ZipFile(download(page, "The folder")).namelist()
        nbformat.validate(nbformat.read(download(page, "One file"), 4))

        page.get_by_role("button", name="One file").focus()
        page.keyboard.press("Tab")
        with page.expect_file_chooser() as choosing:
            page.keyboard.press("Space")
        choosing.value.set_files(
            work(room, variance=biased, mean=f"def mean(x): raise ValueError({SCRIPT!r})")
        )
        attempt = page.locator(".attempt")
        expect(attempt).to_contain_text("2 of 4 pass")
        expect(attempt).to_contain_text(SCRIPT)
        assert fits(page)

        hand_in(page, work(room) | {"buffer": b"{"})
        expect(page.get_by_role("alert").first).to_contain_text("Not handed in")
        expect(attempt).to_contain_text("Received")

        room.configure(f"c.Fairmark.due_dates = {{'ps1': '{days_from_now(-0.5)}'}}")
        earlier = room.root / "submitted" / "s01" / "ps1" / "timestamp.txt"
        earlier.write_text(f"{days_from_now(-1)}:00 UTC")
        hand_in(page, work(room, variance=biased))
        expect(page.get_by_role("dialog")).to_contain_text("replaces work that was on time")
        page.keyboard.press("Enter")
        expect(page.locator(".drop")).to_contain_text("Drop your work")
        assert len(server.student("s01").page()["attempts"]) == 2
        hand_in(page, work(room, variance=biased))
        page.get_by_role("button", name="Hand it in anyway").click()
        expect(attempt).to_contain_text("3 of 4 pass")
        expect(page.get_by_role("row")).to_have_count(4)
        assert zipfile.ZipFile(download(page, "Download")).namelist() == ["spread.ipynb"]

        staff = visit(server.staff_link)
        staff.get_by_role("link", name="ps1").click()
        expect(staff.locator("main")).to_contain_text("1 / 2 handed in")
        expect(staff.get_by_role("row").filter(has_text="Most stuck")).to_contain_text("The sample variance")
        server.wait_for_grading()
        staff.get_by_role("link", name="Open the marking pages").click()
        staff.get_by_role("button", name="Start marking").click()
        expect(staff.locator(".open-answer")).to_be_visible()
        staff.keyboard.press("f")
        expect(staff.locator("#saving")).to_have_text("Saved")
        room.run("publish", "ps1", "--marks")

        page.reload()
        first_mark = server.student("s01").page()["total"]
        expect(page.locator(".head .pill")).to_have_text(f"{first_mark:g} / 9")
        expect(page.locator(".drop")).to_have_count(0)
        page.get_by_role("link", name="The sample variance").click()
        expect(page.locator("#exercise-2")).to_be_focused()
        page.get_by_text("Ask for a regrade").click()
        page.get_by_role("combobox").select_option("spread/variance-check")
        page.get_by_label("Why should it").fill(f"NumPy divides by n. {SCRIPT}")
        page.get_by_role("button", name="Send the request").click()
        expect(page.locator(".request")).to_contain_text("Waiting")

        staff.keyboard.press("t")
        staff.get_by_role("link", name="NumPy divides by n").click()
        staff.get_by_placeholder("Your reply").fill("Agreed, this once.")
        staff.get_by_role("button", name="Change the mark").click()
        staff.get_by_label("Score", exact=True).fill("3")
        staff.get_by_label("Reason", exact=True).fill("Upheld")
        staff.keyboard.press("Enter")
        expect(staff.locator(".request")).to_contain_text("3 / 3")
        staff.get_by_role("button", name="Reply").click()
        expect(staff.locator(".request")).to_contain_text("The reply")

        page.reload()
        expect(page.locator(".request")).to_contain_text("Agreed, this once.")
        expect(page.locator(".head .pill")).to_have_text("9 / 9")
        assert first_mark < 9 and fits(page) and "ran" not in (page.title(), staff.title())
        page.get_by_role("button", name="Sign out").click()
        page.reload()
        expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def free_ports(count):
    listeners = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [listener.getsockname()[1] for listener in listeners]
    for listener in listeners:
        listener.close()
    return ports


def is_listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), 1):
        return True
    return False


@contextmanager
def in_front(folder, program, *arguments, ports):
    if not (FRONT / program).exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("scripts/front_servers.sh has not been run")
    environment = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()}
    environment["PATH"] = f"{FRONT}:{environment['PATH']}"
    log = folder / f"{program}.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            [program, *arguments], cwd=folder, env=environment, stdout=output, stderr=output
        )
    try:
        wait_until(lambda: all(map(is_listening, ports)) or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        yield log
    finally:
        family = psutil.Process(process.pid).children(recursive=True) if process.poll() is None else []
        process.terminate()
        process.wait(60)
        for child in family:
            with suppress(psutil.NoSuchProcess):
                child.kill()


def from_the_manual(language):
    return re.search(
        rf"```{language}\n(.*?)```", (REPOSITORY / "docs" / "running-a-server.md").read_text(), re.S
    )[1]


@pytest.mark.thorough
def test_it_works_through_the_manuals_proxy_under_a_prefix(room, visit, tmp_path):
    outer, inner = free_ports(2)
    location = re.search(r"location .*?}", from_the_manual("nginx"), re.S)[0]
    spools = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    (tmp_path / "nginx.conf").write_text(
        f"user root root; daemon off; master_process off; pid {tmp_path}/pid; events {{}}"
        f"http {{ access_log {tmp_path}/access.log;"
        + "".join(f"{name}_temp_path {tmp_path}/{name};" for name in spools)
        + f"server {{ listen 127.0.0.1:{outer}; {location.replace('8750', str(inner))} }} }}"
    )
    url = f"http://127.0.0.1:{outer}/statistics"
    with (
        Server(room, "--url", url, port=inner) as server,
        in_front(tmp_path, "nginx", "-e", "stderr", "-c", tmp_path / "nginx.conf", ports=[outer]),
    ):
        assert server.links["s01"].startswith(f"{url}/#token=")
        page = visit(server.links["s01"])
        page.get_by_role("link", name="ps1").click()
        hand_in(page, [work(room), {"name": "data.bin", "mimeType": "a/b", "buffer": bytes(3_000_000)}])
        expect(page.locator(".attempt")).to_contain_text("4 of 4 pass")
        assert zipfile.is_zipfile(download(page, "The folder"))
        staff = visit(server.staff_link)
        staff.get_by_role("link", name="ps1").click()
        staff.get_by_role("link", name="Open the marking pages").click()
        expect(staff.get_by_role("heading", name="Other markers")).to_be_visible()
        staff.get_by_role("link", name="Course").click()
        expect(staff.get_by_role("heading", name="Assignments")).to_be_visible()
    logged = (tmp_path / "access.log").read_text()
    assert "/statistics/api/attempts/" in logged
    assert server.student("s01").token not in logged and server.staff.token not in logged


@pytest.mark.thorough
def test_students_and_staff_sign_in_through_the_manuals_jupyterhub(room, visit, tmp_path):
    outer, hub, proxy, inner = free_ports(4)
    manual = from_the_manual("python").replace("8750", str(inner))
    manual = manual.replace("/srv/fairmark/bin/fairmark", shutil.which("fairmark"))
    (tmp_path / "jupyterhub_config.py").write_text(
        f"""{manual.replace("/srv/statistics", str(room.root))}
c.JupyterHub.bind_url = "http://127.0.0.1:{outer}/campus/"
c.JupyterHub.hub_bind_url = "http://127.0.0.1:{hub}"
c.ConfigurableHTTPProxy.api_url = "http://127.0.0.1:{proxy}"
c.JupyterHub.authenticator_class = "dummy"
c.JupyterHub.spawner_class = "simple"
c.Authenticator.allow_all = True
c.JupyterHub.load_groups = {{
    "nbgrader-statistics": {{"users": ["s01"]}},
    "formgrade-statistics": {{"users": ["ta1"]}},
}}
"""
    )
    address = f"http://127.0.0.1:{outer}/campus/services/statistics/"

    def sign_in(name, place=""):
        page = visit(address + place)
        page.get_by_label("Username").fill(name)
        page.get_by_label("Password").fill("any")
        page.keyboard.press("Enter")
        return page

    with in_front(tmp_path, "jupyterhub", ports=[outer, inner]) as log:
        wait_until(lambda: "JupyterHub is now running" in log.read_text())
        page = sign_in("s01", "#/ps1")
        expect(page.locator("#me")).to_have_text("Synthetic S01")
        spy = "import os\ndef mean(x): raise ValueError([n for n in os.environ if 'JUPYTERHUB' in n])"
        hand_in(page, work(room, mean=spy))
        expect(page.locator(".attempt")).to_contain_text("ValueError: []")
        assert (room.root / "submitted" / "s01" / "ps1" / "spread.ipynb").exists()
        page.goto(f"{address}mark/ps1/")
        expect(page.locator("main")).to_contain_text("This is for the staff")

        staff = sign_in("ta1")
        expect(staff.locator("main")).to_contain_text("1 of 2 handed in")
        expect(sign_in("outsider").locator("body")).to_contain_text("403")
        expect(visit(f"{address}oauth_callback?code=x&state=y").locator("main")).to_contain_text(
            "not finished"
        )
