"""Users' text in messages."""

QUOTED_LENGTH = 60  # enough to recognise a line, and short enough for a one-line message


def quoted(text: str) -> str:
    """The start of a user's text, for a message."""
    text = text.strip()
    return repr(text if len(text) <= QUOTED_LENGTH else text[:QUOTED_LENGTH] + "…")
