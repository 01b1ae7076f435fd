"""Cells in a real Jupyter kernel, which runs inside the same sandbox and speaks over local sockets."""

from __future__ import annotations

import ast
import json
import os
import queue
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from jupyter_client.blocking.client import BlockingKernelClient
from jupyter_client.connect import write_connection_file

from ..channel import CellRequest, Message
from .connection import GraderConnection
from .in_kernel import OUTPUTS, as_output

_PACKAGE = Path(__file__).parents[2] / "__init__.py"
# Loads our side of a Python kernel by path, leaving no name behind in the notebook.
_LOAD = f"""
import importlib.util, sys
assert sys.hexversion >= 0x030A0000
if "fairmark" not in sys.modules:
    spec = importlib.util.spec_from_file_location("fairmark", {str(_PACKAGE)!r})
    sys.modules["fairmark"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["fairmark"])
from fairmark.runner.inside.in_kernel import InKernel
from IPython import get_ipython
"""
_IN_KERNEL = "__import__('IPython').get_ipython()._fairmark"


class KernelEngine:
    def __init__(self, spec: dict[str, Any]) -> None:
        self._spec = spec

    def prepare(self, shared_memory: bool) -> None:
        self._shared_memory = shared_memory

    def start(self, grader: GraderConnection, start: Message) -> None:
        self._grader = grader
        stem = os.path.join(tempfile.mkdtemp(), "k")
        file, connection = write_connection_file(
            f"{stem}.json", ip=stem, transport="ipc", key=os.urandom(16).hex().encode()
        )
        self._process = subprocess.Popen(
            [word.replace("{connection_file}", file) for word in self._spec["argv"]],
            pass_fds=[grader.channel.socket.fileno()],
            stdout=subprocess.DEVNULL,  # a kernel's own log is not a cell's output
            stderr=(log := tempfile.TemporaryFile()),  # noqa: SIM115
        )
        self._client = BlockingKernelClient()
        self._client.load_connection_info(connection)
        while not (os.path.exists(f"{stem}-{connection['iopub_port']}") and self._responds()):
            if self._process.poll() is not None:
                log.seek(0)
                raise RuntimeError(f"the kernel did not start: {log.read().decode(errors='replace')[-500:]}")
            time.sleep(0.01)
        if self._spec["interrupt_mode"] == "message":
            request = self._client.session.msg("interrupt_request", {})
            signal.signal(signal.SIGINT, lambda *_: self._client.control_channel.send(request))
        self._adapted = False
        if self._spec["language"].lower() == "python":
            channel = f"{grader.channel.socket.fileno()}, {grader.largest_output}"
            self._adapted = (
                self._silently(f"{_LOAD}get_ipython()._fairmark = InKernel(get_ipython(), {channel})")
                and self._call("prepare", self._shared_memory)
                and self._call("start", None, {"seed": start["seed"]})
            )
        if self._spec["judged"] and not self._adapted:
            raise RuntimeError("judged exercises need a kernel of Python 3.10 or later")

    def _responds(self) -> bool:
        """Outputs published before we have subscribed are lost, so wait until one arrives."""
        self._client.kernel_info()
        try:
            return bool(self._client.get_iopub_msg(timeout=0.2))
        except queue.Empty:
            return False

    def run(self, cell: CellRequest) -> Message:
        if (cell["record"] or cell["watch"]) and self._adapted:
            self._call("for_next_cell", cell["record"], cell["watch"])
        reply = self._execute(cell["source"], silent=False)
        if reply["status"] == "ok":
            return {}
        return {
            **self._last_error(),
            "raised": reply.get("ename") or "Error",
            "text": reply.get("evalue", ""),
        }

    def _last_error(self) -> Message:
        """With the lines that it came from, which a kernel's reply lacks."""
        if self._adapted:
            asked = {"error": f"__import__('json').dumps({_IN_KERNEL}.last_error)"}
            with suppress(LookupError, ValueError, SyntaxError):
                shown = self._execute("", True, asked)["user_expressions"]["error"]["data"]["text/plain"]
                return json.loads(ast.literal_eval(shown))
        return {}

    def answer(self, opening: Message) -> None:
        if not self._call("answer", opening):
            os._exit(1)

    def test(self, request: Message) -> None:
        if not self._call("test", request):
            os._exit(1)

    def fork(self, request: Message) -> None:
        if not self._adapted:
            self._grader.reply({"done": request["id"], "obstacle": "is not Python 3.10 or later"})
        elif not self._call("fork", request):
            os._exit(1)

    def _call(self, method: str, *arguments: object) -> bool:
        """Call a method of the InKernel in the kernel's process."""
        return self._silently(f"{_IN_KERNEL}.{method}(*{arguments!r})")

    def _silently(self, code: str) -> bool:
        return self._execute(f"exec({code!r}, {{}})", silent=True)["status"] == "ok"

    def _execute(self, source: str, silent: bool, expressions: dict[str, str] | None = None) -> Message:
        request = self._client.execute(
            source, silent=silent, user_expressions=expressions, allow_stdin=False, stop_on_error=False
        )
        while True:
            message = self._next(self._client.get_iopub_msg, request)
            kind, content = message["msg_type"], message["content"]
            if kind == "status" and content["execution_state"] == "idle":
                break
            if kind in OUTPUTS and not silent:
                self._grader.publish(as_output(kind, content))
        reply = self._next(self._client.get_shell_msg, request)["content"]
        if any(payload.get("source") == "ask_exit" for payload in reply.get("payload") or []):
            os._exit(0)
        return reply

    def _next(self, get: Any, request: str) -> Message:
        while True:
            try:
                message = get(timeout=0.1)
            except queue.Empty:
                if self._process.poll() is not None:
                    os._exit(1)
            else:
                if message["parent_header"].get("msg_id") == request:
                    return message
