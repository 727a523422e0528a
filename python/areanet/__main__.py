"""The `areanet` command."""

import signal
import sys

from . import _native


def main() -> int:
    # Python's handler would only set a flag that nothing reads until the command has ended.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(sys.argv)


if __name__ == "__main__":
    sys.exit(main())
