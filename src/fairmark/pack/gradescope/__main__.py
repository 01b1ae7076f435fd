"""What the zip's scripts call: `python -m fairmark.pack.gradescope ROOT [--solution]`."""

import sys
from pathlib import Path

from fairmark.basics.errors import FairmarkError
from fairmark.nbcompat.quick_import import import_nbgrader

if __name__ == "__main__":
    import_nbgrader()
    from fairmark.pack.gradescope.run import check_solution, run

    try:
        if sys.argv[2:] == ["--solution"]:
            check_solution(Path(sys.argv[1]))
        else:
            sys.exit(run(Path(sys.argv[1])))
    except FairmarkError as error:
        sys.exit(str(error))
