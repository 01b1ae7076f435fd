"""A synthetic class for this repository's course: right, partly right, blank and damaged."""

from __future__ import annotations

import json
import re
from pathlib import Path

import nbformat

from fairmark.notebook.compiled import answered, solutions, with_id
from fairmark.notebook.variants import find_variants

FLIPPED = {"sigmoid": "def sigmoid(z):\n    return 1 / (1 + np.exp(z))"}
SUMMED = {
    "log_loss": "def log_loss(p, y):\n    return -np.sum(y * np.log(p) + (1 - y) * np.log(1 - p))",
    "gradient": "def gradient(w, b, X, Y):\n    e = sigmoid(w.T @ X + b) - Y\n    return X @ e.T, e.sum()",
}
SHAPES = {
    "parameter_counts": "def parameter_counts(shape):\n    d = shape[0] * shape[1]\n    return d + 1, d",
    "flatten_images": "def flatten_images(images):\n    return images.reshape(-1, len(images))",
}
NAIVE = {
    "accuracy": "def accuracy(p, y):\n    return np.mean((p >= 0.5) == y)",
    "softmax": (
        "def softmax(z, temperature=1.0):\n    e = np.exp(np.asarray(z) / temperature)\n"
        "    return e / e.sum(axis=-1, keepdims=True)"
    ),
}
UNNAMED = {
    "add_radius": "def add_radius(X):\n    return np.vstack([X, X.max(axis=0)])",
    "scale_pixels": "def scale_pixels(X):\n    return X / 300",
}
CRASHES = {"sigmoid": "import os\n\ndef sigmoid(z):\n    os._exit(1)"}
CLASS = {
    "01-right": {},
    "02-sign-error": FLIPPED,
    "03-summed": SUMMED,
    "04-shapes": SHAPES,
    "05-edge-cases": NAIVE,
    "06-several": SUMMED | NAIVE | UNNAMED,
    "07-unnamed": UNNAMED,
    "08-crashes": CRASHES,
    "09-no-metadata": SUMMED,
    "10-renamed": {},
    "11-blank": {},
    "12-truncated": {},
}


def hand_in(root: Path, assignment: str, copies: int = 1) -> None:
    (release,) = (root / "release" / assignment).glob("*.ipynb")
    blank = nbformat.read(release, 4)
    variants = find_variants(cell.source for cell in blank.cells if cell.cell_type == "code")
    right = solutions(nbformat.read(root / "source" / assignment / release.name, 4).cells)
    right = {name: re.sub(r"(?m)^ *### (BEGIN|END) SOLUTION\n?", "", text) for name, text in right.items()}
    for label, changes in CLASS.items():
        notebook = answered(blank, {} if "blank" in label else right | changes)
        if "no-metadata" in label:
            for cell in notebook.cells:
                cell.metadata = {}
        for copy in range(copies):
            student = f"synthetic-{label}{f'-{copy}' if copy else ''}"
            text = json.dumps(with_id(notebook, variants, student))[: 2000 if "truncated" in label else None]
            folder = root / "submitted" / student / assignment
            folder.mkdir(parents=True)
            (folder / ("final (1).ipynb" if "renamed" in label else release.name)).write_text(text)
