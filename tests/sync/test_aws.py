"""What AWS and boto3 do, and the stores that the other tests use do not."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import boto3
import pytest
from botocore.exceptions import ClientError

from memwiki.core.errors import MemwikiError
from memwiki.core.settings import SyncConfig
from memwiki.sync.links import presigned_url
from memwiki.sync.stores import s3
from memwiki.sync.stores.connect import connect
from memwiki.sync.stores.probe import probe

REGION = "eu-south-1"
CONFIG = SyncConfig("s3://team/memwiki")


class _BucketElsewhere(BaseHTTPRequestHandler):
    def do_GET(self):
        signature = self.headers.get("Authorization")
        if not signature:
            status, body = 403, "<Error><Code>AccessDenied</Code></Error>"
        elif f"/{REGION}/" not in signature:
            code = "<Code>AuthorizationHeaderMalformed</Code>"
            status, body = 400, f"<Error>{code}<Region>{REGION}</Region></Error>"
        else:
            status, body = 200, "<ListBucketResult><Name>team</Name></ListBucketResult>"
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def clients(monkeypatch):
    """The options of each client that is asked for. All of them get a stand-in on loopback."""
    asked, create = [], boto3.Session.client
    with ThreadingHTTPServer(("127.0.0.1", 0), _BucketElsewhere) as server:
        endpoint = f"http://127.0.0.1:{server.server_port}"

        def client(session, service, **options):
            asked.append(options)
            return create(session, service, **options | {"endpoint_url": endpoint})

        monkeypatch.setattr(boto3.Session, "client", client)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield asked
        server.shutdown()


def test_a_link_is_signed_for_the_buckets_region_not_the_profiles(clients):
    assert f"%2F{REGION}%2Fs3%2F" in presigned_url(CONFIG, "index.md", 60)
    assert clients[-1]["config"].s3 is None


def test_on_aws_a_link_names_the_regions_own_host(clients, monkeypatch):
    assert s3._AWS_ENDPOINT.fullmatch("https://s3.amazonaws.com")
    assert s3._AWS_ENDPOINT.fullmatch(f"https://s3.{REGION}.amazonaws.com")
    monkeypatch.setattr(s3, "_AWS_ENDPOINT", re.compile(".*"))
    presigned_url(CONFIG, "index.md", 60)
    assert clients[-1]["config"].s3 == {"addressing_style": "virtual"}


def test_the_probe_is_not_tied_to_the_host_of_the_profiles_region(clients):
    assert probe(CONFIG) == []
    assert (clients[-1]["endpoint_url"], clients[-1]["region_name"]) == (None, REGION)


@pytest.mark.usefixtures("clients")
def test_a_missing_key_is_known_by_its_code_whichever_class_carries_it(monkeypatch):
    def get_object(**_):
        raise ClientError({"Error": {"Code": "NoSuchKey"}}, "GetObject")

    store = connect(CONFIG)
    monkeypatch.setattr(store.client, "get_object", get_object)
    assert store.get("wiki/index.md", 100) is None


@pytest.mark.usefixtures("clients")
def test_credentials_that_arrive_expired_are_explained(monkeypatch, tmp_path):
    keys = {"AccessKeyId": "dummy", "SecretAccessKey": "dummy", "SessionToken": "dummy"}
    answer = tmp_path / "answer.json"
    answer.write_text(json.dumps({"Version": 1, "Expiration": "2020-01-01T00:00:00Z", **keys}))
    (tmp_path / "aws").write_text(f"[default]\ncredential_process = cat {answer}\n")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "aws"))
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    with pytest.raises(MemwikiError, match="Renew the credentials"):
        connect(CONFIG).get("wiki/index.md", 100)
