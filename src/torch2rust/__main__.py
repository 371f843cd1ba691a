import sys

from torch2rust.cli import main

sys.exit(main())
