"""Seeing what the student's code does, from inside its own process.

Each module watches one thing while a call or a cell runs: its lines (`watch`), the names that it may not use
(`forbidden`), what it prints and draws (`recording`, `figures`), its random numbers (`chance`) and its time
(`time_limit`). `where` finds the student's own line in a traceback, and `outcome` holds what came of a call.
"""
