"""What memory has to say about a change. `examine.py` lists the detectors."""
