"""A scripted judge, for faults and accounting. It says nothing about any model's quality."""

import re

_FACT = re.compile(r"^([FK]\d+) (?:\[.*?\]|\(.*?\)) (.*)", re.MULTILINE)


def is_for_the_judge(text):
    return bool(re.search(r"^F1 \[", text, re.MULTILINE))


def verdicts(text, **changes):
    """Every fact passes as the owner's word. With one subject, equal numbers are the same and others replace."""
    lines = dict(_FACT.findall(text))
    found = []
    for label, line in lines.items():
        compared = "".join(line.split(" // compare ")[1:]).split()
        related = [other for other in compared if _subject(lines[other]) == _subject(line)]
        same = [other for other in related if _numbers(lines[other]) == _numbers(line)]
        verdict = {"fact": label, "reason": "scripted", "support": "whole", "lasting": "yes", "basis": "owner"}
        verdict |= {"rule": "no", "same": same, "replaces": [other for other in related if other not in same]}
        given = {key: value(compared) if callable(value) else value for key, value in changes.items()}
        found += [verdict | given] if label.startswith("F") else []
    return {"verdicts": found}


def judging(script, judge=verdicts):
    """A server's script that proposes with `script` and judges with `judge`."""
    return lambda text: judge(text) if is_for_the_judge(text) else script(text)


def _subject(line):
    return line.split(" | ")[0].lower()


def _numbers(line):
    return re.findall(r"\d+", line.split(" // ")[0])
