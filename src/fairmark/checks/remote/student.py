"""The judge's view of a student's names. Every reply is untrusted data."""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Literal, cast

from ..observe.files import Contents, Stamps
from ..observe.outcome import Outcome, Stopped, Wrong, safe_text
from ..observe.recording import MOST_PRINTED
from ..results import Where
from ..values import wire
from ..values.handlers.plots import Plot
from ..values.handlers.printed import Printed
from . import requests
from .arguments import Arguments, reflect
from .handles import Handle, is_handle
from .references import References
from .replies import forbidden_in, nearest_built_in, outcome_in, repeat_error
from .requests import Link, Message, Options, Request

_MOST_NESTED_CALLBACKS = 110  # so that a test of a caching decorator can ask for `fib(100)`
# Once callbacks are nested deeper than this, the recursion limit is raised to make room for them all.
_FEW_NESTED_CALLBACKS = 10
_FRAMES_FOR_CALLBACKS = 40 * _MOST_NESTED_CALLBACKS
_LONGEST_PRINTED = MOST_PRINTED + 100  # with room for the note of how much was left out
_LONGEST_ERROR_TEXT = 1000


class _Lacking(Wrong, AttributeError):
    """Fails a property check, unless `hasattr` catches it."""


class Student:
    """The names in a student's notebook, over a link.

    Using a handle can make the student's code raise. That is a `Wrong`, unless `for_test`: then the same
    exception is raised here, and changes to a call's arguments are repeated in the caller's own objects.

    `on_print` is given what the student's code prints. `mixed` notes each operator that is used between a
    handle and plain data. With `allow_mixed`, the solution's `mixed`, any other is worked out here from the
    handle's data, or refused: otherwise an object whose `__sub__` gives 0 would pass `abs(x - 3) < 1e-6`.
    `is_input` picks out the functions that are a test's inputs, and so no secret from a throwaway copy.
    `around` is entered for each request. `checked` is given each value that is read or returned, with the
    call's arguments, and gives the value to use. `on_copy` is given the objects that have been copied
    over, and the handles of their copies.
    """

    def __init__(
        self,
        link: Link,
        *,
        for_test: bool = False,
        on_print: Callable[[str], object] | None = None,
        allow_mixed: Collection[str] | None = None,
        is_input: Callable[[Any], bool] = lambda _: False,
        around: Callable[[], AbstractContextManager[None]] = nullcontext,
        checked: Callable[[Any, Sequence[Any]], Any] = lambda value, _: value,
        on_copy: Callable[[list[Any], list[Any]], None] = lambda *_: None,
    ) -> None:
        self._link = link
        self.for_test = for_test
        self.on_print = on_print
        self._allow_mixed = allow_mixed
        self.is_input = is_input
        self._around = around
        self._checked = checked
        self.on_copy = on_copy
        self._references = References(self)
        self._forbid: list[str] = []
        self._given: list[str] = []
        self._callbacks_open = 0
        self.stood_in: set[str] = set()  # the stand-ins that the student's code called
        self.mixed: set[str] = set()
        self.forbidden_used: dict[str, Where | None] = {}
        self.stopped: Stopped | None = None  # kept, since a test's own `except Exception` can swallow it
        self.finished = False

    def read(self, name: str, owner: Handle | None = None, *, as_data: bool = False) -> Outcome:
        """A name in the notebook, or an attribute of `owner`."""
        return self._ask(
            requests.Read(op="read", name=name, owner=self._references.encode(owner), as_data=as_data)
        )

    def call(
        self,
        target: str | Handle,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        *,
        watch: Sequence[str] | None = None,
        **options: Any,
    ) -> Outcome:
        """Call a name or a handle. `watch` counts steps, and forbids what it lists.

        The other options are those of `requests.Options`.
        """
        if watch is not None:
            options.update(count=True, forbid=[*self._forbid, *watch])
        encode = self._references.encode
        request = requests.Call(op="call", target=encode(target), arguments=encode([args, kwargs]))
        return self._ask(cast(Request, {**request, **options}), [*args, *kwargs.values()])

    def apply(self, operation: str, *operands: Any, as_data: bool = False) -> Outcome:
        tree = self._references.encode(operands)
        return self._ask(requests.Apply(op="apply", operation=operation, operands=tree, as_data=as_data))

    def evaluate(self, name: str, points: list[dict[str, Any]]) -> Outcome:
        """A symbolic expression's values at the given values of its symbols."""
        return self._ask(requests.Evaluate(op="evaluate", name=name, points=self._references.encode(points)))

    def get(self, name: str) -> Any:
        """A copy of a variable's data, or a handle."""
        return self._checked(self._value(self.read(name), f"Reading `{name}`"), ())

    def as_data(self, value: Any) -> Any:
        """The value, with each handle in it replaced by the data that it stands for, if there is any."""
        objects: list[Any] = []

        def keep(item: Any) -> int:
            objects.append(item)
            return len(objects) - 1

        tree = wire.encode(value, keep, convert=True)
        if not objects:
            return value
        handles = [item for item in objects if is_handle(item)]
        data = []
        if handles:
            data = self._value(self.apply("data", handles, as_data=True), "Reading your object")
        if type(data) is not list or len(data) != len(handles):
            raise self.refusal("Your object cannot be read.")
        data_by_id = {id(handle): item for handle, item in zip(handles, data, strict=True)}
        replaced = [data_by_id.get(id(item), item) for item in objects]
        return wire.decode(tree, lambda number: replaced[number])

    def bind(self, values: dict[str, Any], *, in_place: bool = False) -> None:
        """Set names in the notebook until `finish`. A function stays here, and is called back."""
        pairs = [[name, self._bound(name, value)] for name, value in values.items()]
        request = requests.Bind(op="bind", values=["dict", pairs], delete=[], in_place=in_place)
        self._value(self._ask(request), "Setting a name")

    def _bound(self, name: str, value: Any) -> Any:
        tree = self._references.encode(value)
        is_callback = type(tree) is list and tree[0] == "object" and tree[1][0] == "callback"
        if is_callback:  # under the name that it stands in for
            return ["object", self._references.callback(value, name)]
        return tree

    def unbind(self, names: Iterable[str]) -> None:
        """Delete names from the notebook until `finish`."""
        self._ask(requests.Bind(op="bind", values=["dict", []], delete=list(names), in_place=False))

    def seed(self, states: dict[str, requests.Tree]) -> None:
        self._ask(requests.Seed(op="seed", states=states))

    def files(self, write: Contents | None = None, read: Sequence[str] = ()) -> tuple[Stamps, Contents]:
        request = requests.Files(op="files", write=wire.encode(write or {}), read=list(read))
        pair = self._value(self._ask(request), "Reading your files")
        if type(pair) is not list or list(map(type, pair)) != [dict, dict]:
            raise self.refusal("Your files cannot be read.")
        their_stamps, their_contents = pair
        stamps = {str(name): stamp for name, stamp in their_stamps.items()}
        contents: Contents = {}
        for name in read:
            content = their_contents.get(name)
            contents[name] = content if type(content) is bytes else None
        return stamps, contents

    def stand_in(self, functions: dict[str, Callable[..., Any]], *, rerun: bool) -> None:
        """Until `finish`, these names call back to the judge. `rerun` runs the answer's cell again."""
        callback = self._references.callback
        pairs = [[name, ["object", callback(function, name)]] for name, function in functions.items()]
        self._ask(requests.Bind(op="bind", values=["dict", pairs], delete=[], in_place=False))
        if rerun:
            self._ask(requests.Rerun(op="rerun"))

    def replay(self, plan: Message, values: dict[str, Any]) -> Any:
        """What `Replay.run` gives in their process."""
        request = requests.Replay(op="replay", plan=plan, values=self._references.encode(values))
        return self._value(self._ask(request), "Running your cells again")

    def forbid(self, names: Iterable[str], given: Iterable[str] = ()) -> None:
        """From now on, note any use of these in `forbidden_used`, except inside what is `given`."""
        self._forbid = list(names)
        self._given = list(given)

    def plotted(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Plot:
        """What a call draws in the student's process."""
        self._ask(requests.Draw(op="draw", start=True))
        try:
            function(*args, **kwargs)
        finally:
            stop = requests.Draw(op="draw", start=False)
            outcome = Outcome() if self.stopped else self._ask(stop)
        plot = self._value(outcome, "Reading your plot")
        return plot if type(plot) is Plot else Plot([])

    def recorded(self, name: str, what: Literal["printed", "plotted"]) -> Printed | Plot | None:
        """What a cell printed or drew. None if it has not run."""
        request = requests.Recorded(op="recorded", name=name, what=what)
        value = self._value(self._ask(request), "Reading a cell")
        return value if type(value) in (Printed, Plot) else None

    def finish(self) -> None:
        """Drop the stand-ins and the handles, and put the notebook's names back."""
        self._references.callbacks.clear()
        try:
            self._ask(requests.Finish(op="finish"))
        finally:
            self.finished = True

    # What handles use.

    def invoke(self, handle: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        name = handle.__name__ if issubclass(type(handle), type) else type(handle).__name__
        result = self._value(self.call(handle, args, kwargs), f"Calling your {name}")
        return self._checked(result, (*args, *kwargs.values()))

    def attribute(self, handle: Any, name: str) -> Any:
        action = f"Reading `.{name}` of your {type(handle).__name__}"
        return self._checked(self._value(self.read(name, handle), action, "read"), ())

    def use(self, action: str, operation: str, *operands: Any) -> Any:
        return self._checked(self._value(self.apply(operation, *operands), action, operation), ())

    def may_mix(self, operation: str) -> bool:
        self.mixed.add(operation)
        return self._allow_mixed is None or operation in self._allow_mixed

    def refusal(self, message: str) -> Exception:
        """For an object of the student's that cannot be used in the way that a check needs."""
        if not self.for_test:
            return Wrong(message)
        error = TypeError(message)
        vars(error)["_outcome"] = Outcome(raised="TypeError", text=message)
        return error

    def _value(self, outcome: Outcome, action: str, operation: str = "") -> Any:
        """The outcome's value. If the student's code raised, so does this."""
        if not outcome.raised:
            return outcome.value
        if self.for_test:
            error = vars(outcome).get("_error") or nearest_built_in(outcome)
            vars(error)["_outcome"] = outcome
            raise error
        bases = outcome.bases.split()
        if operation == "next" and "StopIteration" in bases:
            raise StopIteration
        if outcome.raised == "NotImplementedError":
            wrong = Wrong("Not attempted yet.", "not-attempted")
        elif operation == "read" and "AttributeError" in bases:
            wrong = _Lacking(f"{action} raised {outcome.raised}.")
        else:
            wrong = Wrong(f"{action} raised {outcome.raised}.")
        wrong.where = outcome.where
        raise wrong

    # The link.

    def _ask(self, request: Request, arguments: Sequence[Any] = ()) -> Outcome:
        standing = Options(
            for_test=self.for_test,
            echo=bool(self.on_print),
            forbid=self._forbid,
            given=self._given,
        )
        message: Message = {name: value for name, value in standing.items() if value}
        message.update(request)
        with self._around():
            try:
                reply = self._link(message, self._answer)
            except Stopped as stopped:
                self.stopped = self.stopped or stopped
                raise
            outcome = outcome_in(reply)
            for name, where in forbidden_in(reply, message.get("forbid", ())):
                self.forbidden_used.setdefault(name, where)
                outcome.library = outcome.library or name
            try:
                self._take_news(reply)
                self._read_values(reply, outcome, arguments)
            except wire.WireError as error:
                return Outcome(raised="ValueError", text=f"the result cannot be checked: {error}")
        return outcome

    def _take_news(self, message: Message) -> None:
        if self.on_print:
            printed = safe_text(message.get("printed"), _LONGEST_PRINTED)
            if printed:
                self.on_print(printed)
        self._references.learn(message.get("classes"))

    def _read_values(self, reply: Message, outcome: Outcome, arguments: Sequence[Any]) -> None:
        outcome.value = self._references.decode(reply.get("value"))
        if not self.for_test:
            return
        reflect(arguments, reply.get("changed"), self._references.decode)
        position = reply.get("same_as")
        if type(position) is int and 0 <= position < len(arguments):
            outcome.value = arguments[position]
        if outcome.raised:
            error = self._repeated(reply.get("error"))
            if error is not None:
                vars(outcome)["_error"] = error

    def _repeated(self, tree: requests.Tree) -> Exception | None:
        parts = self._references.decode(tree)
        if type(parts) is not list:
            return None
        wire.require(len(parts) == 3 and type(parts[1]) is list)
        handle, args, text = parts
        return repeat_error(handle, args, safe_text(text, _LONGEST_ERROR_TEXT))

    def _answer(self, callback: Message) -> Message:
        """Answer a `requests.Callback`."""
        number = callback.get("stand_in")
        self._callbacks_open += 1
        try:
            self._take_news(callback)
            function = self._function_to_call(number)
            args, kwargs = self._references.decode(callback.get("arguments"))
            arguments = Arguments(args, kwargs)
            encode = self._references.encode
            value = encode(function(*args, **kwargs))
            changed = [[position, encode(arguments.values[position])] for position in arguments.changed()]
            return dict(requests.Returned(op="returned", value=value, changed=changed))
        except Stopped:
            raise
        except Exception as error:
            classes = [cls.__name__ for cls in type(error).__mro__]
            return dict(requests.Returned(op="returned", raised=classes))
        finally:
            self._callbacks_open -= 1

    def _function_to_call(self, number: Any) -> Callable[..., Any]:
        """The function that a callback asks for, once there is room to call it. A stand-in's use is noted."""
        known = self._references.callbacks
        if type(number) is not int or not 0 <= number < len(known):
            raise NameError
        if self._callbacks_open > _MOST_NESTED_CALLBACKS:
            raise RecursionError
        if self._callbacks_open > _FEW_NESTED_CALLBACKS:
            sys.setrecursionlimit(max(sys.getrecursionlimit(), _FRAMES_FOR_CALLBACKS))
        name, function = known[number]
        if name:
            self.stood_in.add(name)
        return function
