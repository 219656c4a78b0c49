"""Which folders are one project."""

import pytest

from tests.support.sessions import (
    Session,
    ask,
    commit_all,
    compile_,
    git,
    invoke,
    refusal,
    repository,
    run,
)


def project_id(folder):
    folder.mkdir(parents=True, exist_ok=True)
    return ask("status", folder=folder)["project"]["id"]


def remembers(folder):
    return "port the CSV exporter" in Session(folder).start()


def test_worktrees_and_subfolders_are_one_project_unless_a_marker_says_so(shop, tmp_path):
    git(shop, "worktree", "add", tmp_path / "wt-7")
    assert len({project_id(it) for it in (shop, shop / "pkg" / "api", tmp_path / "wt-7")}) == 1

    Session(shop).work("port the CSV exporter")
    (shop / "pkg" / "api" / ".memwiki.toml").write_text('project = "api"')

    assert remembers(tmp_path / "wt-7")
    assert not remembers(shop / "pkg" / "api")


def test_unrelated_projects_stay_apart_whatever_their_names(tmp_path, home):
    folders = [repository(tmp_path / it / "app", f"git@example.org:{it}/app") for it in "ns"]
    folders += [tmp_path / "w" / name for name in ("財務", "設計", "a-b", "a/b")]
    for folder in folders:
        folder.mkdir(parents=True, exist_ok=True)
        Session(folder).work("port the CSV exporter")

    names = [project["name"] for project in ask("project", "list")]

    assert sorted(names) == sorted(["app", "app", "財務", "設計", "a-b", "b"])
    assert "Several projects are called 'app'" in refusal("handoff", "--project", "app")


def test_a_renamed_repository_and_another_clone_keep_the_memory(shop, tmp_path):
    Session(shop).work("port the CSV exporter")
    compile_()
    assert remembers(shop.rename(tmp_path / "shop-v2"))

    over_ssh = repository(tmp_path / "one", "git@example.org:Team/shop.git")
    over_https = repository(tmp_path / "two", "https://dev:secret@example.org/team/shop")
    assert project_id(over_ssh) == project_id(over_https)


def test_a_folder_keeps_its_memory_through_init_commit_remote_and_marker(tmp_path):
    (folder := tmp_path / "shop").mkdir()
    Session(folder).work("port the CSV exporter")
    compile_()
    for step in (
        lambda: git(folder, "init"),
        lambda: commit_all(folder),
        lambda: git(folder, "remote", "add", "origin", "git@example.org:team/shop"),
        lambda: git(folder, "remote", "set-url", "origin", "git@example.org:team/store"),
        lambda: (folder / ".memwiki.toml").write_text('project = "Store"'),
    ):
        step()
        assert remembers(folder)
    assert remembers(repository(tmp_path / "clone", "https://example.org/team/store"))


def test_a_moved_plain_folder_is_offered_a_link(tmp_path):
    (folder := tmp_path / "ledger").mkdir()
    Session(folder).work("port the CSV exporter")
    compile_()
    moved = folder.rename(tmp_path / "ledger-v2")

    offer = Session(moved).start().partition("`memwiki ")[2].partition("`")[0]
    run(*offer.split(), folder=moved)

    assert remembers(moved)
    assert "one project already" in run(*offer.split(), folder=moved)


def test_a_marker_cannot_reach_into_the_project_of_another_remote(tmp_path):
    ours, theirs = (repository(tmp_path / it, f"git@example.org:{it}/x") for it in ("a", "b"))
    for folder in (ours, theirs):
        (folder / ".memwiki.toml").write_text('project = "shop"')
    Session(ours).work("port the CSV exporter")
    compile_()

    assert not remembers(theirs)


def test_renaming_moves_no_file_and_refuses_a_name_in_use(shop):
    handoff = Session(shop).work("port the CSV exporter").handoff
    run("write-page", "--project", "other", "--path", "notes/a", "--body", "Some text.")

    run("project", "rename", "Book shop", folder=shop)

    assert handoff.exists()
    assert "CSV exporter" in run("handoff", "--project", "book shop")
    assert "CSV exporter" in run("handoff", "--project", "book shop", "list")
    assert "is taken" in refusal("project", "rename", "other", "Book shop")
    assert "no project called 'shop'" in refusal("handoff", "--project", "shop")


@pytest.mark.parametrize(
    "command", ["search SQLite", "read-page --path decisions/db", "briefing", "status"]
)
def test_the_first_read_after_a_remote_is_added_finds_the_pages(shop, command):
    run("write-page", "--path", "decisions/db", "--pinned", "--body", "# SQLite", folder=shop)
    git(shop, "remote", "add", "origin", "https://example.com/x/late")

    answer = run(*command.split(), folder=shop)

    assert ("1 decision" if command == "status" else "SQLite") in answer


def test_the_first_write_after_a_remote_is_added_changes_the_same_page(shop, home):
    run("write-page", "--path", "decisions/db", "--pinned", "--body", "# SQLite", folder=shop)
    git(shop, "remote", "add", "origin", "https://example.com/x/late")

    assert ask("write-page", "--path", "decisions/db", "--body", "# MySQL", folder=shop)["pinned"]
    assert len(list(home.wiki.glob("projects/*/decisions/db.md"))) == 1


def test_a_write_says_when_it_makes_a_project():
    write = ("write-page", "--project", "Tpyo", "--path", "notes/a", "--body", "Some text.")

    assert "Made a new project, 'Tpyo'" in invoke(*write).stderr
    assert invoke(*write).stderr == ""
