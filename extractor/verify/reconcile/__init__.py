"""Whether a new fact repeats, replaces or merely resembles one that is known. judge.py decides.

A fact is read into a Statement (layout.py, reading.py), and together with its cited turns is an Account.
Two accounts make a Contrast, which repeats.py and replacements.py judge.
"""
