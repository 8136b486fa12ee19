"""Paperclip's own adapters for some harnesses refuse to start a launcher. Pi's adapter carries those."""

import json

from office.harnesses.transcript import Transcript

CARRIER = "pi_local"


def last_line(transcript: Transcript) -> str:
    """The one event from which the adapter takes a run's tokens, cost and last words."""
    used = transcript.usage
    usage = {
        "input": used.input + used.cache_write,
        "output": used.output,
        "cacheRead": used.cache_read,
        "cost": {"total": used.reported_usd or 0},
    }
    return json.dumps({"type": "turn_end", "message": {"content": transcript.last_text, "usage": usage}})
