"""Replaying what real clients sent to their hooks, with their transcripts, in a scratch folder."""

import json

from memwiki.core.home import Home
from memwiki_hooks.main import handle
from tests.support.tools import REPOSITORY

RECORDINGS = REPOSITORY / "tests" / "recordings"
_RECORDED_HOME = "/home/dev"


def replay(agent, scenario, scratch, recordings=RECORDINGS):
    """Returns the folder in which the session worked."""

    def lines(name):
        text = (recordings / agent / name).read_text("utf-8")
        return text.replace(_RECORDED_HOME, str(scratch)).splitlines(keepends=True)

    for path, name in json.loads("".join(lines(f"{scenario}.paths.json"))).items():
        (transcript := scratch / path).parent.mkdir(parents=True, exist_ok=True)
        transcript.write_text("".join(lines(name)), "utf-8")
    calls = [json.loads(line) for line in lines(f"{scenario}.jsonl")]
    (folder := scratch / calls[0]["payload"]["cwd"]).mkdir(parents=True, exist_ok=True)
    for call in calls:
        handle(str(Home.open()), agent, call["event"], call["payload"])
    return folder
