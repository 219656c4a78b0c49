"""The English and German phrases that tell what a sentence does.

Each pattern is matched against a sentence in lower case, with straight apostrophes.
"""

import re


def _anywhere(*phrases: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(phrases)})\b")


def _opening(*phrases: str) -> re.Pattern[str]:
    return re.compile(rf"\A\W*(?:{'|'.join(phrases)})\b")


def normalise(sentence: str) -> str:
    return sentence.lower().replace("’", "'")


# What users say

RULE = _anywhere(
    r"(?<!i )(?<!we )(?<!they )(?<!you )(?:don'?t|do not)(?! (?:know|think|see|understand|get))",
    r"(?:i|we) (?:don'?t|do not|would(?:n't| not)) (?:want|need|like|care)",
    "never|must(?:n't)?|always|avoid|constraints?|requirements?|make sure|ensure|no need",
    r"should(?:n't| not)?(?! (?:i|we|work)\b)|(?:has|have|needs?) to (?:be|stay|remain|work|keep)",
    r"(?:but|use|run|do|touch|change) only|only (?:if|when|use|in|for|the)|without|instead|rather",
    r"prefer|keep(?! going)|leave|stick (?:to|with)|not allowed|no (?:new|more|extra|other)",
    "at (?:most|least)|from now on|remember|can(?:'t|not) (?:change|use|touch|break)",
    "nie(?:mals)?|keine?[nmrs]?|auf keinen fall|immer(?! noch)|nur|ohne|statt(?:dessen)?|lieber",
    r"muss|müssen|darf|dürfen|soll(?:en|te|ten)?|vermeide\w*|(?:bitte|aber) nicht|behalte\w*",
    r"nicht (?:\w+ )?(?:ändern|anfassen|verwenden|benutzen|löschen)|(?:ändere|lass\w*) .* nicht",
)
CORRECTION = _opening(
    "no|nope|not|wait|stop|actually|oh no|use|wrong|that's (?:wrong|not)|i (?:meant|said)",
    "nein|halt|stopp|moment|warte|falsch|eigentlich|nimm|verwende|benutze|nutze",
)
STILL_BROKEN = _anywhere(
    "still (?:does ?n[o']t|not|fails?|failing|broken|the same|get(?:ting)?|see(?:ing)?)",
    "(?:does|did) ?n[o']t (?:work|help)|immer noch|(?:geht|funktioniert|klappt) nicht",
)
WORK = _anywhere(
    "add|fix|make|implement|build|create|write|change|update|remove|delete|rename|move|port",
    "refactor|migrate|replace|swap|switch|support|convert|upgrade|improve|debug|investigate",
    "review|design|plan|research|set up|clean up|finish|split|merge|rewrite|optimi[sz]e|extract",
    r"füge|beheb\w+|bau\w*|erstell\w+|schreib\w*|änder\w+|entfern\w+|reparier\w+|mach\w*|stelle",
    r"implementier\w+|ersetz\w+|migrier\w+|untersuch\w+",
)
REQUEST = _anywhere(
    "(?:can|could|would) (?:you|we)|please|let'?s|(?:i|we)(?:'d| would)? (?:want|need|like|love)",
    "goal|task|bitte|kannst du|können wir|lass uns|ich (?:will|möchte|brauche)|ziel|aufgabe",
)
ASSENT = _opening(
    r"y|yes|yeah|yep|yup|sure|ok(?:ay)?|go|do (?:it|that|this|both)|sounds good|agreed|option \w",
    r"please do|let'?s do|\d|ja|jo|gerne?|genau|mach(?: das| es)?|passt|einverstanden",
)
CARRY_ON = _anywhere(
    "continue|carry on|go on|keep going|resume|pick up|left off|where were we|finish|proceed",
    "next steps?|what'?s next|handoff|weiter(?:machen)?|fortsetzen|fortfahren",
)
# Words of prompts such as "yes", "commit and push" or "try again", which name no task.
ROUTINE_WORDS = frozenset(
    "y yes yeah yep yup sure ok okay cool great nice good fine perfect thanks thank you please go "
    "ahead on do it that this these those them both all the a and then now again try retry let "
    "lets s us we can could continue carry keep going proceed resume commit committing push "
    "changes change staged open create pr sounds looks lgtm agreed done pick up where left off "
    "from with work hi hello hey no to for me ja nein gut danke bitte mach machen das es weiter "
    "und dann jetzt nochmal committe committen pushen passt gerne genau super hallo".split()
)
COURTESY = re.compile(
    r"(?i)\A(?:(?:hey|hi|hello|hallo)(?: \w+)?[,!]|(?:ok(?:ay)?|so|now|also|yes|yeah|oh|please|"
    r"bitte|(?:can|could|would) you|(?:i|we) (?:want|need|would like)(?: you)? to|let'?s)\b|\W )"
    r"[\s,.:]*"
)
PERSONAL = re.compile(r"\b(?:i|we|you|me|my|our|let'?s|please|maybe|ich|wir|du|bitte)\b|\?$")

# What agents say

FILLER = re.compile(
    r"(?i)\A\W*(?:(?:perfect|great|excellent|good|nice|awesome|absolutely|exactly|sure|ok(?:ay)?"
    r"|got it|understood|alright|ah+a?(?: yes)?|oh(?: no)?|hmm|(?:all )?done|agreed"
    r"|i see(?: the \w+)?(?: now)?|(?:that's an? )?(?:good|great|excellent) \w+"
    r"|you(?:'|’| a)re (?:\w+ )?right"
    r"|perfekt|super|gut|genau|alles klar|fertig|erledigt|stimmt|du hast recht)"
    r"(?:[!.,:]+|\s[-–—]+)\s+|\w+!\Z)+"
)
NARRATION = _opening(
    "(?:(?:now|next|first|then|finally|but|so|actually),? )*"
    r"(?:let me|let's|i'll|i will|i (?:also )?need to|i should|i(?:'m| am) \w+ing)",
    "now|here(?:'s| is| are)|(?:jetzt|nun|zuerst|dann) |ich (?:werde|schaue|prüfe)|lass mich",
)
LOOKING = _anywhere(
    r"(?:let me|let's|i'll|i'm|need to)(?: \w+)? "
    r"(?:check|look|read|see|find|search|examin|inspect|verif|run|rerun|test|wait|trac|debug)\w*"
)
ANAPHOR = _opening("that|this|it|they|these|those|both|so|but|which|das|dies\\w*|es|deshalb|aber")
DECISION = _anywhere(
    "decid\\w+|decision|chose|chosen|opted|settled on|(?:go|going|went) with|i'll use|we'll use",
    "instead(?: of)?|rather than|switch(?:ed|ing)? (?:\\S+ ){0,4}to|in favou?r of|trade-?offs?",
    "intentional(?:ly)?|deliberately|on purpose|by design|i (?:kept|left|recommend)|i'd recommend",
    "the (?:best|right|cleanest|simplest|better|safest|proper) (?:\\w+ )?"
    "(?:fix|way|approach|option|solution|place|choice)",
    "entschieden|entscheidung|stattdessen|(?:an)?statt|gewählt|bewusst|absichtlich|ich nehme",
)
CAUSE = _anywhere(
    "root cause|the (?:real |actual |main )?(?:issue|problem|bug|cause|reason|culprit) (?:is|was)",
    "because|caused by|turn(?:s|ed) out|due to|ursache|liegt (?:an|daran)|lag (?:an|daran)|weil",
)
DEAD_END = _anywhere(
    "dead[ -]end|revert(?:ed|ing)?|roll(?:ed|ing) (?:\\w+ )?back|back(?:ed|ing) (?:\\w+ )?out",
    "abandon\\w*|gave up|giving up|ruled out|undid|undoing|scrap(?:ped|ping)|red herring",
    "(?:did|does|do|would|will|wo|can|could) ?n[o']t (?:\\w+ly )?(?:work|help|solve|fix|scale)",
    "(?:was|is|were|are) ?n[o']t (?:\\w+ )?(?:enough|sufficient|viable|feasible|needed|the cause)",
    "too (?:slow|brittle|fragile|complex|expensive|risky|late|broad|aggressive)|made .{1,30} worse",
    "(?:i|we) (?:first |also |initially |had )?tried|tried \\w+ing|no effect|no luck",
    "(?:approach|attempt|idea|first fix|workaround)\\w* (?:\\w+ ){0,3}(?:dropped|failed|fails)",
    "(?:i|we)(?:'ve| have)? (?:dropped|skipped|rejected|discarded)|i was wrong|my mistake",
    "(?:we|you) don't need|no longer needed|unnecessary|redundant|wrong approach|not worth",
    "sackgasse|verworfen|rückgängig|zurückgenommen|aufgegeben|zu langsam|(?:aus)?probiert",
    "(?:funktioniert|klappt|hilft|half)e? (?:\\w+ )?nicht|nicht (?:funktioniert|geholfen)",
)
NEXT_STEP = re.compile(
    r"\A\W*(?:next(?: up)?[:,]|to-?do|(?:please )?re-?run|try|remaining|left to do|offen:)"
    r"|\b(?:next (?:\w+ )?(?:steps?|thing|task|move|addition)|follow-?ups?|still (?:needs?|to do)"
    r"|remains? to|(?:you|we)(?:'ll| will| may| might| still)? (?:need|want) to (?!know)"
    r"(?=re|run|add|set|update|commit|push|deploy)|ready (?:to|for) \w+"
    r"|als nächstes|nächste[rn]? schritte?|muss noch|müssen noch|fehlt noch|bleibt noch)\b"
)
CAVEAT = _anywhere(
    "(?:have|has|did|could|was|were) ?n[o']t (?:yet |been |able to )*"
    "(?:re-?)?(?:run|test|verif|check|commit|push|implement|touch|updat|chang|add|tri|confirm)\\w*",
    "not (?:yet|been|tested|verified|committed|pushed|implemented|covered)|untested|unverified",
    "still (?:fail\\w*|broken|open|red|missing|unstaged|uncommitted|uses?|used|pending)|yet$",
    "uncommitted|unstaged|caveats?|limitations?|known issues?|pre-?existing|for now|blocked",
    "remaining|residual|unresolved|out of scope|unable to|^note",
    "noch nicht|(?:immer|weiterhin) (?:noch )?(?:fehl|rot)|schlägt .{0,20}fehl|ungetestet",
)
OFFER = _anywhere(
    "if you(?:'d| would)? (?:want|like|prefer)|(?:want|like) me to|shall i|should i|let me know",
    "soll ich|möchtest du|wenn du (?:willst|möchtest)|sag bescheid",
)
DONE = _anywhere(
    "added|fixed|implemented|created|changed|updated|removed|replaced|renamed|moved|switched",
    "committed|pushed|merged|opened|migrated|restored|completed?|passe[sd]|passing|now",
    "hinzugefügt|behoben|umgestellt|erstellt|geändert|entfernt|ersetzt|jetzt|grün",
)
CONCLUSION = _opening(
    "so|in short|(?:the )?short (?:version|answer)|bottom line|overall|net|tl;?dr|conclusion",
    "(?:my )?recommendation|fazit|kurz gesagt|also:",
)

# What headings announce

NEXT_HEADING = _anywhere(
    "next|to-?do|remaining|follow-?ups?|pending|open|left|not done|nächste\\w*|offen\\w*"
)
DECISION_HEADING = _anywhere("decisions?|rationale|entscheidung\\w*")
DEAD_END_HEADING = _anywhere("dead ends?|tried|did ?n[o']t work|rejected|sackgassen?|verworfen")
