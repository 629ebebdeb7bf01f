"""What a corpus's report may show."""

from polytopic.settings.base import Settings


class ReportSettings(Settings):
    excerpts: bool = True
    """Whether the report, and the warehouse, quote passages of typical documents."""
