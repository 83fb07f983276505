import sys

from lexmed.cli import main

sys.exit(main())
