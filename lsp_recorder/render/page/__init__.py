"""A report or review as one HTML file that needs no network. Start at `build.py`."""
