"""When a result was made, and by which command."""

import shlex
from datetime import UTC, datetime


def command_line(*words: str) -> str:
    return shlex.join(["parabench", *words])


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
