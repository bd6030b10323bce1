"""The subcommands, and the way in which they speak. Nothing here imports anything heavy."""

import sys


def tell(message: str) -> None:
    print(f"gazechain: {message}", file=sys.stderr)
