import threading
from concurrent.futures import ThreadPoolExecutor

from fairmark.basics.writing import replacing_file
from fairmark.course.folder import Course


def test_threads_that_write_side_by_side_keep_to_their_own_files(tmp_path):
    all_open = threading.Barrier(8, timeout=60)

    def write(number):
        with replacing_file(tmp_path / f"{number}.html") as file:
            file.write(b"%d" % number)
            all_open.wait()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, range(8)))
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        f"{n}.html": str(n) for n in range(8)
    }


def test_an_assignments_lock_holds_between_threads(classic):
    course, events, waiting = Course.open(classic.root), [], threading.Event()

    def second():
        with course.locked("hw", lambda _: waiting.set()):
            events.append("second")

    with course.locked("hw"):
        (thread := threading.Thread(target=second)).start()
        assert waiting.wait(60)
        events.append("first")
    thread.join()
    assert events == ["first", "second"]
