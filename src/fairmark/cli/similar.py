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
        rows = [
            (p.student, p.other, p.score, " ".join(p.evidence.sentences).replace("`", ""))
            for p in [*pairs, *comparison.within_groups]
        ]
        with replacing_file(target) as file:
            file.write(sheet_bytes(target, [("student", "other", "score", "evidence"), *rows]))

    say(f"Compared {counted(comparison.compared, 'submission')}.")
    if comparison.unreadable:
        say(f"Not compared, as they cannot be read: {', '.join(comparison.unreadable)}")
    if standing_out := sum(pair.stands_out for pair in pairs):
        say(f"{counted(standing_out, 'pair')} to look at. Work can be alike for many reasons.")
    else:
        say("No pair stands out from this class. These are the closest." if pairs else "No two are alike.")
    for pair in pairs[:_PRINTED]:
        who = f"{comparison.names[pair.student]} and {comparison.names[pair.other]}"
        say("\n    ".join([f"  {who} (score {pair.score:.1f})", *pair.evidence.sentences]))
    say(f"Wrote {page}" + (f" and {target}" if target else ""))


COMMANDS = [similar]
