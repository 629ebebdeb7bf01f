"""Typed settings, as `polytopic.toml` holds them."""

from polytopic.settings.base import Settings
from polytopic.settings.community import CommunitySettings
from polytopic.settings.fit import FitSettings
from polytopic.settings.nightly import UpdateSettings
from polytopic.settings.reading import ReadSettings
from polytopic.settings.report import ReportSettings
from polytopic.settings.text import TextSettings

__all__ = ["CommunitySettings", "CorpusSettings", "FitSettings", "ReadSettings", "Settings", "TextSettings"]


class CorpusSettings(ReadSettings, FitSettings, UpdateSettings):
    """One `[corpora.NAME]` table."""

    report: ReportSettings = ReportSettings()
