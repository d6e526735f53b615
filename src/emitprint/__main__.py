"""`python -m emitprint`, which is how torchrun starts the command line."""

import sys

from emitprint.cli import main

if __name__ == "__main__":
    sys.exit(main())
