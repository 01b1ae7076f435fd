"""Answers the judge's requests from inside a student's process. It holds no expected value."""

from __future__ import annotations

import builtins
import copy
import inspect
import json
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from functools import partial
from typing import Any, NamedTuple, cast

from ..observe import chance, files, recording, sequences
from ..observe.figures import Drawing, start_drawing
from ..observe.unattended import captured, unattended
from ..observe.watch import OutOfSteps, Watch, is_installed, unwatched
from ..observe.where import describe_error, may_lack_return, quote
from ..replay import history
from ..replay.given import RerunPlan
from ..replay.replaying import Replay
from ..values import wire
from ..values.compare import has_nan
from ..values.handlers.formulas import value_at
from ..values.kind import NOT_DATA, kind_of
from . import requests
from .arguments import Arguments, fitted, is_empty, reflect
from .objects import Objects
from .requests import Link, Message, Options, Reply, Respond

_WATCHING = ("count", "max_steps", "cover", "find_nan", "forbid")
# An exception's arguments are sent only if they are this few and this short. Otherwise its text is.
_MOST_ERROR_ARGS = 8
_LONGEST_ERROR_ARG = 1000
# These exceptions cannot be made from a message alone.
_NEED_MORE_THAN_TEXT = ("Unicode", "ExceptionGroup", "BaseExceptionGroup")


class _OpenRequest(NamedTuple):
    options: Options
    ask_judge: Respond
    printed: recording.Capture


class Responder:
    """Call it with a request, for the reply. `rerun` runs the cell of the answer being judged again.

    A request goes to the method that is named after its `op`, such as `_read`, which fills in the reply.
    Until `finish`, `_objects` holds what the judge has handles to, `_drawings` the figures being recorded,
    and `_undo` the steps that will put the notebook's names back.
    """

    def __init__(self, namespace: dict[str, Any], rerun: Callable[[], object] = lambda: None) -> None:
        self._namespace = namespace
        self._run_answer = rerun
        self._stdout = sys.stdout
        self._objects = Objects(namespace, self._make_callback)
        self._undo: list[Callable[[], object]] = []
        self._drawings: list[Drawing] = []
        self._replaying: Replay | None = None
        # One for each request in progress: the judge can make another while it answers a callback.
        self._open: list[_OpenRequest] = []
        self.printed_when_interrupted = ""

    def __call__(self, request: Message, ask_judge: Respond) -> Message:
        options = cast(Options, request)
        printed = recording.Capture(recording.MOST_PRINTED if options.get("echo") else 0)
        self._open.append(_OpenRequest(options, ask_judge, printed))
        reply: Message = {}
        try:
            with unattended(), captured(printed, self._stdout):
                warnings.simplefilter("ignore")  # they cost nothing, whatever the notebook has asked for
                try:
                    getattr(self, f"_{request['op']}")(request, reply)
                except (Exception, SystemExit, OutOfSteps) as error:
                    reply.update(self._failure(error, options))
            return {**reply, **self._news()}
        except BaseException:
            self.printed_when_interrupted = printed.take()
            raise
        finally:
            self._open.pop()

    def _news(self) -> Message:
        """What goes with any message to the judge."""
        current = self._open[-1]
        news: Message = {}
        if classes := self._objects.new_classes():
            news["classes"] = classes
        printed = current.printed.take() if current.options.get("echo") else ""
        if printed:
            news["printed"] = printed
        return news

    def _failure(self, error: BaseException, options: Options) -> Message:
        reply = describe_error(error, self._namespace)
        if isinstance(error, OutOfSteps):
            reply.update(raised="Stopped", bases="")
        elif isinstance(error, wire.WireError):
            reply.update(raised="ValueError", bases="", text=f"the result cannot be checked: {error}")
        elif options.get("for_test"):
            reply["error"] = self._repeatable(error, reply["text"])
        return reply

    def _repeatable(self, error: BaseException, text: str) -> requests.Tree:
        """[the exception, its args, its text], from which the judge raises the same."""
        brief = [arg for arg in error.args[:_MOST_ERROR_ARGS] if _is_brief(arg)]
        args = brief if len(brief) == len(error.args) else [text]
        return ["list", [["object", self._objects.name(error)], wire.encode(args), text]]

    @contextmanager
    def _watched(self, options: Options, reply: Reply, function: Any = None) -> Iterator[None]:
        """Around the student's own code: do the watching that the request asks for."""
        watch = self._make_watch(options, function)
        if watch is None:
            yield
            return
        if watch.forbidden and function is not None:
            watch.forbidden.on_answer(function)
        try:
            with watch:
                yield
        finally:
            _tell_watched(watch, reply)

    def _make_watch(self, options: Options, function: Any) -> Watch | None:
        namespaces = [self._namespace]
        # An answer that is tried from a test can be defined elsewhere.
        if inspect.isfunction(function) and not is_installed(function.__code__.co_filename):
            namespaces.append(function.__globals__)
        asked: Message = {name: options.get(name) for name in _WATCHING if options.get(name)}
        if not asked:
            return None
        return Watch(*namespaces, given=options.get("given") or (), **asked)

    def _read(self, request: requests.Read, reply: Reply) -> None:
        owner = self._objects.decode(request["owner"])
        with self._watched(request, reply):
            value = self._find(request["name"]) if owner is None else getattr(owner, request["name"])
        reply["value"] = self._objects.encode(None if value is ... else value, request)

    def _call(self, request: requests.Call, reply: Reply) -> None:
        try:
            return self._call_once(request, reply)
        except FloatingPointError:
            numpy = sys.modules.get("numpy")
            if not (request.get("as_data") and numpy and "raise" in numpy.geterr().values()):
                raise
        # np.seterr made an error of a warning. It is silenced only now, as an answer may rely on catching it.
        with numpy.errstate(all="ignore"):
            return self._call_once(request, reply)

    def _call_once(self, request: requests.Call, reply: Reply) -> None:
        target = self._objects.decode(request["target"])
        function = self._find(target) if isinstance(target, str) else target
        args, kwargs = self._objects.decode(request["arguments"])
        if request.get("as_data") and is_empty(function):
            raise NotImplementedError
        for_test = request.get("for_test", False)
        arguments = Arguments(args, kwargs, states=for_test)
        if request.get("as_data"):
            args, kwargs = fitted(function, args, kwargs)
        try:
            with self._watched(request, reply, function):
                value = function(*args, **kwargs)
        except Exception:
            if for_test:  # a test may check that a refused change was not half made
                self._tell_changes(arguments, request, reply)
            raise
        if for_test:
            self._tell_changes(arguments, request, reply)
            reply["mutated"] = bool(reply["changed"])
        else:
            reply["mutated"] = bool(arguments.changed())
        if value is None:
            reply["no_return"] = not hasattr(function, "__code__") or may_lack_return(function.__code__)
        self._tell_result(value, arguments, request, reply)

    def _tell_result(self, value: Any, arguments: Arguments, options: Options, reply: Reply) -> None:
        if reply.get("nan") and not has_nan(value):
            reply["nan"] = []
        same = [position for position, argument in enumerate(arguments.values) if argument is value]
        if options.get("for_test") and same and kind_of(value) is not NOT_DATA:
            reply["same_as"] = same[0]
        else:
            reply["value"] = self._objects.encode(value, options)

    def _tell_changes(self, arguments: Arguments, options: Options, reply: Reply) -> None:
        changes = []
        for position in arguments.changed():
            tree = self._objects.encode(arguments.values[position], options, by_value=True)
            changes.append([position, tree])
        reply["changed"] = changes

    def _apply(self, request: requests.Apply, reply: Reply) -> None:
        operation = self._objects.operation(request["operation"])
        operands = self._objects.decode(request["operands"])
        with self._watched(request, reply):
            value = operation(*operands)
        reply["value"] = self._objects.encode(value, request)

    def _evaluate(self, request: requests.Evaluate, reply: Reply) -> None:
        formula = self._find(request["name"])
        values = []
        for point in self._objects.decode(request["points"]):
            value = complex(value_at(formula, point))
            values.append(value if value.imag else value.real)
        reply["value"] = wire.encode(values)

    def _bind(self, request: requests.Bind, _: Reply) -> None:
        self._save()
        for name, value in self._objects.decode(request["values"]).items():
            refilled = False
            if request["in_place"]:
                refilled = self._refill(self._namespace.get(name), value)
            if not refilled:
                self._namespace[name] = value
        for name in request["delete"]:
            self._namespace.pop(name, None)

    def _refill(self, old: Any, new: Any) -> bool:
        """Whether `old` could be made to hold what `new` holds, until `finish`."""
        kind = kind_of(old)
        if old is new or type(old) is not type(new) or kind is NOT_DATA:
            return False
        self._undo.append(partial(kind.update, old, copy.copy(old)))
        return kind.update(old, new)

    def _rerun(self, _request: requests.Rerun, _reply: Reply) -> None:
        self._save()
        self._run_answer()

    def _replay(self, request: requests.Replay, reply: Reply) -> None:
        if self._replaying is None:
            plan = RerunPlan(**request["plan"])
            self._replaying = Replay(plan, history.cells, self._namespace, dict(self._namespace))
            self._undo += [self._replaying.undo, partial(setattr, self, "_replaying", None)]
        reply["value"] = wire.encode(self._replaying.run(self._objects.decode(request["values"])))

    def _seed(self, request: requests.Seed, _reply: Reply) -> None:
        chance.load(request["states"])

    def _files(self, request: requests.Files, reply: Reply) -> None:
        files.write(wire.decode(request["write"]))
        reply["value"] = wire.encode([files.stamps(), files.read(request["read"])])

    def _draw(self, request: requests.Draw, reply: Reply) -> None:
        if request["start"]:
            self._drawings.append(start_drawing())
        else:
            reply["value"] = wire.encode(self._drawings.pop().finish(close=True))

    def _recorded(self, request: requests.Recorded, reply: Reply) -> None:
        reply["value"] = wire.encode(recording.recorded(request["name"], request["what"]))

    def _finish(self, _request: requests.Finish, _reply: Reply) -> None:
        self._objects = Objects(self._namespace, self._make_callback)
        while self._drawings:
            self._drawings.pop().finish(close=True)
        while self._undo:
            self._undo.pop()()

    def _save(self) -> None:
        """Have `finish` put the notebook's names back as they are now."""
        if self._undo:
            return
        saved = dict(self._namespace)

        def restore() -> None:
            for name in self._namespace.keys() - saved.keys():
                del self._namespace[name]
            self._namespace.update(saved)

        self._undo = [restore]

    def _make_callback(self, number: int, name: str) -> Callable[..., Any]:
        """A function that the judge answers. It has a name if it stands in for one of the student's."""
        objects = self._objects  # `finish` replaces these, and so ends the function's life
        own_names = []
        with suppress(KeyError, TypeError, ValueError):
            own_names = list(inspect.signature(self._namespace[name]).parameters)

        def stand_in(*args: Any, **kwargs: Any) -> Any:
            if self._objects is not objects or not self._open:
                raise NameError(f"the stand-in for {name or 'a function'} ended with its check")
            # The student may have renamed the parameters, so keywords go by position where they can.
            while len(args) < len(own_names) and own_names[len(args)] in kwargs:
                args = (*args, kwargs.pop(own_names[len(args)]))
            with unwatched():
                reply = self._ask_judge(number, [args, kwargs])
                if "raised" in reply:
                    who = f"a correct {name}" if name else "the function that was passed in"
                    raise _like(reply["raised"], who)
                reflect([*args, *kwargs.values()], reply.get("changed"), objects.decode)
                return objects.decode(reply["value"])

        return stand_in

    def _ask_judge(self, number: int, arguments: list[Any]) -> Message:
        current = self._open[-1]
        ask_judge = current.ask_judge
        tree = self._objects.encode(arguments, current.options)
        message = ask_judge({"stand_in": number, "arguments": tree, **self._news()})
        while message["op"] != "returned":  # the judge's function is using one of the student's objects
            reply = self(message, ask_judge)
            message = ask_judge({**reply, "done": message.get("id")})
        return message

    def _find(self, name: str) -> Any:
        return sequences.find(self._namespace, name)


def in_process(namespace: dict[str, Any]) -> Link:
    """A link to names in this very process, for the self-check and the audit."""
    answers = Responder(namespace)

    def link(request: Message, ask_judge: Respond) -> Message:
        stdout, stderr = sys.stdout, sys.stderr

        def outside(callback: Message) -> Message:
            with redirect_stdout(stdout), redirect_stderr(stderr):
                return ask_judge(json.loads(json.dumps(callback)))

        try:
            return json.loads(json.dumps(answers(request, outside)))
        except BaseException:  # an interrupt: what an endless loop printed shows why it does not end
            if request.get("echo"):
                ask_judge({"stand_in": None, "printed": answers.printed_when_interrupted})
            raise

    return link


def _is_brief(arg: Any) -> bool:
    return type(arg) in (int, float, str) and len(str(arg)) <= _LONGEST_ERROR_ARG


def _tell_watched(watch: Watch, reply: Reply) -> None:
    reply["steps"] = watch.steps
    reply["lines"] = [quote(*place) for place in sorted(watch.lines)]
    reply["nan"] = [watch.nan] if watch.nan else []
    used = watch.forbidden.used if watch.forbidden else {}
    reply["forbidden"] = [[name, *place] for name, place in used.items()]


def _like(classes: list[str], who: str) -> Exception:
    """The nearest built-in exception to one that the judge's function raised."""
    message = f"{who} raises {classes[0]} on the arguments it was given"
    for name in classes:
        if not name.startswith(_NEED_MORE_THAN_TEXT) and hasattr(builtins, name):
            return getattr(builtins, name)(message)
    return ValueError(message)
