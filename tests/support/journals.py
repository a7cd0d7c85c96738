"""OCAS journals, and a scripted model that states the ports that they tell of."""

import json

from tests.support import nights
from tests.support.nights import DAY

LESSON = "The lesson is to check the firewall first, so we decided to keep the rule."


def port_facts(text):
    return nights.port_facts(text, role="assistant")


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
