"""What the Dagster UI loads: the definitions of the project folder in POLYTOPIC_PROJECT."""

import os

import dagster as dg

from .demo import DEMO_FOLDER
from .deployment import build_definitions

defs = dg.Definitions.merge(
    build_definitions(os.environ.get("POLYTOPIC_PROJECT", DEMO_FOLDER)), dg.Definitions(executor=dg.in_process_executor)
)
