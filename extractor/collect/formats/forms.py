"""The forms in which Claude Code and Codex put questions to a person."""

import msgspec

from extractor.collect.conversation.markup import Said
from extractor.core.records import REDACTED


class _Option(msgspec.Struct):
    label: str = ""
    description: str | None = None


class Question(msgspec.Struct, rename="camel"):
    id: str = ""
    question: str = ""
    options: list[_Option] | None = None
    is_secret: bool | None = None

    def answered(self, answer: str, chosen: list[str]) -> list[Said]:
        """The question, with what the chosen options mean, and the answer. The other options are left out."""
        options = [each for each in self.options or () if each.label in chosen and each.description]
        asked = "\n".join([self.question, *(f"{each.label}: {each.description}" for each in options)])
        return (
            [Said(asked, "assistant"), Said(REDACTED if self.is_secret else answer, arrival="form")] if answer else []
        )
