#!/usr/bin/env python
import sys

from lexmed.cli import main

if __name__ == "__main__":
    sys.exit(main())
