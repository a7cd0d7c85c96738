"""Decides which of the proposed facts are kept. A fact goes through these in order:

exact.py        what code can know: its shape (draft.py), citation.py, values.py, its dates (dating.py), no secret
neighbours.py   the known facts that it may repeat or replace
judge.py        what takes understanding, by model_judge.py or local_judge.py, which are shown passages.py
decide.py       from the verdict to a rejection, a line, or a wait for review
admit.py        into the memory, in the order of timeline.py
"""
