"""Which project a place belongs to. Two machines derive the same one without talking."""

import os
from pathlib import Path, PureWindowsPath

from memwiki.wiki.projects import Project, Projects
from memwiki_hooks import files
from memwiki_hooks.observation import Json, Place
from memwiki_hooks.place import place_key


def identify(projects: Projects, place: Place) -> Project:
    """The project of a place, whether or not the wiki has it yet. Writes nothing."""
    last = _last_seen(projects, place)
    project = Project(**last["project"]) if last.get("key") == place_key(place) else _derive(place)
    return projects.get(project.folder) if projects.exists(project) else project


def has_changed(projects: Projects, place: Place) -> bool:
    """Whether `register` has pages to bring along from what this checkout was before."""
    return _earlier(projects, place) is not None


def register(projects: Projects, place: Place) -> tuple[Project, list[str]]:
    """Identify, and join what this checkout was before its first commit, remote or marker.

    Also returns the wiki paths written. The caller must hold the ingest lock.
    """
    project = identify(projects, place)
    if _last_seen(projects, place).get("key") == place_key(place):
        return project, []
    earlier = _earlier(projects, place)
    written = projects.link(earlier, project) if earlier else []
    seen = {"key": place_key(place), "created": place["created"], "project": vars(project)}
    files.write_json(_memory(projects, place), {"anchor": _anchor(place), **seen})
    return project, written


def by_name(projects: Projects, name: str) -> Project:
    """What `--project NAME` means: a known project, or else a new one of that name."""
    return projects.named(name) or Project.derive(f"name:{name.strip().casefold()}", name.strip())


def orphans(projects: Projects) -> list[Project]:
    """Projects known only by a folder of this machine that is no longer there."""
    folder = projects.home.state / "places"
    seen = (
        files.read_json(str(folder / name), "project")
        for name in sorted(files.names_in(str(folder)))
    )
    found = (Project(**last["project"]) for last in seen if last)
    return [
        project
        for project in found
        if project.identity.startswith("path:")
        and not os.path.exists(project.identity.removeprefix("path:"))
        and projects.exists(project)
        and len(projects.family(project)) == 1
    ]


def _earlier(projects: Projects, place: Place) -> Project | None:
    last = _last_seen(projects, place)
    if not last or last.get("key") == place_key(place):
        return None
    earlier = Project(**last["project"])
    # Another repository may since have been put at the same path.
    is_same = last["created"] in (0, place["created"])
    return earlier if is_same and projects.exists(earlier) else None


def _derive(place: Place) -> Project:
    name, remote, top = place["name"], place["remote"], _top(place)
    if name:
        # A marker is repository content: it must not reach into another remote's project.
        scope = f"marker:{remote}#" if remote else "name:"
        return Project.derive(scope + name.casefold(), name)
    if remote:
        return Project.derive(f"remote:{remote}", remote.rpartition("/")[2])
    folder_name = PureWindowsPath(top).name.removesuffix(".git") or "root"
    if place["commit"]:
        from memwiki_hooks.git import git  # most commands never start a process

        arguments = ("rev-list", "--max-parents=0", "--first-parent", place["commit"], "--")
        if root_commit := git(place["git_dir"], *arguments, seconds=20):
            return Project.derive(f"commit:{root_commit}", folder_name, stem="repo")
    return Project.derive(f"path:{top}", folder_name)


def _top(place: Place) -> str:
    """The main worktree, or the folder itself."""
    return (place["git_dir"] or place["root"]).removesuffix(f"{os.sep}.git")


def _anchor(place: Place) -> str:
    return f"{_top(place)}\n{place['name'] if place['subproject'] else ''}"


def _memory(projects: Projects, place: Place) -> str:
    return str(Path(projects.home.state, "places", f"{files.tag(_anchor(place))}.json"))


def _last_seen(projects: Projects, place: Place) -> Json:
    last = files.read_json(_memory(projects, place), "project")
    return last if last.get("anchor") == _anchor(place) else {}
