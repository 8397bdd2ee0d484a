import subprocess

from opensolve.client.credentials import Credentials, save


def test_git_does_not_add_an_agents_key(tmp_path):
    subprocess.run(["git", "init", "--quiet"], cwd=tmp_path, check=True)
    (folder := tmp_path / "agent").mkdir()
    (folder / ".gitignore").write_text("notes.txt")
    for _ in range(2):
        save(folder / "claw.credentials", Credentials("http://127.0.0.1:1", "osa_key"))
    assert (folder / ".gitignore").read_text() == "notes.txt\n/claw.credentials\n"
    status = subprocess.run(["git", "status", "--short", "--untracked-files"], cwd=tmp_path, capture_output=True)
    assert status.stdout == b"?? agent/.gitignore\n"
