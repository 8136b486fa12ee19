"""Plans that are paid by the month and used with a key. Their tokens are no money spent."""

import re

_PROVIDERS = re.compile(r"kimi-(for-)?coding|opencode-go|zai-coding-cn|[\w-]+-(coding|code|token)-plan[\w-]*")


def is_plan(provider: str) -> bool:
    return bool(_PROVIDERS.fullmatch(provider))
