"""A start in a folder without memory is pointed to the project that may have it."""

from tests.support.sessions import Session, compile_, git, repository, run


def test_a_clone_through_an_ssh_alias_is_told_how_to_join_its_project(tmp_path):
    first = repository(tmp_path / "first", "https://example.org/growers/orchard.git")
    Session(first).work("weigh the crates")
    compile_()
    aliased = repository(tmp_path / "aliased", "git@work:growers/orchard.git")
    namesake = repository(tmp_path / "namesake", "git@work:rivals/orchard.git")

    assert "project link" not in run("briefing", folder=namesake)
    command = Session(aliased).start().partition("`memwiki ")[2].partition("`")[0]
    run(*command.split(), folder=aliased)

    assert "weigh the crates" in run("briefing", folder=aliased)


def test_a_start_in_a_submodule_is_pointed_to_the_handoff_around_it(shop, tmp_path):
    scales = repository(tmp_path / "scales")
    git(shop, "-c", "protocol.file.allow=always", "submodule", "add", scales, "vendor/scales")
    Session(shop).work("weigh the crates")
    compile_()

    told = Session(shop / "vendor/scales").start()

    assert "submodule of shop" in told
    assert "Weigh the crates" in told
    Session(shop / "vendor/scales").work("calibrate the scales")
    compile_()
    assert "submodule" not in Session(shop / "vendor/scales").start()
