"""Small pieces of scenarios with a remote."""

from tests.support.player import Player


def work(project, name):
    agent = Player(project, f"Ask-{name}")
    agent.bash("cat shop/pricing.py")
    agent.write(f"{name}.py", f"{name}_first = 1\n{name}_second = 2\n")
    agent.commit(name)
    return agent


def serve_hook(remote, script):
    remote.write("hooks/update", f"#!/bin/sh\n{script}\n")
    (remote.root / "hooks/update").chmod(0o755)
