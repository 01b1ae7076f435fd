"""Who gets in, and what one answer can cost the others."""

import json
import os
import re
import socket
import stat
import sys
from itertools import pairwise
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from fairmark.course.folder import Course
from fairmark.marking.assignment import OpenAssignment
from fairmark.web.marking.server import open_site
from tests.classroom import cell, wait_until
from tests.marking.marked_class import PROOF, Marker, by_hand
from tests.web.served import Served


def test_every_route_needs_a_token(markers):
    ta = markers()
    for rule in ta.client.application.url_map.iter_rules():
        if rule.endpoint == "asset":  # the package's own scripts and styles
            continue
        for token in ("", "é", ta.token[:-1]):
            reply = ta.client.open(
                rule.rule, method=min(rule.methods - {"OPTIONS"}), query_string={"token": token}
            )
            assert reply.status_code == 403, rule.rule
    assert ta.client.get("/assets/..%2Faccess.py").status_code == 404


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "127.0.0.1:9000", "Origin": "http://127.0.0.1:9000"}, 200),  # through a tunnel
        ({"Origin": "https://marks.example", "Sec-Fetch-Site": "same-origin"}, 200),  # through a proxy
        ({"Host": "other.example"}, 403),
        ({"Host": "127.0.0.1.other.example"}, 403),
        ({"Host": "other.example@localhost"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://localhost:8888"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
    ],
)
def test_other_sites_are_refused_even_with_a_token(room, markers, headers, status):
    ta = markers()
    turn = ta.open("s05")
    ta.headers |= headers
    ta.save(turn, status, given=1)
    assert by_hand(room, "s05")[0] == (1 if status == 200 else None)


def test_only_the_owner_sees_tokens_and_a_removed_marker_is_shut_out(room, markers):
    owner, guest = markers("ta1"), markers("ta2")
    assert guest.get("overview")["tokens"] is None
    guest.post("markers", 403, name="ta3")
    owner.post("markers", name="ta2", remove=True)
    owner.post("markers", name="ta2")
    guest.get("overview", 403)
    (key,) = (room.root / ".fairmark").glob("*.key")
    assert stat.S_IMODE(key.stat().st_mode) == 0o600
    assert owner.token.encode() not in (room.root / ".fairmark/store.db").read_bytes()


def test_a_handed_in_file_is_only_ever_a_download_or_text(room, markers):
    page = b"<script>document.title = 'ran'</script>"
    folder = room.hand_in("s01", page, name="s01 answer.html")
    (folder / "link.txt").symlink_to(room.root / "nbgrader_config.py")
    ta = markers()
    files = {file["name"]: file["index"] for file in ta.student("s01")["files"]}
    assert files.keys() == {"[name] answer.html", "sheet.ipynb"}
    query = {"student": ta.handle("s01"), "index": files["[name] answer.html"]}
    assert "&lt;script" in ta.get("file", **query)["html"]
    with ta.client.get("/api/download", query_string=query, headers=ta.headers) as reply:
        assert (reply.data, reply.mimetype) == (page, "application/octet-stream")
        assert reply.headers["Content-Disposition"].startswith("attachment")
    ta.get("file", 422, **query | {"index": "../../nbgrader_config.py"})


def test_a_busy_port_and_an_ungraded_assignment_are_explained(room):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert f"Cannot listen on port {port}" in room.refusal("mark", "hw", "--port", port, "--no-browser")
    (room.root / "gradebook.db").unlink()
    assert "Run `fairmark grade hw`" in room.refusal("mark", "hw", "--no-browser")


def test_a_real_server_opens_the_browser_and_outlasts_endless_maths(room, tmp_path):
    notebook = room.graded_notebook("s05")
    # Each macro doubles the last, and the converter expands them all: 2 ** 24 times at most.
    names = [f"\\m{letter}" for letter in "abcdefghijklmnopqrstuvwxy"]
    doubling = "".join(rf"\newcommand{{{b}}}{{{a}{a}}}" for a, b in pairwise(names))
    cell(notebook, "proof").source = rf"$\newcommand{{\ma}}{{x}}{doubling}{names[-1]}$"
    (room.graded("s05") / "sheet.ipynb").write_text(json.dumps(notebook))
    opened, browser = tmp_path / "opened", tmp_path / "browser.py"
    browser.write_text(f"import sys; open({str(opened)!r}, 'w').write(sys.argv[1])")
    environment = {**os.environ, "BROWSER": f"{sys.executable} {browser} %s"}
    fetch = build_opener(ProxyHandler({})).open
    with Served(room, flags=[], env=environment) as server:
        wait_until(lambda: opened.exists() and opened.read_text())
        assert (
            server.addresses[0].startswith("http://127.0.0.1:") and opened.read_text() not in server.addresses
        )
        assert fetch(opened.read_text(), timeout=30).url == server.addresses[0]
        with pytest.raises(OSError, match="403"):
            fetch(opened.read_text(), timeout=30)

        def api(path, body=None):
            address = re.sub(r"/\?", f"/api/{path}", server.addresses[0])
            request = Request(
                address, body and json.dumps(body).encode(), {"Content-Type": "application/json"}
            )
            return json.load(fetch(request, timeout=30))

        student = api("students?text=s05&")["students"][0]["id"]
        html = api("open?", {"question": PROOF, "student": student})["html"]
        assert "newcommand" in html and "<math" not in html


def test_the_pages_answer_at_a_proxys_address_once_it_is_given(room):
    public = "https://hub.example.org/user/ta1/proxy/8740/"
    headers = {"Host": "hub.example.org", "Origin": "https://hub.example.org"}
    for url, status in (("", 403), (public.rstrip("/"), 200)):
        with OpenAssignment(Course.open(room.root), "hw") as opened:
            ta = Marker(open_site(opened, "127.0.0.1", "ta1", url), "ta1")
            ta.headers |= headers
            ta.post("undo", status)
            page = ta.client.get(f"/?token={ta.token}", headers=headers).text
    assert ta.site.access.url == public
    assert 'src="assets/' in page  # relative, so that it holds under the proxy's prefix
    assert "not a web address" in room.refusal("mark", "hw", "--port", "8740", "--url", "hub.example.org")
