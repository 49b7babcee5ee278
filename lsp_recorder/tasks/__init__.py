"""Change sessions: a contract, a worktree, a checkpoint and gates."""
