"""Running one cell in a process, under a time limit."""

from __future__ import annotations

from dataclasses import dataclass, field

from fairmark.checks.observe.where import read_trace
from fairmark.checks.results import Where
from fairmark.checks.values.show import shorten
from fairmark.runner.channel import Message
from fairmark.runner.clock import Limit
from fairmark.runner.outputs import CellOutputs, Output
from fairmark.runner.policy import Policy
from fairmark.runner.process import Lost, OnCall, Process
from fairmark.runner.resource_monitor import memory_fault

# Memory that is used up would stay so for every later cell, so these end the process.
MEMORY_ERRORS = ("MemoryError", "_ArrayMemoryError")


@dataclass
class CellRun:
    outputs: list[Output] = field(default_factory=list)
    stopped: str = ""  # why the grader stopped it
    died: bool = False  # its process was lost, and not for its time
    raised: str = ""
    text: str = ""
    unknown_name: str = ""
    trace: list[Where] = field(default_factory=list)  # the notebook's lines that led there, innermost first
    seen: Message = field(default_factory=dict)  # by the watch on a failed test; untrusted
    report: Message = field(default_factory=dict)  # for a request about a judged cell; untrusted

    @property
    def completed(self) -> bool:
        return not self.stopped and not self.raised

    @property
    def how_it_ended(self) -> str:
        """For one that did not complete. It follows "The cell ..."."""
        if self.stopped:
            return f"was stopped: {self.stopped}"
        return f"failed with {self.raised}: {shorten(self.text)}".removesuffix(": ")

    @property
    def where(self) -> Where | None:
        """The line that raised, or that was running at the time limit."""
        return self.trace[0] if self.trace else None


def run_cell(
    process: Process,
    request: Message,
    outputs: CellOutputs,
    policy: Policy,
    seconds: float,
    on_call: OnCall | None = None,
) -> CellRun:
    """A process that cannot go on afterwards is closed."""
    run = CellRun()
    try:
        reply = process.ask(request, Limit(process.clock, seconds), outputs, on_call)
        run.report = reply["report"] if isinstance(reply.get("report"), dict) else {}
        error = reply.get("error")
        if isinstance(error, dict) and error:
            run.raised = _text(error.get("raised")) or "Error"
            run.text, run.unknown_name = _text(error.get("text")), _text(error.get("unknown_name"))
            run.trace = read_trace(error, "stopped" if process.timed_out else "raised")
            run.seen = error["seen"] if isinstance(error.get("seen"), dict) else {}
        if run.raised in MEMORY_ERRORS:
            raise Lost(memory_fault(policy))
        if fault := process.lasting_fault():
            raise Lost(fault)
    except Lost as lost:
        run.stopped = str(lost)
        run.died = not process.timed_out
        process.close()
    if process.timed_out:
        run.stopped = too_slow(seconds)
    if run.stopped:
        name = "CellTimeoutError" if process.timed_out else "CellStopped"
        outputs.error(name, f"This cell was stopped: {run.stopped}")
    elif run.raised and not outputs.has_error(run.raised):
        outputs.error(run.raised, run.text)
    run.outputs = outputs.finish()
    return run


def too_slow(seconds: float) -> str:
    return f"it ran for more than the {seconds:g} second{'' if seconds == 1 else 's'} allowed."


def _text(value: object) -> str:
    return value[:1000].encode(errors="replace").decode() if isinstance(value, str) else ""
