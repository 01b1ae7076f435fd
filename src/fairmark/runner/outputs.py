"""A notebook's outputs, rebuilt from untrusted messages and kept within a size."""

from __future__ import annotations

import json
import re
from typing import Any

from fairmark.runner.channel import Message

Output = dict[str, Any]

CUT_NOTE = "\n[Output was cut here: there was too much of it.]\n"
_TEXT_PER_CELL = 200_000
_ERROR_TEXT = 2_000
_BRIEF = 100
_MAX_DEPTH = 40
_JSON_TYPE = re.compile(r"application/(.*\+)?json")


class Budget:
    """The bytes of output that a notebook has left, and the displays that may still be updated."""

    def __init__(self, size: float) -> None:
        self.left = size
        self.per_cell = size / 2
        self.displays: dict[str, list[Output]] = {}


class CellOutputs:
    """However much is cut, what decides a score stays: an error, the fact of stderr, and the result."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._items: list[Output] = []
        self._spent = self._text_spent = 0
        self._cut = self._clear_next = False

    def finish(self) -> list[Output]:
        if self._cut:
            self._items.append({"output_type": "stream", "name": "stdout", "text": CUT_NOTE})
        return self._items

    def write(self, name: str, text: str) -> None:
        self._clear_if_asked()
        room = int(min(_TEXT_PER_CELL - self._text_spent, self._room()))
        # At worst a character takes a line of its own in the saved file.
        kept = text if len(text) * 12 < room else text[: max(room, 0) // 12]
        if kept != text:
            self._cut = True
            if name == "stderr" and all(item.get("name") != name for item in self._items):
                kept = text[:_BRIEF]
        if not kept:
            return
        output = {"output_type": "stream", "name": name, "text": _clean(kept)}
        self._text_spent += self._spend(output)
        if self._items and self._items[-1].get("name") == name:
            self._items[-1]["text"] += output["text"]
        else:
            self._items.append(output)

    def add(self, message: Message) -> None:
        if isinstance(outline := message.get("cut"), dict):
            self._cut, message = True, outline
            if message.get("output_type") == "display_data":
                return
        kind = message.get("output_type")
        if kind == "stream":
            self.write("stderr" if message.get("name") == "stderr" else "stdout", str(message.get("text")))
        elif kind == "clear_output":
            self._clear_next = True
            if not message.get("wait"):
                self._clear_if_asked()
        elif kind == "error":
            self.error(message.get("ename"), message.get("evalue"), message.get("traceback"))
        elif kind in ("display_data", "update_display_data", "execute_result"):
            self._display(kind, message)

    def error(self, name: object, text: object, traceback: object = None) -> None:
        self._clear_if_asked()
        name, text = _clean(str(name)[:_BRIEF]), _clean(str(text)[:_ERROR_TEXT])
        lines = traceback if isinstance(traceback, list) and traceback else [f"{name}: {text}"]
        lines = [_clean(str(line)[:_ERROR_TEXT]) for line in [*lines[:-40][:20], *lines[-40:]]]
        output = {"output_type": "error", "ename": name, "evalue": text, "traceback": lines}
        if _size(output) > self._room():
            self._cut = True
            if self.has_error(name) or sum(item["output_type"] == "error" for item in self._items) > 1:
                return
            output.update(evalue=text[:_BRIEF], traceback=[name])
        self._keep(output)

    def has_error(self, name: str) -> bool:
        return any(item.get("ename") == name for item in self._items)

    def _display(self, kind: str, message: Message) -> None:
        full = self._cut and not self._clear_next and self._room() < self._budget.per_cell / 10
        if full and kind == "display_data":
            return
        content = {"data": _bundle(message.get("data")), "metadata": _bundle(message.get("metadata"), False)}
        display_id = str(message.get("display_id", ""))
        if kind == "update_display_data":
            for output in self._budget.displays.get(display_id, []):
                if (growth := _size(content) - _size(output)) < self._room():
                    self._budget.left -= growth
                    output.update(content)
            return
        self._clear_if_asked()
        output = {"output_type": kind, **content}
        if _size(output) > self._room():
            self._cut = True
            if kind == "display_data" or any(item["output_type"] == kind for item in self._items):
                return
            output.update(data={"text/plain": content["data"].get("text/plain", "")[:_BRIEF]}, metadata={})
        if display_id:
            self._budget.displays.setdefault(display_id, []).append(output)
        self._keep(output)

    def _room(self) -> float:
        return min(self._budget.left, self._budget.per_cell - self._spent)

    def _keep(self, output: Output) -> None:
        self._spend(output)
        self._items.append(output)

    def _spend(self, output: Output) -> int:
        size = _size(output)
        self._spent += size
        self._budget.left -= size
        return size

    def _clear_if_asked(self) -> None:
        if self._clear_next:
            for shown in self._budget.displays.values():
                shown[:] = [output for output in shown if all(output is not item for item in self._items)]
            self._budget.left += self._spent
            self._items.clear()
            self._spent = self._text_spent = 0
            self._cut = self._clear_next = False


def unread() -> CellOutputs:
    """For outputs that nobody will see."""
    return CellOutputs(Budget(0))


def _size(output: Output) -> int:
    """About what it takes in a saved notebook, where each line and item is indented on its own."""
    text = json.dumps(output)
    items = text.count("\\n") + text.count("\\r") + text.count("\\u") + text.count("\\f")
    nested = text.count(",") * _MAX_DEPTH if 'json"' in text or output.get("metadata") else 0
    return len(text) + 12 * items + nested + 40


def _clean(text: str) -> str:
    return text.encode(errors="replace").decode()


def _bundle(bundle: Any, typed: bool = True) -> dict[str, Any]:
    if not isinstance(bundle, dict) or not shallow(bundle, _MAX_DEPTH):
        return {}
    valid = {k: v for k, v in bundle.items() if not typed or isinstance(v, str) or _JSON_TYPE.fullmatch(k)}
    return json.loads(_clean(json.dumps(valid, ensure_ascii=False)))


def shallow(value: Any, depth: int) -> bool:
    """Whether parsed JSON is nested no deeper than `depth`."""
    level = [value]
    for _ in range(depth + 1):
        containers = [item.values() if isinstance(item, dict) else item for item in level if _holds(item)]
        if not containers:
            return True
        level = [item for container in containers for item in container]
    return False


def _holds(item: Any) -> bool:
    return isinstance(item, dict | list)
