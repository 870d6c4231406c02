import pytest

from tests.bridge.file_tools import Person, in_one_run


def test_deleting_asks_and_names_what_a_folder_holds(bridge):
    bridge.write("old/a/b.txt", "")
    assert bridge.call("delete_path", path="old")["error"] == "unattended"
    person = Person(bridge)
    assert person.call("delete_path", path="old") == "Deleted old."
    assert "a/b.txt" in person.asked[0].title
    assert not list(bridge.project.iterdir())


@pytest.mark.parametrize("name", ["link", "link/", "folder"])
def test_a_link_is_deleted_and_not_its_target(bridge, name):
    kept = bridge.write("real/f.txt", "kept")
    (bridge.project / "folder").mkdir()
    for link in ("link", "folder/link"):
        (bridge.project / link).symlink_to(kept.parent)
    assert Person(bridge).call("delete_path", path=name).startswith("Deleted")
    assert (kept.read_text(), (bridge.project / name).exists()) == ("kept", False)


@pytest.mark.parametrize("name", [".", "..", "../home", ".git", ".git/HEAD", "nested"])
def test_the_workspace_the_home_and_git_data_are_neither_deleted_nor_moved(bridge, name):
    files = [bridge.write(".git/HEAD", ""), bridge.write("nested/deep/.git/HEAD", "")]
    assert Person(bridge).call("delete_path", path=name) == "refused"
    assert Person(bridge).call("move_path", path=name, to="elsewhere") == "refused"
    assert all(file.exists() for file in files)


def test_work_saved_since_the_read_or_during_the_prompt_is_not_deleted(bridge):
    person, file = Person(bridge), bridge.write("old/a.txt", "")
    person.call("read_file", path="old/a.txt")
    file.write_text("mine")
    assert person.call("delete_path", path="old/a.txt") == "file_changed"
    person.meanwhile = lambda: bridge.write("old/new.txt", "mine too")
    assert person.call("delete_path", path="old") == "file_changed"
    assert len(list(file.parent.iterdir())) == 2


def test_a_move_makes_its_folders_and_remembers_what_was_read(bridge):
    bridge.write("a/f.txt", "one\n")
    results = in_one_run(
        bridge,
        ("read_file", {"path": "a/f.txt"}),
        ("move_path", {"path": "a", "to": "b/c"}),
        ("write_file", {"path": "b/c/f.txt", "content": "two\n"}),
    )
    assert [result["error"] for result in results] == [None] * 3
    assert ((bridge.project / "b/c/f.txt").read_text(), (bridge.project / "a").exists()) == ("two\n", False)


def test_a_link_is_moved_and_not_its_target(bridge):
    kept = bridge.write("f.txt", "")
    (bridge.project / "link").symlink_to("f.txt")
    bridge.call("move_path", path="link", to="renamed")
    assert (bridge.project / "renamed").resolve() == kept


@pytest.mark.parametrize(
    ("path", "to", "error"),
    [
        ("a/f.txt", "g.txt", "already_exists"),
        ("g.txt", "a", "already_exists"),
        ("g.txt", "dangling", "already_exists"),
        ("g.txt", "new/", "bad_arguments"),
        ("a", "a/b", "bad_arguments"),
        ("missing", "b", "not_found"),
        ("g.txt", "../out.txt", "unattended"),
        ("g.txt", ".git/hooks/pre-commit", "refused"),
        ("settings", "b", "unattended"),
        ("github", ".github", "unattended"),
    ],
)
def test_a_move_that_may_not_happen_changes_nothing(bridge, path, to, error):
    for name in ("a/f.txt", "g.txt", "settings/.env", "github/workflows/ci.yml"):
        bridge.write(name, name)
    (bridge.project / "dangling").symlink_to("nowhere")
    before = sorted(bridge.project.rglob("*"))
    assert bridge.call("move_path", path=path, to=to)["error"] == error
    assert sorted(bridge.project.rglob("*")) == before


def test_a_file_that_appears_during_the_prompt_is_not_overwritten(bridge):
    bridge.write("a.txt", "a")
    person = Person(bridge)
    person.meanwhile = lambda: bridge.write("b.txt", "mine")
    assert person.call("move_path", path="a.txt", to="b.txt") == "already_exists"
    assert (bridge.project / "b.txt").read_text() == "mine"
