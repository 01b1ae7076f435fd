"""The messages between the judge and a student's process.

Each is a JSON object. The judge sends a request and waits for its `Reply`. Meanwhile the student's process
may send a `Callback`, which the judge answers with `Returned`, perhaps after further requests of its own.
Requests are trusted. Nothing that comes from the student's process is, whatever its type here says.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal, TypedDict

Tree = Any  # a value as `wire.encode` writes it
Message = dict[str, Any]
Respond = Callable[[Message], Message]
# Sends a request and returns the reply. Its second argument answers the callbacks that arrive meanwhile.
Link = Callable[[Message, Respond], Message]


class Options(TypedDict, total=False):
    """What any request may also carry."""

    as_data: bool  # turn records, SymPy numbers and tensors into data, and allow renamed parameters
    for_test: bool  # keep the student's own kinds of list or dict as objects, and report changed arguments
    echo: bool  # send back what is printed
    forbid: list[str]  # report any use of these libraries, functions and methods
    given: list[str]  # the instructor's functions and classes, which may use what is forbidden
    count: bool  # count the lines of Python that run
    max_steps: int  # give up after this many lines
    cover: bool  # report which of the student's lines ran
    find_nan: bool  # report the line on which a NaN first appeared


class Read(Options):
    """The value of a name in the notebook, or of an attribute of `owner`."""

    op: Literal["read"]
    name: str
    owner: Tree


class Call(Options):
    """Call a name in the notebook, or an object."""

    op: Literal["call"]
    target: Tree
    arguments: Tree  # [args, kwargs]


class Apply(Options):
    """Apply one of Python's operators or built-ins, such as `add` or `len`."""

    op: Literal["apply"]
    operation: str
    operands: Tree


class Evaluate(Options):
    """A formula's value at each of some points."""

    op: Literal["evaluate"]
    name: str
    points: Tree


class Bind(Options):
    """Set and delete names in the notebook, until `finish`."""

    op: Literal["bind"]
    values: Tree  # by name
    delete: list[str]
    in_place: bool  # change what a name holds where that is possible, so that its other names see it too


class Rerun(Options):
    """Run the cells of the answer under judgement again. The names that they bind last until `finish`."""

    op: Literal["rerun"]


class Replay(Options):
    """Run the cells above again, with other values for given names. That lasts until `finish`."""

    op: Literal["replay"]
    plan: Message  # a `RerunPlan`
    values: Tree


class Seed(Options):
    """Put the shared random generators where the test has put its own."""

    op: Literal["seed"]
    states: dict[str, Tree]


class Files(Options):
    """Write some files in the notebook's folder. Reply with the stamps of all, and the contents of some."""

    op: Literal["files"]
    write: Tree
    read: list[str]


class Draw(Options):
    """Start recording figures, or stop and reply with the `Plot`."""

    op: Literal["draw"]
    start: bool


class Recorded(Options):
    """What a recorded cell printed or drew."""

    op: Literal["recorded"]
    name: str
    what: Literal["printed", "plotted"]


class Finish(Options):
    """Put the notebook's names back, and let go of every object. It is the last request."""

    op: Literal["finish"]


Request = Read | Call | Apply | Evaluate | Bind | Rerun | Replay | Seed | Files | Draw | Recorded | Finish


class ClassInfo(TypedDict):
    """A class, described once, before the first of its objects."""

    number: int
    name: str
    module: str  # empty for a class that the notebook defines
    bases: list[int]
    methods: list[str]  # the special methods that it has, without their underscores


class Reply(TypedDict, total=False):
    value: Tree
    classes: list[ClassInfo]
    printed: str
    # Of a call.
    mutated: bool
    changed: list[list[Any]]  # [position among the arguments, its new value]
    same_as: int  # the result is the argument at this position
    no_return: bool  # it gave None by running off its end
    # Of an exception.
    raised: str
    text: str
    bases: str
    unknown_name: str
    error: Tree  # [the exception, its args, its text]
    where: dict[str, Any]  # the first of `trace`, as "line" and "text"
    trace: list[list[Any]]  # [line, text] of the student's own frames, innermost first
    # Of watching.
    steps: int  # negative if a loop was hidden, or the counter was switched off
    forbidden: list[list[Any]]  # [name, line, text]
    lines: list[list[Any]]
    nan: list[list[Any]]


class Callback(TypedDict, total=False):
    """The student's code called a function of the judge's."""

    stand_in: int | None  # its number. None only delivers what was printed
    arguments: Tree
    classes: list[ClassInfo]
    printed: str


class Returned(TypedDict, total=False):
    op: Literal["returned"]
    value: Tree
    changed: list[list[Any]]
    raised: list[str]  # the exception's classes, and not its text, which could quote the solution
