"""The fixtures that run a command on a table, for tests in any folder."""

import os
import sys

from experts_support import combine, portfolio  # noqa: F401
from play_support import play  # noqa: F401

# The command looks on PATH for the converters, which are installed beside this interpreter.
os.environ["PATH"] += os.pathsep + os.path.dirname(sys.executable)
