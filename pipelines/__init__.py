"""Definitions, jobs, the planner, the command line and the demo."""
