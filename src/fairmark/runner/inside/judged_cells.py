"""The requests about judged cells that a notebook's process carries out. Each fills in a report.

    run          run a part of a cell, beside the answer
    watch_again  run cells again, to see whether they use what is forbidden
    look         give fingerprints of some names
    show         give some names' values, as text
    seed         put random generators where the solution's stood
    afresh       in a process that has run nothing: run a notebook on the other data of a `rerun`

The judge's process, which has run the instructor's notebook, takes four more:

    drop_files   remove what the solution wrote, or a test would find that in place of the student's
    keep         remember the names as they are now, just above a cell
    restore      go back to them
    outside      go back to them, and run the cell against a student's process
"""

from __future__ import annotations

import copy
from contextlib import suppress
from typing import Any

from fairmark.checks import variants
from fairmark.checks.observe import chance, files, fingerprints
from fairmark.checks.observe.running_shell import running_shell
from fairmark.checks.remote.requests import Message, Respond
from fairmark.checks.replay import history
from fairmark.checks.replay.afresh import run_afresh
from fairmark.checks.values import wire

from ...checks.cells.bench import Bench
from ...checks.cells.part import Part
from ...checks.cells.watch_again import watch_again
from ...checks.values.kind import kind_of
from ...checks.values.show import show
from .generated_code import GeneratedCode
from .outside import run_outside


class CellRequests:
    def __init__(self, names: dict[str, Any]) -> None:
        self._names = names
        self._bench = Bench(names)
        self._last_seen: dict[str, Any] = {}
        self._kept: dict[str, tuple[dict[str, Any], list[str]]] = {}
        self._cells_above: dict[str, list[history.RanCell]] = {}
        self._generated: GeneratedCode | None = None

    def carry_out(self, request: Message, report: Message, ask_worker: Respond) -> None:
        """If it is interrupted, the report holds what had been done."""
        self._ask_worker = ask_worker
        if request["op"] != "run" and not request.get("within_cell"):
            self.end_cell()
        getattr(self, f"_{request['op']}")(request, report)

    def end_cell(self) -> None:
        """A cell stays open for its next part, which may run in a fork, until anything else is asked."""
        self._bench.close()

    def _run(self, request: Message, report: Message) -> None:
        with self._bench.running(Part(**request["part"])) as run:
            watched = self._variables() if run.part.tells_changes else {}
            before = run.part.tells_changes and fingerprints.of_notebook(watched)
            try:
                run.execute()
            finally:
                report.update(run.report)
        if before:
            now = {name: old if name in run.bound else self._names.get(name) for name, old in watched.items()}
            report["is_untouched"] = fingerprints.of_notebook(now) == before

    def _variables(self) -> dict[str, Any]:
        own = sorted(self._names.keys() - running_shell().user_ns_hidden.keys())
        return {name: self._names[name] for name in own if fingerprints.sort_of(self._names[name]) != "code"}

    def _watch_again(self, request: Message, report: Message) -> None:
        report.update(watch_again(request["cells"], self._names, request["forbid"], request["given"]))

    def _look(self, request: Message, report: Message) -> None:
        names = self._names
        present = [name for name in request["names"] if name in names]
        report["fingerprints"] = {name: fingerprints.of_value(names[name]) for name in present}
        if not request["closely"]:
            return
        report["sorts"] = {name: fingerprints.sort_of(names[name]) for name in present}
        of_libraries = [name for name in present if type(names[name]).__module__ != "__main__"]
        report["copyable"] = [name for name in of_libraries if report["fingerprints"][name]]
        report["chance"], report["files"] = chance.starting_points(), files.stamps()
        earlier, self._last_seen = self._last_seen, dict(names)
        report["rebound"] = [
            name for name in names if name not in earlier or names[name] is not earlier[name]
        ]
        report["imported"] = [name for name in report["rebound"] if fingerprints.is_imported(names[name])]
        generators = [name for name, sort in report["sorts"].items() if sort == "generator"]
        report["generators"] = {name: wire.encode(names[name]) for name in generators}

    def _show(self, request: Message, report: Message) -> None:
        values = {name: self._names[name] for name in request["names"] if name in self._names}
        data = {name: value for name, value in values.items() if fingerprints.sort_of(value) == "data"}
        report["shown"] = {name: show(value) for name, value in data.items()}
        report["id"] = variants.last_id
        report["kinds"] = {name: kind_of(value).family(value) for name, value in data.items()}

    def _seed(self, request: Message, _: Message) -> None:
        chance.load({name: state for name, state in request["chance"].items() if state})
        for name, tree in request["generators"].items():
            theirs, right = self._names.get(name), wire.decode(tree)
            if type(theirs) is type(right):
                kind_of(theirs).update(theirs, right)

    def _afresh(self, request: Message, report: Message) -> None:
        report.update(run_afresh(request["recipe"], self._names, request["given_files"]))

    def _drop_files(self, request: Message, _: Message) -> None:
        files.write(dict.fromkeys(request["names"]))

    def _keep(self, request: Message, _: Message) -> None:
        """Later cells may change a variable in place, so those that this cell needs are copied."""
        names = {name: self._names[name] for name in request["names"] if name in self._names}
        copied = [name for name, value in names.items() if fingerprints.sort_of(value) != "code"]
        if not request["is_held_out"]:  # a repeat is not worth much memory
            copied = [name for name in copied if fingerprints.of_value(names[name])]
        self._kept[request["cell"]] = self._with_copies(self._names, copied), copied
        self._cells_above[request["cell"]] = list(history.cells)

    def _restore(self, request: Message, _: Message) -> None:
        names, copied = self._kept[request["cell"]]
        self._names.clear()
        self._names.update(self._with_copies(names, copied))

    def _outside(self, request: Message, report: Message) -> None:
        self._restore(request, report)
        self._generated = self._generated or GeneratedCode()
        with self._generated.only(request["allowed_code"]) as seen:
            run_outside(request, self._names, self._cells_above[request["cell"]], self._ask_worker, report)
        report["generated"] = sorted(seen)

    @staticmethod
    def _with_copies(names: dict[str, Any], copied: list[str]) -> dict[str, Any]:
        result, made = dict(names), dict[int, Any]()
        for name in copied:
            with suppress(Exception):  # it holds something that cannot be copied, or is absent
                result[name] = copy.deepcopy(names[name], made)
        return result
