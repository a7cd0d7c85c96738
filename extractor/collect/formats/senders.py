"""Tells the owner from other senders in a chat."""

from collections.abc import Iterable


def is_listed(owners: Iterable[str], ids: Iterable[str], channel: str) -> bool:
    """An owner is an id, or `channel:id`. Older transcripts do not say which channel a message came by."""
    plain_ids = [each.lower().removeprefix("@") for each in ids]
    for owner in owners:
        prefix, _, rest = owner.partition(":")
        is_on_its_channel = channel.lower() in ("", prefix)
        if owner.removeprefix("@") in plain_ids or (
            is_on_its_channel and rest.removeprefix("user:").removeprefix("@") in plain_ids
        ):
            return True
    return False
