"""`--forbid` for a variable, which was worked out before any test could watch. So its cells run again."""

from __future__ import annotations

import copy
import linecache
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from ..observe.figures import close_figures, open_figures
from ..observe.recording import Capture
from ..observe.running_shell import running_shell
from ..observe.unattended import captured, unattended
from ..observe.watch import Watch
from ..remote.requests import Message
from ..source import flow, magics


def watch_again(cells: Sequence[str], names: dict[str, Any], forbid: list[str], given: list[str]) -> Message:
    """A report with only `forbidden` and `doubts`. The notebook's variables are left as they were."""
    before = dict(names)
    figures = open_figures()
    read = {name for source in cells for name in flow.names_read(source)}
    for name in sorted(read & names.keys()):
        with suppress(Exception):  # a module or an open file, say
            names[name] = copy.deepcopy(names[name])

    codes = [code for code in map(_compiled, cells) if code]
    watch = Watch(names, forbid=forbid, given=given, is_brief=True)
    try:
        with unattended(), captured(Capture(0), sys.stdout), watch:
            for code in codes:
                with suppress(Exception, SystemExit):
                    exec(code, names)
    finally:
        close_figures(spare=figures)
        for name in names.keys() - before.keys():
            del names[name]
        names.update(before)
    return watch.findings(codes)


def _compiled(source: str) -> Any:
    """None if it is not Python. Its text goes in `linecache`, so that its lines can be quoted."""
    if running_shell():
        source = magics.runnable(source)
    filename = f"<cell {hash(source):x}>"
    linecache.cache[filename] = len(source), None, source.splitlines(keepends=True), filename
    with suppress(SyntaxError, ValueError):
        return compile(source, filename, "exec", dont_inherit=True)
    return None
