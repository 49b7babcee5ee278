"""The reasons for a commit: which words are kept, which lines they are about, and which to show.

`keep.py` chooses passages by structure when a note is written. `Reasons`, in `ties.py`, ties them
to edits when it is read, and `rank.py` picks the few for one line. No I/O, and no model.
"""
