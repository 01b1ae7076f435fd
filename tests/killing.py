"""Running part of a test in a child process, which is killed in the middle of it."""

import os
import signal
import traceback

from sqlalchemy import Engine, event


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def killed(work):
    """Run `work` in a fork. Returns whether it was killed, which it must arrange itself."""
    if (pid := os.fork()) == 0:
        try:
            signal.alarm(120)
            work()
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    assert status in (0, -signal.SIGKILL)
    return status != 0


def killed_at_commit(number, work):
    """Kill it just before that commit, of those that write. False if it had fewer."""
    left = [number]

    def count(connection):
        driver = connection.connection.dbapi_connection
        if driver.in_transaction and driver.total_changes != connection.info.get("changes", 0):
            connection.info["changes"] = driver.total_changes
            left[0] -= 1
            if not left[0]:
                die()

    def run():
        event.listen(Engine, "commit", count)
        work()

    return killed(run)
