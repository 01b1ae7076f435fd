"""Sending, comparing and showing data.

Each kind of value has one handler in `handlers/`, a subclass of `kind.Kind`. The other modules are the ways
in, and each asks the value's handler: `wire` turns a value into JSON and back, `compare` says how two values
differ, and `show` writes one as it could be typed. A difference is data, a `fault.Fault`. Only `wording`
turns it into a sentence. Some differences are only of `forms`, and `compare.judge` tells those from the rest.
"""
