"""What the Dagster UI loads: the definitions of the project folder in POLYTOPIC_PROJECT."""

import os
from pathlib import Path

from .demo import DEMO_FOLDER
from .jobs import build_definitions

defs = build_definitions(Path(os.environ.get("POLYTOPIC_PROJECT", DEMO_FOLDER)).resolve())
