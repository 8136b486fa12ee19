"""Comments that office writes by itself. Paperclip stores them under the person's name."""

from office.base.marks import FROM_OFFICE as FROM_OFFICE


def is_from_office(text: str) -> bool:
    return text.startswith(FROM_OFFICE)


def without_mark(text: str) -> str:
    return text.removeprefix(FROM_OFFICE).lstrip()
