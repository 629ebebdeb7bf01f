"""The logger of progress lines and warnings, which the command line prints. They quote no document."""

import logging

progress = logging.getLogger("polytopic.progress")
