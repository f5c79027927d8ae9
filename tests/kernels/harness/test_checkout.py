"""Getting a rerun's code from real git repositories and folders."""

import subprocess

import pytest

from kernelhouse.kernels.api import KernelBenchOptions, OptionError

FILE = "KernelBench/level1/1_A.py"


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    return subprocess.check_output(["git", "-C", folder, *identity, *arguments], text=True).strip()


@pytest.fixture
def clone(tmp_path):
    """A working tree, and its two commits."""
    root, commits = tmp_path / "clone", []
    (root / FILE).parent.mkdir(parents=True)
    (root / "KernelBench/link").symlink_to("../elsewhere")
    git(root, "init", "--quiet")
    for text in ("old", "new"):
        (root / FILE).write_text(text)
        git(root, "add", ".")
        git(root, "commit", "--quiet", "-m", text)
        commits.append(git(root, "rev-parse", "HEAD"))
    return root, *commits


@pytest.fixture
def check_out(tmp_path_factory):
    def check_out(repo=None, revision=None):
        options = KernelBenchOptions(repo=repo and str(repo), revision=revision)
        return options.check_out(["KernelBench"], tmp_path_factory.mktemp("scratch"))

    return check_out


def test_any_revision_of_an_address_or_a_clone(clone, check_out):
    root, old, new = clone
    for repo in (root.as_uri(), root, root / ".git"):
        for revision, commit, text in (("HEAD", new, "new"), (old[:7], old, "old"), ("HEAD~1", old, "old")):
            checkout = check_out(repo, revision)
            assert (checkout.commit, (checkout.folder / FILE).read_text()) == (commit, text)
            assert checkout.repository is None
            assert not (checkout.folder / "KernelBench/link").is_symlink()
        with pytest.raises(OptionError, match=r"^revision: .* has no revision 'absent'"):
            check_out(repo, "absent")


def test_a_working_tree_has_a_commit_only_while_it_is_unchanged(clone, check_out):
    root, _, new = clone
    git(root, "remote", "add", "origin", "https://user:secret@example.invalid/fork")
    clean = check_out(root)
    assert (clean.commit, clean.repository) == (new, "https://example.invalid/fork")
    assert f"from {root} at commit {new}" in clean.notice("it", confined=True)
    (root / FILE).write_text("edited")
    edited = check_out(root)
    assert (edited.commit, (edited.folder / FILE).read_text()) == (None, "edited")


def test_a_clones_filter_sees_no_secret_and_if_it_fails_no_commit_is_claimed(clone, check_out, monkeypatch):
    root, *_ = clone
    monkeypatch.setenv("KERNELHOUSE_FLEET_REDIS_URL", "secret")
    (root / ".git/info").mkdir(exist_ok=True)
    (root / ".git/info/attributes").write_text("*.py filter=tool\n")
    git(root, "config", "filter.tool.clean", 'echo "[$KERNELHOUSE_FLEET_REDIS_URL]" > seen; false')
    git(root, "config", "filter.tool.required", "true")
    (root / FILE).write_text("NEW")  # of the same size, so git has to read it
    assert check_out(root).commit is None
    assert (root / "seen").read_text() == "[]\n"


def test_the_settings_are_the_defaults(clone, check_out, monkeypatch):
    root, old, new = clone
    monkeypatch.setenv("KERNELHOUSE_KERNELBENCH_REPO", root.as_uri())
    monkeypatch.setenv("KERNELHOUSE_KERNELBENCH_REVISION", old)
    assert (check_out().commit, check_out(root).commit) == (old, new)


def test_what_is_no_repository_is_refused(tmp_path, check_out):
    for repo, message in (
        (tmp_path / "absent", "neither a folder nor a git address"),
        ((tmp_path / "absent").as_uri(), "git could not read it"),
        ("--upload-pack=true", "git cannot take"),
    ):
        with pytest.raises(OptionError, match=f"^repo: .*{message}"):
            check_out(repo)
