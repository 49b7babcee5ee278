"""One file for each kind of finding. Its row is in `model/finding_kinds.py`."""
