"""The `similar` command."""

from __future__ import annotations

from pathlib import Path

import click

from fairmark.cli.common import assignment_argument, course_option, open_course, say

_PRINTED = 10


@click.command()
@assignment_argument
@click.option(
    "--to", "target", type=click.Path(path_type=Path), metavar="SHEET", help="Write the pairs here too."
)
@course_option
def similar(assignment: str, target: Path | None, folder: Path | None) -> None:
    """List the pairs of submissions that have unusually much in common."""
    course = open_course(folder, assignment)
    from fairmark.basics.workbook import sheet_bytes
    from fairmark.basics.writing import replacing_file
    from fairmark.pages.templating import counted, template, write_page
    from fairmark.similarity.compare_class import compare_class

    comparison = compare_class(course, assignment)
    pairs = comparison.pairs
    page = course.root / "reports" / f"{assignment}-similar.html"
    write_page(page, template("similar.html").generate(comparison=comparison))
    if target:
        rows = [(p.student, p.other, p.score, " ".join(p.evidence.sentences).replace("`", "")) for p in pairs]
        with replacing_file(target) as file:
            file.write(sheet_bytes(target, [("student", "other", "score", "evidence"), *rows]))

    say(f"Compared {counted(comparison.compared, 'submission')}.")
    if comparison.unreadable:
        say(f"Not compared, as they cannot be read: {', '.join(comparison.unreadable)}")
    if pairs:
        say(f"{counted(len(pairs), 'pair')} to look at. Work can be alike for many reasons.")
    else:
        say("No pair stands out: none has more in common than is usual in this class.")
    for pair in pairs[:_PRINTED]:
        say(
            "\n    ".join(
                [f"  {pair.student} and {pair.other} (score {pair.score:.1f})", *pair.evidence.sentences]
            )
        )
    say(f"Wrote {page}" + (f" and {target}" if target else ""))


COMMANDS = [similar]
