"""The watcher's use of file events. No timer runs here, so nothing can make up for a lost one."""

import errno
import shutil

import pytest
from watchdog import events
from watchdog.observers import Observer

from memwiki.pipeline.watcher import Watcher


@pytest.fixture
def said():
    return []


@pytest.fixture
def watcher(home, said):
    home.create()
    return Watcher(home, said.append, site=False)


def assert_an_edit_is_noticed(watcher):
    (watcher.home.wiki / "note.md").write_text("# Note\n")
    assert "note.md" in iter(lambda: watcher._edited.get(timeout=30), None)


def test_a_wiki_behind_a_link_is_watched(watcher, home, tmp_path):
    home.wiki.symlink_to(home.wiki.rename(tmp_path / "vault"))
    with watcher._observing():
        assert_an_edit_is_noticed(watcher)


@pytest.mark.parametrize("is_deleted", [True, False])
def test_a_wiki_that_is_replaced_is_watched_anew(watcher, home, tmp_path, is_deleted):
    with watcher._observing():
        if is_deleted:
            emitter = next(it for it in watcher._observer.emitters if it.watch.is_recursive)
            shutil.rmtree(home.wiki)
            emitter.join(30)
        else:
            home.wiki.rename(tmp_path / "aside")
        home.wiki.mkdir()
        watcher._keep_observing()
        assert_an_edit_is_noticed(watcher)


def test_lost_events_lead_to_a_rescan(watcher):
    with watcher._observing():
        rescan = watcher._edited.get_nowait()
        emitter = next(it for it in watcher._observer.emitters if it.watch.is_recursive)
        emitter.queue_event(events.EventsLostEvent(emitter.watch.path, is_directory=True))
        assert watcher._edited.get(timeout=30) == rescan


@pytest.mark.parametrize("step", ["schedule", "start"])
def test_a_limit_of_the_kernel_is_said_once_and_ends_nothing(watcher, said, monkeypatch, step):
    def refuse(*_, **__):
        raise OSError(errno.EMFILE, "inotify instance limit reached")

    monkeypatch.setattr(Observer, step, refuse)
    with watcher._observing():
        watcher._keep_observing()
    assert len(said) == 1
    assert "instance limit reached" in said[0]
