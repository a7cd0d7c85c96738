"""OCAS journals, and a scripted model that states the ports that they tell of."""

import json
import re

from tests.support.nights import DAY, fact

_SESSION_OR_PORT = re.compile(r"^# session (\S+)|^\[(\d+)\] assistant: The (.+?) listens on (port \d+)", re.MULTILINE)
LESSON = "The lesson is to check the firewall first, so we decided to keep the rule."


def port_facts(text):
    session, facts = None, []
    for heading, line, subject, port in _SESSION_OR_PORT.findall(text):
        session = heading or session
        if line:
            facts.append(fact(subject, "listens on", port, f"{session}:{line}"))
    return {"facts": facts}


def padded(text, length=320):
    return text + " It is as it was." * ((length - len(text)) // 17 + 1)


def write_journal(root, name, content, day=DAY):
    """`name` is `skill/run`, and `content` a document or its very text."""
    skill, run = name.split("/")
    path = root / "commons" / "journals" / f"ocas-{skill}" / day / f"{run}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content, indent=2), encoding="utf-8")
    return path


def substance(service, port):
    return {"journal_type": "Action", "summary": padded(f"The {service} listens on port {port}. {LESSON}")}
