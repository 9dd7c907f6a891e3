"""Exact indexes: postings, the lines that past changes edited, and BM25."""
