"""Authoring: an exercise whose answer is a function."""

from __future__ import annotations

import copy
import inspect
import warnings
import zlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self, TypeVar

import numpy as np

from fairmark.checks import wire
from fairmark.checks.compare import Tolerance, difference
from fairmark.checks.key import Case, FunctionKey, Group, Mistake, MistakeWithConstant, PublicKey
from fairmark.checks.proxy import Outcome

Function = Callable[..., Any]
F = TypeVar("F", bound=Function)

COSTS = {"mutates-input": 0.25, "loop": 0.5, "library-call": 1.0}
LOOP_SIZES = (6, 66)
_SCORED, _SPARE, _PUBLIC = range(3)


class Call:
    """A case with keyword arguments: `Call(z, temperature=2.0)`."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self.args, self.kwargs = args, kwargs


def seeded(seed: int, *labels: object) -> np.random.Generator:
    """A stream of its own for each use, so that adding a check changes no other check's inputs."""
    return np.random.default_rng([seed, *(zlib.crc32(str(label).encode()) for label in labels)])


def title_of(function: Function) -> str:
    return " ".join((inspect.getdoc(function) or function.__name__.replace("_", " ")).split())


class Exercise:
    """A function that a student writes, compared with `reference` on seeded inputs."""

    def __init__(
        self,
        reference: Function,
        *,
        name: str = "",
        uses: Sequence[Exercise] = (),
        rtol: float = 1e-6,
        atol: float = 1e-9,
        forbid: Sequence[str] = (),
        costs: dict[str, float] | None = None,
    ) -> None:
        if unknown := set(costs or ()) - set(COSTS):
            raise ValueError(f"costs names {', '.join(unknown)}; the conditions are {', '.join(COSTS)}")
        self.name = name or reference.__name__
        self._reference = reference
        self._uses = list(uses)
        self._tolerance = Tolerance(rtol, atol)
        self._forbid = list(forbid)
        self._costs = {**COSTS, **(costs or {})}
        self._groups: list[tuple[Function, float, int]] = []
        self._raises: dict[Function, type[Exception]] = {}
        self._examples: list[tuple[Function, int]] = []
        self._mistakes: list[tuple[Mistake, Function]] = []
        self._families: list[MistakeWithConstant] = []
        self._alternatives: list[Function] = []
        self._equivalents: dict[str, str] = {}
        self._sized: Function | None = None

    def cases(
        self, *, points: float, draws: int = 4, raises: type[Exception] | None = None
    ) -> Callable[[F], F]:
        """Award `points` when the answer is right on every input that the decorated function makes."""

        def register(make: Function) -> None:
            self._groups.append((make, points, draws))
            if raises:
                self._raises[make] = raises

        return _registering(register)

    def examples(self, *, draws: int = 3) -> Callable[[F], F]:
        """Small public inputs, for the self-check and for feedback. They earn nothing."""
        return _registering(lambda make: self._examples.append((make, draws)))

    def mistake(
        self, id: str, message: str = "", *, constant: tuple[float, float] | None = None
    ) -> Callable[[F], F]:
        """Name the answers that behave as the decorated function does. A repeated id is another variant.

        Given `constant`, two positive bounds, the function takes a keyword of that name, with any such value.
        """
        known = [*(known for known, _ in self._mistakes), *(varying.mistake for varying in self._families)]
        mistake = named_mistake(id, message, known)
        if constant is None:
            return _registering(lambda wrong: self._mistakes.append((mistake, wrong)))
        low, high = constant
        if not 0 < low < high:
            raise ValueError(f"the constant of {id!r} needs two positive bounds, the lower first")
        return _registering(
            lambda wrong: self._families.append(MistakeWithConstant(mistake, wrong, low, high))
        )

    def no_loops(self, make: F) -> F:
        """Forbid Python loops over the input. `make(rng, n)` gives an input whose sizes grow with n."""
        self._sized = make
        return make

    def alternative(self, solution: F) -> F:
        """Another right answer, which the audit requires to pass."""
        self._alternatives.append(solution)
        return solution

    def equivalent(self, mutant: str, why: str) -> None:
        """Explain to the audit why the mutants whose description holds this text are not wrong."""
        self._equivalents[mutant] = why

    @property
    def points(self) -> float:
        return sum(points for _, points, _ in self._groups)

    def _without_mistakes(self) -> Self:
        twin = copy.copy(self)
        twin._mistakes = []
        return twin

    def _key(self, seed: int) -> FunctionKey:
        groups = [
            Group(title_of(make), points, self._draw(make, draws, seed, _SCORED))
            for make, points, draws in self._groups
        ]
        scored = {_identity(case) for group in groups for case in group.cases}

        def unscored(make: Function, draws: int, stream: int) -> list[Case]:
            return [case for case in self._draw(make, draws, seed, stream) if _identity(case) not in scored]

        for group, (make, _, draws) in zip(groups, self._groups, strict=True):
            group.spares = unscored(make, 2 * draws, _SPARE)
        public = self._examples or [(make, draws) for make, _, draws in self._groups[:1]]
        examples = [case for make, draws in public for case in unscored(make, draws, _PUBLIC)]
        sized = self._sized
        growth = [_case(sized(seeded(seed, self.name, n), n)) for n in LOOP_SIZES] if sized else []
        mistakes = [mistake for mistake, _ in self._mistakes]
        return FunctionKey(
            self.name,
            groups,
            examples,
            mistakes,
            self._tolerance,
            self._costs,
            self._forbid,
            growth,
            self._families,
        )

    def _public_key(self, seed: int) -> PublicKey:
        key = self._key(seed)
        hidden = [group.title for group in key.groups]
        key.groups = [Group("The public examples", 1, key.examples)]
        key.families = []
        return PublicKey(key, hidden, [used.name for used in self._uses])

    def _draw(self, make: Function, draws: int, seed: int, stream: int) -> list[Case]:
        rng = seeded(seed, self.name, make.__name__, stream)
        cases = {_identity(case): case for case in _made(make, rng, draws)}
        if not cases:
            raise ValueError(f"{make.__name__} makes no case")
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            for case in cases.values():
                self._expect(case, self._raises.get(make))
                if stream != _SPARE:
                    case.mistaken = dict(self._mistaken(case))
        return list(cases.values())

    def _expect(self, case: Case, raises: type[Exception] | None) -> None:
        if raises is None:
            case.expected = _run(self._reference, case)
            return
        try:
            _run(self._reference, case)
        except raises:
            case.raises = raises.__name__
        else:
            raise ValueError(f"the reference does not raise {raises.__name__} on a case that should")

    def _mistaken(self, case: Case) -> Iterator[tuple[int, Outcome]]:
        for position, (_, wrong) in enumerate(self._mistakes):
            try:
                value = _run(wrong, case)
            except Exception as error:
                if case.raises not in (kind.__name__ for kind in type(error).__mro__):
                    yield position, Outcome(raised=type(error).__name__)
            else:
                if case.raises or difference(value, case.expected, self._tolerance):
                    yield position, Outcome(value)


def named_mistake(id: str, message: str, known: list[Mistake]) -> Mistake:
    message = message or next((mistake.message for mistake in known if mistake.id == id), "")
    if not message:
        raise ValueError(f"the mistake {id!r} needs a message the first time that it is named")
    return Mistake(id, message)


def _registering(register: Callable[[Function], None]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        register(function)
        return function

    return decorate


def _made(make: Function, rng: np.random.Generator, draws: int) -> list[Case]:
    made = make(rng)
    if inspect.isgenerator(made):
        return [_case(each) for each in made]
    return [_case(made), *(_case(make(rng)) for _ in range(draws - 1))]


def _case(made: Any) -> Case:
    if isinstance(made, Call):
        return Case(*_as_sent((made.args, made.kwargs)))
    return Case(_as_sent(made if isinstance(made, tuple) else (made,)), {})


def _as_sent(value: Any) -> Any:
    """The value as the other process would receive it, so that both sides work on the same thing."""
    return wire.decode(wire.encode(value))


def _identity(case: Case) -> str:
    return repr(wire.encode([case.args, case.kwargs]))


def _run(function: Function, case: Case) -> Any:
    return _as_sent(function(*copy.deepcopy(case.args), **copy.deepcopy(case.kwargs)))
