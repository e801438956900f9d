import sys

from muse_app.cli import main

sys.exit(main())
