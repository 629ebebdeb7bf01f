"""One file per topic method."""
