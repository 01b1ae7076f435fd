"""What the instructor's side works out, with no process of a student's at hand.

graders       loading a course's graders/ folder
solution      from a notebook's text and its solution's run, how each `%%judge` cell is run and marked
charge_once   whose fault a failure is, when one answer builds on another
audit         proving that the checks pass right answers and catch wrong ones
"""
