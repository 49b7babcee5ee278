"""Where a change can have caused an error, so that a server is asked about nothing else."""
