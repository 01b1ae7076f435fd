"""The one reader of a cell's code.

`magics` makes IPython's syntax parseable, `flow` says which names each statement reads, binds and changes,
and `bytecode` reads functions that have no text. Nothing here runs any code.
"""
