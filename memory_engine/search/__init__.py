"""Recall: the glyphs that answer a question."""
