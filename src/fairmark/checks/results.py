"""What grading decided about one cell."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass
class Check:
    """One scored part of a judged exercise."""

    title: str
    score: float
    max_score: float


@dataclass
class Where:
    """A line of the student's own code that a lost mark points to.

    The student's process reports the line's text, and could report anything. So grading looks the text up
    in the notebook, fills in `cell`, and only then adds `sentence()` to a message.
    """

    cell: str  # the grade id, or else the cell's own id; empty until it has been looked up
    line: int  # from 1, in the cell as the student wrote it
    by: str  # how it was found: raised, stopped, nan, returned, only, value or edit
    text: str = ""

    def sentence(self) -> str:
        opening = _OPENINGS.get(self.by, "Look at")
        return f"{opening} line {self.line} of your code: `{self.text.strip()[:200]}`"


_OPENINGS = {
    "raised": "The error came from",
    "stopped": "When it was stopped, it was running",
    "nan": "A NaN first appeared on",
    "value": "A wrong value comes from",
    "edit": "A small change would make it pass. Look again at",
}


@dataclass
class Reproach:
    """A sentence of a message that blames earlier answers. A marker may yet give them full marks."""

    answers: list[str]
    sentence: str


@dataclass
class Shown:
    """A value, as a marker sees it."""

    text: str
    picture: str = ""  # SVG


@dataclass
class Undecided:
    """Right values in another form. A person decides, once for all whose answer to the cell has that form."""

    forms: list[str]  # the values of `Form`s, each with `@answer` if the test compares several answers
    accepted: float  # the cell's score if the form is accepted
    refused: float
    # The student's value and the solution's. They are for the staff, and never go in result.json.
    side_by_side: tuple[Shown, Shown] | None = None
    variant: str = ""  # a digest of the answer's value, where the form alone does not make a group

    @classmethod
    def named(cls, name: str, accepted: float, refused: float) -> Undecided:
        forms, _, variant = name.partition(".")
        return cls(forms.split("+"), accepted, refused, variant=variant)

    @property
    def name(self) -> str:
        return f"{'+'.join(sorted(self.forms))}.{self.variant}".removesuffix(".")

    def score(self, share: float) -> float:
        """`share` is from 0, for refused, to 1."""
        return round(self.refused + share * (self.accepted - self.refused), 6)


@dataclass
class CellResult:
    """The automatic verdict on one graded cell. It holds nothing that the student may not see."""

    score: float | None  # None: a person must decide
    max_score: float
    mistakes: list[str] = field(default_factory=list)
    message: str = ""  # plain text; `backticks` mark code
    checks: list[Check] = field(default_factory=list)  # judged cells only
    advice: dict[str, str] = field(default_factory=dict)  # each mistake's own share of the message
    behaviour: str = ""  # equal for wrong answers that behave alike
    example: str = ""  # a call that goes wrong, on an input that is not scored
    where: Where | None = None
    reproach: Reproach | None = None
    undecided: Undecided | None = None  # then `score` is None

    @property
    def has_right_values(self) -> bool:
        """All of them, though perhaps in another form."""
        return (self.undecided.accepted if self.undecided else self.score) == self.max_score
