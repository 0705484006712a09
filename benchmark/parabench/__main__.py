"""The entry point. It imports the commands itself, so that Ctrl-C while they load ends as quietly as a later one."""

import sys

lazy from parabench.cli import main as commands


def main() -> None:
    try:
        commands()
    except KeyboardInterrupt:
        sys.exit("\nAborted!")


if __name__ == "__main__":
    main()
