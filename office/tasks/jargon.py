"""Paperclip's notes on its own bookkeeping, which a thread leaves out. The task's state says what matters."""

import re

from office.paperclip.models import Comment

_WORKSPACE_NOTICE = "## Workspace Ready\n"  # Paperclip posts this under the agent's name.
_BOOKKEEPING = re.compile(r"disposition|execution path|liveness continuation|Assigned Orphan Blocker")


def is_jargon(comment: Comment) -> bool:
    if comment.author_type == "user":
        return False
    if comment.body.startswith(_WORKSPACE_NOTICE):
        return True
    return not comment.author_agent_id and bool(_BOOKKEEPING.search(comment.body))
