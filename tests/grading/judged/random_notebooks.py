"""Notebooks of questions that build on each other at random, and that reuse a few names."""

import random

from tests.grading.judged.courses import SETUP, judged, solved

SIZE = "\n    def size(self):\n        return "
# Each is the kind of name that it makes, and its code. SLIP is 0 in the solution. TERM is an earlier
# answer's value, and LATE is one that is read only when a function is called. STEP has no test of its own.
SHAPES = [
    ("number", "NAME = TERM + TERM + SLIP"),
    ("number", "NAME = 4 + SLIP"),
    ("number", "part = TERM\nNAME = part * 2 + SLIP"),
    ("number", "STEP = TERM + SLIP\nNAME = STEP * 2"),
    ("number", "def STEP(x):\n    return x + SLIP\nNAME = STEP(TERM)"),
    ("number", "total = SLIP\nfor _ in range(2):\n    total += TERM\nNAME = total"),
    ("function", "def NAME(x):\n    return x + LATE + SLIP"),
    ("function", "def NAME(x):\n    return 2 * x + SLIP"),
    ("function", "def STEP(x):\n    return x + SLIP\ndef NAME(x):\n    return STEP(x) + LATE"),
    ("list", "NAME = [TERM, SLIP + 1]"),
    ("old list", "NAME.append(TERM + SLIP)"),
    ("old list", "NAME = [each + SLIP + 1 for each in NAME]"),
    ("old number", "NAME += TERM + SLIP"),
    ("class", "class NAME:" + SIZE + "LATE + SLIP"),
    ("class", "class NAME(BASE):" + SIZE + "super().size() + 1 + SLIP"),
    ("object", "NAME = BASE()\nNAME.weight = TERM + SLIP"),
    ("given", "NAME = TERM + 1"),
]
NAMES = {"number": "abc", "function": "fgh", "list": "uv", "class": "KLM", "object": "mn", "given": "pq"}
USES = {"function": "{}(2)", "list": "sum({})", "class": "{}().size()", "object": "({0}.weight + {0}.size())"}


def random_notebook(seed, length=9):
    """Its cells, and each question's code by its id."""
    rng, known, sources, questions = random.Random(seed), {}, [SETUP], {}
    fixed = set()  # what a function or a class reads is not set again
    while len(questions) < length:
        kind, code = rng.choice(SHAPES)
        is_old, kind = kind.startswith("old"), kind.split()[-1]
        name = rng.choice(NAMES[kind])
        bases = [other for other in known if known[other] == "class" and other != name]
        if name in fixed or (is_old and name not in known) or ("BASE" in code and not bases):
            continue
        for word in ("BASE", "LATE", "TERM", "TERM"):
            if word in code:
                usable = bases if word == "BASE" else [n for n in known if word == "TERM" or n != name]
                other = rng.choice(usable) if usable else "3"
                use = "{}" if word == "BASE" else USES.get(known.get(other), "{}")
                code = code.replace(word, use.format(other), 1)
                fixed |= set() if word == "TERM" else {other}
        question = f"q{len(questions)}"
        if "STEP" in code:
            known[f"step_{question}"] = "function" if "def STEP" in code else "number"
        code, known[name] = code.replace("NAME", name).replace("STEP", f"step_{question}"), kind
        if kind == "given":
            sources.append(f"### READ ONLY\n{code}")
            continue
        questions[question] = code
        test = f"same_as_solution({USES.get(kind, '{}').format(name)})"
        sources += [solved(question, code.replace("SLIP", "0")), judged(f"{question}-test", 1, hidden=test)]
    return sources, questions


def random_class(seed, questions, size=6):
    """Each student's wrong answers. Every slip adds something, so that none can cancel another."""
    rng = random.Random(seed)
    chosen = (rng.sample(sorted(questions), rng.randint(1, 4)) for _ in range(size))
    return {
        f"s{number}": {name: questions[name].replace("SLIP", str(rng.randint(100, 999))) for name in names}
        for number, names in enumerate(chosen)
    }
