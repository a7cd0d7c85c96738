"""The citation gate: the session exists, and the cited lines hold a few of its turns."""

import re
from collections.abc import Mapping

from extractor.core.records import Citation, Turn
from extractor.verify.gates.schema import Draft, one_line
from extractor.verify.reading.session import Session

MAX_CITED = 12  # turns
_LINES_ONLY = re.compile(r"[Ll\d\s,.–—-]+")
_MIN_SESSION_PREFIX = 4  # characters; a shorter one is unique only by luck


def citation(draft: Draft, sessions: Mapping[str, Session]) -> tuple[Citation, list[Turn]]:
    """The citation, with its session's whole id, and its turns. Raises ValueError."""
    source = _read_source(draft.source)
    session = _session(source.session, sessions)
    turns = session.cited(source)
    if not turns:
        raise ValueError(
            f"those lines hold no turn; turns run from {session.turns[0].line} to {session.turns[-1].line}"
        )
    if len(turns) > MAX_CITED:
        raise ValueError(f"it cites {len(turns)} turns; cite at most {MAX_CITED}, those that support it")
    return Citation(session.name, source.ranges), turns


def _session(name: str, sessions: Mapping[str, Session]) -> Session:
    if name in sessions:
        return sessions[name]
    prefix = name.casefold().removeprefix("session ").rstrip(".…")
    matching = [session for full, session in sessions.items() if full.casefold().startswith(prefix)]
    if len(matching) > 1 and len(prefix) >= _MIN_SESSION_PREFIX:
        raise ValueError(f"{len(matching)} sessions begin with {name!r}; give the whole id")
    if not matching or len(prefix) < min(_MIN_SESSION_PREFIX, len(matching[0].name)):
        raise ValueError(f"there is no session {name!r} among the days that were read")
    return matching[0]


def _read_source(source: object) -> Citation:
    """Read `id:3-5`, or several such of one session, in a list or in one text. Raises ValueError."""
    if source is None:
        raise ValueError("it has no `source`; give SESSION:LINE or SESSION:FIRST-LAST")
    written = ",".join(map(one_line, source)) if isinstance(source, list) else one_line(source)
    first, *others = (piece.strip(" []") for piece in re.split(r"[,;]", written.rstrip(",; ")))
    citations = [Citation.parse(first)]
    session = citations[0].session
    citations += [Citation.parse(f"{session}:{piece}" if _LINES_ONLY.fullmatch(piece) else piece) for piece in others]
    if any(citation.session != session for citation in citations):
        raise ValueError("it cites more than one session; state one fact for each")
    return Citation(session, tuple(lines for citation in citations for lines in citation.ranges))
