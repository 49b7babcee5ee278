"""What the hot paths have done in a process of its own. Each file has one job, as `run`."""
