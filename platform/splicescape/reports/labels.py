"""Users' names in figures."""

_LONGEST = 40


def literal(name: object) -> str:
    """Matplotlib would read what lies between two dollar signs as a formula. A long path keeps its end."""
    text = str(name)
    if len(text) > _LONGEST:
        text = "\N{HORIZONTAL ELLIPSIS}" + text[1 - _LONGEST :]
    return text.replace("$", r"\$")
