"""The `mdbrain` program, and `python -m mdbrain`."""

import atexit
import gc
import sys

_COLLECT_AFTER_OBJECTS = 100_000


def main() -> None:
    # Most of a command's objects are imported modules, and searching them for garbage costs a tenth of its time.
    gc.set_threshold(_COLLECT_AFTER_OBJECTS)
    atexit.register(gc.freeze)
    try:
        from mdbrain.cli.main import run

        run()
    except KeyboardInterrupt:  # before any command had started
        sys.exit(130)


if __name__ == "__main__":
    main()
