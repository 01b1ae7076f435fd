"""Run as a script in a notebook's folder: runs the cells given on stdin, and prints what each showed."""

import contextlib
import io
import json
import sys

from IPython.core.displayhook import DisplayHook
from IPython.core.interactiveshell import InteractiveShell

if __name__ == "__main__":
    told = json.load(sys.stdin)
    if told["as_student"]:
        sys.modules["fairmark"] = None
    sys.path[0] = ""
    InteractiveShell.enable_gui = lambda *_: None
    # As in Jupyter, pandas lays tables out for a notebook, and a last line's value is not on stdout.
    InteractiveShell.kernel = None
    DisplayHook.write_output_prompt = lambda _: None
    DisplayHook.write_format_data = lambda _, data, __: print(data["text/plain"], file=sys.stderr)
    shell, shown = InteractiveShell.instance(), []
    for source in told["cells"]:
        with contextlib.redirect_stdout(io.StringIO()) as output, contextlib.redirect_stderr(output):
            failed = not shell.run_cell(source, store_history=True).success
        shown.append(f"FAILED {output.getvalue()}" if failed else output.getvalue())
    print(json.dumps(shown))
