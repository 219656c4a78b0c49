"""The same promises on every kind of store, also when its network misbehaves."""

import itertools
import random
import urllib.request

import pytest

from memwiki.core.errors import MemwikiError
from memwiki.core.settings import SyncConfig
from memwiki.sync.links import presigned_url
from memwiki.sync.protocol import upload
from memwiki.sync.stores.connect import Patience, connect
from memwiki_hooks import health
from tests.support.s3 import Bucket
from tests.sync.machines import LATEST, PAGE, SCOPE, config_for, every_byte_in, mirror_of
from tests.sync.proxy import FAULTS, proxy_for

on_servers = pytest.mark.parametrize("config", ["s3", "rclone"], indirect=True)
on_all = pytest.mark.parametrize("config", ["s3", "rclone", "folder"], indirect=True)


@pytest.fixture
def config(request, config):
    if request.param == "folder":
        return config
    return config_for(Bucket.create(request.getfixturevalue(f"{request.param}_endpoint")))


@pytest.fixture
def proxy(config):
    with proxy_for(config.endpoint) as proxy:
        yield proxy


def through(proxy, config, patience):
    return connect(SyncConfig(config.remote, proxy.endpoint), patience)


@on_all
def test_the_four_requests(store):
    names = ["a.md", "b/c d+e%20.md", "b/日本.md", "z.md"]
    assert store.list("wiki") == []
    for name in names:
        store.put(f"wiki/{name}", b"old")
        store.put(f"wiki/{name}", name.encode())
    store.put("wikis/other.md", b"")

    assert sorted((it.name, it.size) for it in store.list("wiki")) == [
        (name, len(name.encode())) for name in names
    ]
    assert [it.name for it in store.list("wiki", after="a.md", most=5)] == ["z.md"]
    assert [store.get(f"wiki/{name}", 100) for name in names] == [it.encode() for it in names]
    assert store.get("wiki/a.md", 3) is None
    for _ in range(2):
        store.delete("wiki/a.md")
    assert store.get("wiki/a.md", 100) is None


@on_all
def test_a_link_fetches_the_latest_handoff_without_a_key(desk, config):
    desk.write(LATEST, "Größe ändern\n")
    with pytest.raises(MemwikiError, match="memwiki sync"):
        presigned_url(config, LATEST, 60)
    desk.sync()
    with urllib.request.urlopen(presigned_url(config, LATEST, 60)) as answer:
        assert answer.read().decode() == "Größe ändern\n"


def work_together(desk, laptop, newcomer, store):
    """Packs, a clash, a deletion, a purge with its snapshot, and a first pull."""
    gone, secret, large = (f"{SCOPE}/notes/{name}" for name in ("gone.md", "key.md", "large.bin"))
    noise = random.Random(1).randbytes(upload.LARGEST_INLINE + 1)
    for path, content in {PAGE: "a\nb\n", gone: "x\n", secret: "MARKER-9\n", large: noise}.items():
        desk.write(path, content)
    desk.sync()
    laptop.sync()
    desk.write(PAGE, "a\nfrom the desk\n")
    desk.delete(gone)
    laptop.write(PAGE, "a\nfrom the laptop\n")
    record = laptop.purge(secret)
    for machine in (desk, laptop, desk, newcomer):
        machine.sync()

    assert desk.files() == laptop.files() == newcomer.files() == mirror_of(store)
    assert set(desk.files()) == {PAGE, large, record}
    assert desk.files()[large] == noise
    assert {"from the desk", "from the laptop"} < set(desk.read(PAGE).splitlines())
    assert b"MARKER-9" not in every_byte_in(store)
    assert len(store.list("heads")) == 1


@on_all
def test_machines_converge(desk, laptop, new_machine, store):
    work_together(desk, laptop, new_machine("newcomer"), store)


@on_servers
@pytest.mark.parametrize("fault", FAULTS)
def test_machines_converge_through_a_bad_network(new_machine, store, config, proxy, fault):
    spoilt = []
    # Time-outs are slow, so fewer of them.
    turns = itertools.cycle([True] + [False] * (11 if fault == "timeout" else 2))

    def spoil_once(method, path):
        if next(turns) and (method, path) not in spoilt[-3:]:
            spoilt.append((method, path))
            return fault
        return None

    proxy.fault_for = spoil_once
    machines = [new_machine(name) for name in ("desk", "laptop", "newcomer")]
    troubled = through(proxy, config, Patience(0.4 if fault == "timeout" else 10))
    for machine in machines:
        machine.store = troubled
    work_together(*machines, store)
    assert len(spoilt) >= 4


@on_servers
@pytest.mark.parametrize("failing", ["records/", "heads/0", "wiki/"])
def test_an_outage_is_one_line_and_the_next_sync_catches_up(desk, store, config, proxy, failing):
    desk.write(PAGE, "text\n")
    proxy.fault_for = lambda method, path: "503" if failing in path else None
    with pytest.raises(MemwikiError, match=r"answered SlowDown\. Try again later\.$"):
        desk.sync(store=through(proxy, config, Patience(attempts=2)))
    assert [problem["stage"] for problem in health.problems(str(desk.home))] == ["sync"]

    desk.sync()
    assert mirror_of(store) == desk.files()
    assert health.problems(str(desk.home)) == []


@pytest.mark.parametrize("config", ["s3"], indirect=True)
@pytest.mark.parametrize(
    ("fault", "message"), [("portal", "does not answer as S3 does"), ("full", "Free some space")]
)
def test_other_answers_are_explained(desk, config, proxy, fault, message):
    desk.write(PAGE, "text\n")
    proxy.fault_for = lambda method, path: fault if fault == "portal" or method == "PUT" else None
    with pytest.raises(MemwikiError, match=message):
        desk.sync(store=through(proxy, config, Patience()))
    assert desk.files() == {PAGE: b"text\n"}


def test_rclone_does_ignore_conditions(rclone_endpoint):
    bucket = Bucket.create(rclone_endpoint)
    for content in (b"first", b"second"):
        bucket.client.put_object(Bucket=bucket.name, Key="team/a", Body=content, IfNoneMatch="*")
    assert bucket.read("a") == b"second"
