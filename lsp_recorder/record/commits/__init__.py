"""Links sessions to commits, chooses and maps their steps, and carries records across rewrites."""
