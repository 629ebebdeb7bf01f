"""What relates the languages of one corpus."""
