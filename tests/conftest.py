"""The fixtures that run a command on a table, for tests in any folder."""

from experts_support import combine, portfolio  # noqa: F401
from play_support import play  # noqa: F401
