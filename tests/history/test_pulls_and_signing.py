"""Sharing that needs no step of the user's: after a pull, in a partial clone, and with signing."""

import os
import subprocess

import pytest

from lsp_recorder.git.repo import GitError, Repo
from lsp_recorder.git.signing import sign_tip
from tests.support.player import Player
from tests.support.sharing import serve_hook, work
from tests.support.world import eventually, prompts

SQUASH = "git merge -q --squash origin/topic && git commit -qm 'Both (#1)'"
REBASE = "git cherry-pick ..origin/topic"
ONLY_SIGNED = (
    'git cat-file commit "$3" | grep -q ^gpgsig || { echo "Commits must be signed" >&2; exit 1; }'
)


@pytest.mark.parametrize("pull", ["git pull -q", "git pull -q --rebase"])
@pytest.mark.parametrize("merge", [SQUASH, REBASE], ids=["squash", "rebase"])
def test_records_follow_a_forges_merge_after_a_pull(world, project, remote, merge, pull):
    project.git("checkout", "-qb", "topic")
    work(project, "one")
    work(project, "two")
    project.sh("git push -q origin topic && lsp-recorder sync")
    forge = world.clone(remote.root, "forge")
    forge.sh(f"git commit -q --allow-empty -m other && {merge}")
    forge.sh("echo '# later' >> one.py && git commit -qam later && git push -q origin main :topic")

    teammate = world.clone(remote.root, "teammate", "--no-local")
    teammate.cli("init")
    assert "no record" in teammate.cli("why", "one.py:1").stdout
    teammate.cli("sync", "--fetch")
    project.sh(f"git checkout -q main && {pull} && git branch -qD topic")
    for clone in (project, teammate):
        assert "Ask-one" in clone.cli("why", "one.py:1").stdout
        assert {each["outcome"] for each in clone.json("recall", "one.py")["episodes"]} == {
            "committed"
        }
        assert clone.report("HEAD")["sessions"] == []


@pytest.mark.matrix
def test_a_blobless_clone_reads_like_a_full_one(world, project, remote):
    remote.git("config", "uploadpack.allowFilter", "true")
    remote.git("config", "uploadpack.allowAnySHA1InWant", "true")
    agent = Player(project, "Charge tax")
    agent.edit("shop/pricing.py", "list[int])", "list[int], tax: int)")
    agent.commit("Tax")
    project.sh("sed -i '1i # cents' shop/*.py && git commit -qam Cents && git push -q")
    project.cli("sync")

    clone = world.clone(remote.root.as_uri(), "blobless", "--filter=blob:none")
    assert "Received 1 record" in clone.cli("sync", "--fetch").stdout
    assert "Charge tax" in clone.cli("why", "shop/pricing.py:2").stdout
    assert clone.json("review", "HEAD~")["findings"] == project.json("review", "HEAD~")["findings"]

    clone.cli("init")
    work(clone, "more")
    clone.sh("git push -q && lsp-recorder sync")
    project.sh("git pull -q && lsp-recorder sync --fetch")
    assert prompts(project.report("HEAD")) == ["Ask-more"]


def sign_with_ssh(project, passphrase):
    key = project.world.folder / f"key{passphrase}"
    project.run("ssh-keygen", "-q", "-t", "ed25519", "-N", passphrase, "-f", key)
    for name, value in (
        ("gpg.format", "ssh"),
        ("user.signingkey", key),
        ("commit.gpgsign", "true"),
    ):
        project.git("config", name, value)


@pytest.mark.matrix
def test_a_refusal_is_quoted_and_notes_are_signed_if_the_user_signs(project, remote):
    work(project, "one")
    project.git("push")
    serve_hook(remote, ONLY_SIGNED)
    assert "Commits must be signed" in project.cli("sync", status=2).stderr

    sign_with_ssh(project, "")
    assert len(project.json("sync")["sent"]) == 1
    project.cli("init", "--sync-on-push")
    work(project, "two")
    project.git("push")
    eventually(lambda: "Ask-two" in remote.note())


@pytest.mark.matrix
def test_a_locked_key_blocks_no_commit_and_asks_nobody_in_the_background(world, project, remote):
    world.script("askpass", f": > {world.folder}/asked")
    world.env |= {"SSH_ASKPASS": str(world.bin / "askpass"), "DISPLAY": ":99"}
    project.cli("init", "--sync-on-push")
    sign_with_ssh(project, "locked")
    Player(project, "Ask-one").write("one.py", "one = 1\n")
    project.sh("git add -A && git commit -q --no-gpg-sign -m one && git push -q")

    [missed] = eventually(lambda: project.json("status")["missed"])
    assert "could not be signed" in missed and "Ask-one" in project.note()
    assert remote.note() == "" and not (world.folder / "asked").exists()


@pytest.mark.matrix
def test_gpg_is_kept_from_starting_its_pinentry(world, project, monkeypatch, tmp_path_factory):
    home = tmp_path_factory.mktemp("gpg")  # a socket's path must be short
    world.script("pinentry", f": > {world.folder}/asked")
    (home / "gpg-agent.conf").write_text(f"pinentry-program {world.bin}/pinentry\n")
    world.env["GNUPGHOME"] = str(home)
    generate = "gpg --batch --pinentry-mode loopback --passphrase locked --quick-gen-key"
    try:
        project.sh(f"{generate} 'Dev <dev@example.com>' ed25519 && git config commit.gpgsign true")
        monkeypatch.setattr(os, "environ", world.env)
        with pytest.raises(GitError, match="could not be signed"):
            sign_tip(Repo.at(project.root), "refs/heads/main", may_ask=False)
        assert not (world.folder / "asked").exists()
        with pytest.raises(GitError):
            sign_tip(Repo.at(project.root), "refs/heads/main", may_ask=True)
        assert (world.folder / "asked").exists()
    finally:
        subprocess.run(["gpgconf", "--kill", "all"], env=world.env)
