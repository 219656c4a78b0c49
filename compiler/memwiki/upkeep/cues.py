"""Phrases by which `bootstrap` picks sentences out of a repository's documents and commits.

Each pattern is matched against a sentence in lower case, with straight apostrophes.
"""

import re


def _anywhere(*phrases: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(phrases)})\b")


def _opening(*phrases: str) -> re.Pattern[str]:
    return re.compile(rf"\A\W*(?:{'|'.join(phrases)})\b")


def normalise(sentence: str) -> str:
    return sentence.lower().replace("’", "'")


RULE = _anywhere(
    r"(?<!i )(?<!we )(?<!they )(?<!you )(?:don'?t|do not)(?! (?:know|think|see|understand|get))",
    r"(?:i|we) (?:don'?t|do not|would(?:n't| not)) (?:want|need|like|care)",
    r"(?:never|always)(?! (?:happen\w+|worked|failed|seen|saw|had|was|been|did|fails|crash\w+)\b)",
    "must(?:n't)?|avoid|constraints?|requirements?|make sure|ensure|no need|prefer",
    "stick (?:to|with)|not allowed|no (?:new|more|extra|other)|from now on",
    r"(?:has|have|needs?) to (?:be|stay|remain|work|keep)|can(?:'t|not) (?:change|use|touch|break)",
    r"nie(?:mals)?|auf keinen fall|immer(?! noch)|muss|müssen|darf|dürfen|vermeide\w*|behalte\w*",
    r"(?:bitte|aber) (?:nicht|keine?[nm]?)|keine? neue\w*|(?:ändere|lass\w*) .* nicht",
    r"(?:fass|rühr)\w* .* nicht an|nicht (?:\w+ )?(?:ändern|anfassen|verwenden|benutzen|löschen)",
)
IMPERATIVE = _opening(
    "(?:(?:and|but|also|please|bitte|und|aber|constraints?:|important:|wichtig:),? )*"
    "(?:don'?t|do not|never|always|make sure|ensure|keep|use|avoid|only|leave|no new|stick|prefer|"
    r"nie\w*|keine?\w?|nicht|nur|verwende|benutze|lass|behalte|ändere|vermeide)"
)
DECISION = _anywhere(
    r"(?:i|we)(?:'ve| have)? (?:decided|chose|picked|opted|settled on|kept|left)|decision(?=:)",
    r"decided (?:to|on|against)|(?:go|going|went) with|(?:i|we)(?:'d)? recommend",
    r"(?:i|we)'ll use .* (?:because|since|so|which)|my recommendation",
    r"(?:i|we|let me|us(?:e|es|ed|ing)|keep\w*|stor\w+|now)\b[^;:]{1,120} (?:instead|rather than)",
    r"switch(?:ed|ing) (?:\S+ ){0,6}to|in favou?r of|intentional(?:ly)?|deliberately",
    r"on purpose|by design|(?:is|as) the (?:right|best|cleanest|simplest|safest|better) \w+",
    r"the (?:best|right|cleanest|simplest|better|safest|proper) (?:\w+ )?"
    "(?:fix|way|approach|option|solution|choice)",
    "entschieden|entscheidung|stattdessen|(?:an)?statt|gewählt|bewusst|absichtlich|ich nehme",
)
