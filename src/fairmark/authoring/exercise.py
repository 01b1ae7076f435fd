"""Authoring: an exercise whose answer is a function."""

from __future__ import annotations

import copy
import inspect
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Self

import numpy as np

from fairmark.authoring import cases
from fairmark.authoring.cases import Call, CaseSource, Function, seeded
from fairmark.authoring.graded import F, Graded, named_mistake
from fairmark.checks.examples.case import Case
from fairmark.checks.exercises.diagnosis import summarised
from fairmark.checks.exercises.key import (
    FunctionKey,
    Group,
    Mistake,
    MistakeWithConstant,
    PublicKey,
    in_order_of_showing,
)
from fairmark.checks.exercises.side_conditions import LIBRARY_CALL, LOOP, MUTATES_INPUT
from fairmark.checks.observe import forbidden
from fairmark.checks.observe.outcome import Outcome
from fairmark.checks.values import wire
from fairmark.checks.values.compare import difference
from fairmark.checks.values.tolerance import Tolerance

__all__ = ["Call", "Exercise"]


COSTS = {MUTATES_INPUT: 0.25, LOOP: 0.5, LIBRARY_CALL: 1.0}
LOOP_SIZES = (6, 66)
# Each use of an author's function draws from a random stream of its own.
_SCORED, _SPARE, _EXAMPLES, _PUBLIC_DRAWS = range(4)
# A release holds each mistake's result on each public case, or only a label for results longer than this.
_LONGEST_RELEASED = 2000


class Exercise(Graded[FunctionKey]):
    """A function that a student writes, compared with a reference on seeded inputs.

    Parameters
    ----------
    reference
        A right answer. It runs only in the judge.
    name
        The function that the student defines. By default, the reference's own name.
    uses
        Earlier exercises and questions that an answer may build on, so that a mistake is charged once.
    rtol, atol
        How far a number may be from the reference's. By default, that follows the reference's value.
    order
        False if the items of a list, or the rows of a table, may come in any order. True to refuse rows in
        another order, which otherwise wait for a person.
    exact_type
        True if the result must be of the reference's type and form, so that a tuple does not pass for a list.
    forbid
        Libraries, functions and methods that may not do the work: `["scipy", "sorted", "list.sort"]`.
    costs
        The share of the marks lost by breaking a side condition: "mutates-input", "loop" or "library-call".
    public_draws
        True to give the self-check a fresh draw of every scored group, so that it names the mistakes that
        the judge names. Leave it off if a group draws from data that must stay hidden.

    Example
    -------
    >>> variance = Exercise(reference.variance, uses=[mean], forbid=["np.var"])
    >>> @variance.cases(points=2)
    ... def ordinary(rng):
    ...     "Samples of several sizes"
    ...     return rng.normal(5, 2, size=rng.integers(3, 9))
    """

    def __init__(
        self,
        reference: Function,
        *,
        name: str = "",
        uses: Sequence[Graded] = (),
        rtol: float | None = None,
        atol: float | None = None,
        order: bool | None = None,
        exact_type: bool = False,
        forbid: Sequence[str] = (),
        costs: dict[str, float] | None = None,
        public_draws: bool = False,
    ) -> None:
        if unknown := set(costs or ()) - set(COSTS):
            raise ValueError(f"costs names {', '.join(unknown)}; the conditions are {', '.join(COSTS)}")
        super().__init__(name or reference.__name__, uses)
        self._reference = reference
        self._tolerance = Tolerance(rtol, atol, order, exact_type)
        self._forbid = [forbid] if isinstance(forbid, str) else list(forbid)
        self._costs = {**COSTS, **(costs or {})}
        self._public_draws = public_draws
        self._groups: list[CaseSource] = []
        self._examples: list[CaseSource] = []
        self._mistakes: list[tuple[Mistake, Function]] = []
        self._families: list[MistakeWithConstant] = []
        self._alternatives: list[Function] = []
        self._equivalents: dict[str, str] = {}
        self._sized: Function | None = None

    def cases(
        self, *, points: float, draws: int = 4, raises: type[Exception] | None = None
    ) -> Callable[[F], F]:
        """Add a scored group: the answer must be right on every input that the decorated function makes.

        The function takes a seeded NumPy generator, and returns a case or yields several. A case is a tuple
        of arguments, one argument that is not a tuple, or a `Call`. Its docstring is the group's title.

        Parameters
        ----------
        points
            What the group is worth.
        draws
            How many times a function that returns one case is called.
        raises
            The exception that the answer must raise on these inputs, if any.

        Example
        -------
        >>> @variance.cases(points=1, raises=ValueError)
        ... def too_short(rng):
        ...     "Refuses a sample of one"
        ...     return rng.normal(size=1)
        """
        groups = self._groups
        return _registering(
            lambda make: groups.append(CaseSource(make, cases.label_for(make, groups), draws, points, raises))
        )

    def examples(self, *, draws: int = 3) -> Callable[[F], F]:
        """Add small public inputs, for the self-check and for feedback. They earn nothing.

        Parameters
        ----------
        draws
            How many times a function that returns one case is called.

        Example
        -------
        >>> @variance.examples()
        ... def small(rng):
        ...     yield np.array([1.0, 3.0])
        ...     yield np.array([2.0, 2.0, 5.0])
        """
        examples = self._examples
        return _registering(
            lambda make: examples.append(CaseSource(make, cases.label_for(make, examples), draws))
        )

    def mistake(
        self, id: str, message: str = "", *, constant: tuple[float, float] | None = None
    ) -> Callable[[F], F]:
        """Name the answers that behave as the decorated function does.

        Parameters
        ----------
        id
            A short name, which the class report groups by. Repeat it for another form of the mistake.
        message
            What the student is told. It may be left out when the id is repeated.
        constant
            Two positive bounds, for a mistake that involves a number of the student's own choosing. The
            function then takes a keyword `constant`, and the judge solves for it.

        Example
        -------
        >>> @variance.mistake("population", "You divided by n. One degree of freedom went into the mean.")
        ... def population(x):
        ...     return ((x - x.mean()) ** 2).mean()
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
        """Forbid Python loops over the input. The judge counts the lines that run as the input grows.

        Parameters
        ----------
        make
            Takes a generator and a size n, and returns a case whose sizes grow with n.

        Example
        -------
        >>> @variance.no_loops
        ... def growing(rng, n):
        ...     return rng.normal(size=n)
        """
        self._sized = make
        return make

    def alternative(self, solution: F) -> F:
        """Add another right answer. The audit requires it to pass, which shows that the checks are fair.

        Parameters
        ----------
        solution
            A function that a student might write.

        Example
        -------
        >>> @variance.alternative
        ... def by_squares(x):
        ...     return ((x**2).sum() - x.sum() ** 2 / len(x)) / (len(x) - 1)
        """
        self._alternatives.append(solution)
        return solution

    def equivalent(self, mutant: str, why: str) -> None:
        """Tell the audit that a small change to the reference, which the checks pass, is not wrong.

        Parameters
        ----------
        mutant
            Part of the description that the audit gives of the change.
        why
            Your reason, which the audit prints.

        Example
        -------
        >>> clamp.equivalent("x >= 0", "both give 0 at 0")
        """
        self._equivalents[mutant] = why

    @property
    def points(self) -> float:
        """The sum of the groups' points, which the test cell must be worth."""
        return sum(group.points for group in self._groups)

    def _without_mistakes(self) -> Self:
        twin = copy.copy(self)
        twin._mistakes, twin._public_draws = [], False
        return twin

    def _key(self, seed: int) -> FunctionKey:
        def draw(source: CaseSource, stream: int, draws: int = 0) -> list[Case]:
            return source.draw(seeded(seed, self.name, source.label, stream), self._reference, draws)

        groups = [
            Group(cases.title_of(source.make, number), source.points, draw(source, _SCORED))
            for number, source in enumerate(self._groups, start=1)
        ]
        scored = {cases.identity(case) for group in groups for case in group.cases}

        def unscored(source: CaseSource, stream: int, draws: int = 0) -> list[Case]:
            return [case for case in draw(source, stream, draws) if cases.identity(case) not in scored]

        for group, source in zip(groups, self._groups, strict=True):
            self._foresee(group.cases)
            group.spares = unscored(source, _SPARE, 2 * source.draws)
            group.public = unscored(source, _PUBLIC_DRAWS) if self._public_draws else []
        examples = [case for each in self._examples or self._groups[:1] for case in unscored(each, _EXAMPLES)]
        sized = self._sized
        return FunctionKey(
            self.name,
            groups,
            in_order_of_showing(examples, [group.public for group in groups]),
            [mistake for mistake, _ in self._mistakes],
            self._tolerance,
            self._costs,
            self._forbid,
            growth=[cases.as_case(sized(seeded(seed, self.name, n), n)) for n in LOOP_SIZES] if sized else [],
            families=self._families,
            parameters=_parameters(self._reference),
            seed=seed,
            reference=lambda *args, **kwargs: cases.as_sent(self._reference(*args, **kwargs)),
            wrong=[wrong for _, wrong in self._mistakes],
        )

    def _public_key(self, seed: int) -> PublicKey:
        key = self._key(seed)
        hidden = [group.title for group in key.groups]
        drawn = [Group(group.title, 1, group.public) for group in key.groups if group.public]
        examples = key.examples[: len(key.examples) - sum(len(group.cases) for group in drawn)]
        self._foresee(key.examples)
        for case in key.examples:
            if len(repr(wire.encode(case.expected))) > _LONGEST_RELEASED:
                case.mistaken = {position: summarised(each) for position, each in case.mistaken.items()}
        key.groups, key.examples = [Group("The public examples", 1, examples), *drawn], []
        key.families, key.reference, key.wrong = [], None, []
        return PublicKey(key, hidden, [used.name for used in self._uses])

    def _unknown_forbidden(self) -> list[str]:
        return list(forbidden.unknown(self._forbid))

    def _foresee(self, chosen: list[Case]) -> None:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            for case in chosen:
                case.mistaken, case.foreseen = dict(self._mistaken(case)), True

    def _mistaken(self, case: Case) -> Iterator[tuple[int, Outcome]]:
        for position, (_, wrong) in enumerate(self._mistakes):
            try:
                value = cases.run(wrong, case)
            except Exception as error:
                if case.raises not in (kind.__name__ for kind in type(error).__mro__):
                    yield position, Outcome(raised=type(error).__name__)
            else:
                if case.raises or difference(value, case.expected, self._tolerance):
                    yield position, Outcome(value)


def _registering(register: Callable[[Function], None]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        register(function)
        return function

    return decorate


def _parameters(function: Function) -> list[str]:
    with suppress(TypeError, ValueError):  # a compiled function may have no signature
        parameters = inspect.signature(function).parameters.values()
        return [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]
    return []
