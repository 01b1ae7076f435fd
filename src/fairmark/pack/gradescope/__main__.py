"""What the zip's scripts call: `python -m fairmark.pack.gradescope ROOT [--solution]`."""

import sys
from pathlib import Path

from fairmark.basics.errors import FairmarkError

if __name__ == "__main__":
    # jsonschema would spend seconds of a half CPU on a grammar for IRIs, which no notebook schema uses.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    from fairmark.pack.gradescope.run import check_solution, run

    try:
        if sys.argv[2:] == ["--solution"]:
            check_solution(Path(sys.argv[1]))
        else:
            sys.exit(run(Path(sys.argv[1])))
    except FairmarkError as error:
        sys.exit(str(error))
