"""Decides which of the proposed facts are kept. A fact goes through these in order:

exact.py    what code can know: its shape and citation (draft.py), its values (values.py), its dates, no secret
judge.py    what takes understanding, by model_judge.py or local_judge.py, which are shown passages.py
decide.py   from the verdict to a rejection, a line, or a wait for review
admit.py    into the memory, where the times of the evidence order two values
"""
