"""A task named `cap` in the sample shop."""

FILES = ".agent-runs/cap"
FIX = "echo 'CAP = 10' >> shop/cart.py && git commit -qam cap"


def new_task(project, *more, acceptance="grep -q CAP shop/cart.py"):
    project.cli(
        "task",
        "new",
        "cap",
        "--allow",
        "shop/**",
        "--deny",
        "shop/pricing.py",
        "--acceptance",
        acceptance,
        *more,
    )
    return project.at("../shop-tasks/cap")


def started(project, *more, **options):
    worktree = new_task(project, *more, **options)
    project.cli("task", "start", "cap")
    return worktree


def state(project):
    return project.json("task", "status", "cap")
