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
    r"(?:never|always)(?! (?:happen\w+|worked|failed|seen|saw|had|was|been|did|fails|crash\w+)\b)",
    "must(?:n't)?|avoid|constraints?|requirements?|make sure|ensure|no need|prefer",
    "stick (?:to|with)|not allowed|no (?:new|more|extra|other)|from now on",
    r"(?:has|have|needs?) to (?:be|stay|remain|work|keep)|can(?:'t|not) (?:change|use|touch|break)",
    r"nie(?:mals)?|auf keinen fall|immer(?! noch)|muss|müssen|darf|dürfen|vermeide\w*|behalte\w*",
    r"(?:bitte|aber) (?:nicht|keine?[nm]?)|keine? neue\w*|(?:ändere|lass\w*) .* nicht",
    r"(?:fass|rühr)\w* .* nicht an|nicht (?:\w+ )?(?:ändern|anfassen|verwenden|benutzen|löschen)",
)
# It stands among the constraints, after the one that it lifts.
REVOCATION = _anywhere(
    r"(?:forget|ignore|scratch|drop|disregard) (?:\w+ ){0,2}(?:rule|constraint|restriction|said)",
    r"no longer (?:appl|hold|matter|need)\w*|(?:you|we) (?:can|may) .{1,60} (?:now|after all)",
    r"(?:is|are) (?:fine|ok(?:ay)?|allowed) (?:now|after all)",
    r"vergiss (?:\w+ ){0,2}(?:regel|vorgabe|gesagt)|gilt nicht mehr|darfst (?:\w+ )?(?:jetzt|doch)",
)
# These set a limit in a request, but not in a report of what happened.
LIMIT = _anywhere(
    r"should(?:n't| not)?(?! (?:i|we|work)\b)|(?<!the )only|without|instead|rather|remember",
    r"keep(?! going)|leave|at (?:most|least)",
    r"keine?[nmrs]?|nur|ohne|statt(?:dessen)?|lieber|soll\w*",
)
IMPERATIVE = _opening(
    "(?:(?:and|but|also|please|bitte|und|aber|constraints?:|important:|wichtig:),? )*"
    "(?:don'?t|do not|never|always|make sure|ensure|keep|use|avoid|only|leave|no new|stick|prefer|"
    r"nie\w*|keine?\w?|nicht|nur|verwende|benutze|lass|behalte|ändere|vermeide)"
)
OBLIGATION = _anywhere("must|(?:i|we) (?:don't |do not )?(?:want|prefer)|muss|müssen|darf|dürfen")
# "No Redis", "keine Sleeps", but not "no idea".
PROHIBITION = re.compile(
    r"(?:no|keine?[nm]?) (?!i |it |that|the |we |you |idea|problem|worries|thank|luck|ahnung)\w"
)
REVIEW = _anywhere("review\\w*|findings?|feedback|audit")
UNDO_LAST = _anywhere(
    r"(?:revert|undo|roll back) (?:that|this|it|those|these|all|(?:the|your) (?:last )?changes?)",
    r"(?:das|es|änderung) (?:\w+ )?rückgängig",
)
# "Change it so that:", which only its list completes.
DANGLING = re.compile(r"\b(?:if|that|when|where|to|so|should|must|dass|wenn|soll|muss):\Z")
LIMITS_HEADING = re.compile(
    r"(?:\w+ )?(?:constraints?|rules|restrictions|limits|vorgaben|regeln|randbedingungen):?"
)
EXCLUSIONS_HEADING = re.compile(r"(?:out of scope|not in scope|non-?goals|nicht-ziele):?")
SMALL_TALK = _anywhere(
    r"\A(?:hi|hello|hey|hallo|moin)(?= ?\w*\W*\Z)|\Agood (?:morning|afternoon|evening|night)",
    "hope you(?:'re| are)|how are you|talk (?:to you )?(?:later|soon|tomorrow)|see you|bye",
    r"gotta (?:run|go)|(?:it|all|enough|done) for today|\Aguten (?:morgen|tag|abend)|wie geht's",
    "bis (?:morgen|später|dann)|feierabend|tschüss",
)
QUESTION = _opening("how|what|which|where|who|when|is|are|does|wie|was|welche\\w?|wo|wer")
REPORT = re.compile(
    r"\A(?:that|it|this|there|now it|das|es)\b(?!.*\b(?:should|soll))"
    r"|\b(?:was|were|did|i (?:could|see|saw|get|got)|war|habe)\b"
)
HOUSEKEEPING = _anywhere(r"commit\w*|push\w*|rebase|squash|amend|pr|pull request|stage|stash")
FUNCTION_WORD = _anywhere(
    "the|a|an|this|that|it|is|are|do|does|did|i|we|you|and|but|not|why|what|where|how|can|still",
    "again|now|here|der|die|das|ist|und|nicht|ich|wir|warum|was|noch|hier",
)
CORRECTION = _opening(
    "no|nope|not|wait|stop|actually|use|wrong|that's (?:wrong|not)|i (?:meant|said)",
    "nein|halt|stopp|moment|warte|falsch|eigentlich|nimm|verwende|benutze|nutze",
)
WORK = _anywhere(
    "add|fix|make|implement|build|create|write|change|update|remove|delete|rename|move|port",
    "bump|regenerate|generate|install|deploy|configure|enable|disable|handle|resolve|speed up",
    "refactor|migrate|replace|swap|switch|support|convert|upgrade|improve|debug|investigate",
    "review|design|plan|research|set up|clean up|finish|split|merge|rewrite|optimi[sz]e|extract",
    r"füge|beheb\w+|bau\w*|erstell\w+|schreib\w*|änder\w+|entfern\w+|reparier\w+|mach\w*|stelle",
    r"implementier\w+|ersetz\w+|migrier\w+|untersuch\w+",
)
NOT_WORK = _anywhere(
    r"(?:the|a|an|my|our|its|which|what)(?: last| latest| recent| current)? \w+",  # "the build"
    r"make(?= (?:me )?a (?:list|table|summary))",
)
REQUEST = _anywhere(
    "(?:can|could|would) (?:you|we)|please|let'?s|(?:i|we)(?:'d| would)? (?:want|need|like|love)",
    "goal|task|bitte|kannst du|können wir|lass uns|ich (?:will|möchte|brauche)|ziel|aufgabe",
)
ASSENT = _opening(
    r"y|yes|yeah|yep|yup|sure|ok(?:ay)?|go|do (?:it|that|this|both)|sounds good|agreed|option \w",
    r"please do|let'?s do|\d|ja|jo|gerne?|genau|mach(?: das| es)?|passt|einverstanden",
)
CHOICE = re.compile(
    r"(?:(?:go with|let'?s do|do|nimm) )?(?:option |#)?(\d|(?<=option )[a-e])\b(?!\W\d)"
)
CARRY_ON = _anywhere(
    "continue|carry on|\\Aback to|go on|keep going|resume|pick up|left off|where were we|finish",
    "proceed|next steps?|what'?s next|handoff|weiter(?:machen)?|fortsetzen|fortfahren",
)
# Words of prompts such as "yes", "commit and push" or "try again", which name no task.
ROUTINE_WORDS = frozenset(
    "y yes yeah yep yup sure ok okay cool great nice good fine perfect thanks thank you please go "
    "ahead on do it that this these those them both all the a and then now again try retry let "
    "lets s us we can could continue carry keep going proceed resume commit committing push "
    "changes change staged open create pr sounds looks lgtm agreed done pick up where left off "
    "stop wait nope stopp halt not yet later nicht später excellent awesome amazing much very well "
    "from with work hi hello hey no to for me ja nein gut danke bitte mach machen das es weiter "
    "und dann jetzt nochmal committe committen pushen passt gerne genau super hallo".split()
)
COURTESY = re.compile(
    r"(?i)\A(?:(?:hey|hi|hello|hallo)(?: \w+)?[,!]|(?:ok(?:ay)?|so|now|also|yes|yeah|oh|please|"
    r"bitte|(?:can|could|would) you|(?:i|we) (?:want|need|would like)(?: you)? to|let'?s)\b|\W )"
    r"[\s,.:]*|\Ado you think (?:it would be possible to|we could|you could) "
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
POINTER = _anywhere("here(?:'s| is| are)|the following|as follows|folgende\\w*")
BARE_ANSWER = re.compile(r"(?:yes|no|ja|nein)\b.{0,50}\Z")
UNDER_WAY = _anywhere(r"(?:now|so|and) (?:i'm \w+ing|i'll|let me)")
LOOKING = _anywhere(
    r"(?:let me|let's|i'll|i'm|need to)(?: \w+)? "
    r"(?:check|look|read|see|find|search|examin|inspect|verif|run|rerun|test|wait"
    r"|trac|debug|build and|narrow)\w*"
)
ANAPHOR = _opening(r"that|this|it|they|these|those|both|but|which|das (?:ist|war)|dies\w*|es|aber")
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
HEDGE = _anywhere("the (?:issue|problem) (?:is|might|may)|might|maybe|i need to|vielleicht")
CAUSE = _anywhere(
    "root cause|the (?:real |actual |main )?(?:issue|problem|bug|cause|reason|culprit) (?:is|was)",
    "because|caused by|turn(?:s|ed) out|due to|ursache|liegt (?:an|daran)|lag (?:an|daran)|weil",
)
DEAD_END = _anywhere(
    "dead[ -]end|revert(?:ed|ing)|(?:me|i'll|to) revert",
    "roll(?:ed|ing) (?:\\w+ )?back|back(?:ed|ing) (?:\\w+ )?out",
    "abandon\\w*|gave up|giving up|ruled out|undid|undoing|scrap(?:ped|ping)|red herring",
    "(?:did|does|do|would|will|wo|can|could) ?n[o']t (?:\\w+ly )?(?:work|help|solve|fix|scale)",
    "(?:was|is|were|are) ?n[o']t (?:\\w+ )?(?:enough|sufficient|viable|feasible|needed|the cause)",
    "too (?:slow|brittle|fragile|complex|expensive|risky|late|broad|aggressive)|made .{1,30} worse",
    "(?:i|we) (?:first |also |initially |had )?tried|tried \\w+ing|no effect|no luck",
    "(?:approach|attempt|idea|first fix|workaround)\\w* (?:\\w+ ){0,3}(?:dropped|failed)",
    "(?:i|we)(?:'ve| have)? (?:dropped|skipped|rejected|discarded)|i was wrong|my mistake",
    "we don't need(?! \\w+ for)|wrong approach|(?:is|was)(?: not|n't) worth it",
    r"(?:remov|delet|dropp|clean)\w* (?:\S+ ){1,3}(?:unnecessary|redundant)",
    "sackgasse|verworfen|rückgängig|zurückgenommen|aufgegeben|zu langsam|(?:aus)?probiert",
    "versucht|nichts gebracht",
    "(?:funktioniert|klappt|hilft|half)e? (?:\\w+ )?nicht|nicht (?:funktioniert|geholfen)",
)
FIRST_HAND = _anywhere(
    r"(?:i|we)(?:'ve| have)? (?:\w+ )?(?:tried|reverted|dropped|skipped|decided|chose|went with)",
    r"did ?n[o']t (?:work|help)|dead end|ich habe|hat (?:\w+ )?nicht",
)
NEXT_STEP = re.compile(
    r"\A\W*(?:next(?: up)?[:,]|to-?do|(?:please )?re-?run|try|remaining|left to do|offen:)"
    r"|\b(?:next (?:\w+ )?(?:steps?|thing|task|move|addition)|(?:as a|possible) follow-?up"
    r"|still (?:needs?|to do)"
    r"|remains? to|(?:you|we)(?:'ll| will| may| might| still)? (?:need|want) to (?!know)"
    r"(?=re|run|add|set|update|commit|push|deploy)|ready (?:to|for) \w+"
    r"|als nächstes|nächste[rn]? schritte?|muss noch|müssen noch|fehlt noch|bleibt noch)\b"
)
DEFERRED = _anywhere(
    r"(?:in|as|for) an? (?:follow-?up|separate|later|future) (?:pr|change|commit|step|task|pass)",
    r"as a follow-?up|for later",
    r"not (?:in|part of) this (?:pr|change|commit)|out of scope|deferred|postponed",
    r"next (?:\w+ )?addition|will (?:still )?need an?|will need [\w-]+ (?:when|before|once)",
    "später|verschoben|separaten? (?:pr|schritt)",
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
BARE_OFFER = re.compile(
    r"\b(?:do (?:that|this|it|so)|go ahead|proceed|(?:das|es|so) (?:\w+ )?(?:machen|tun|umsetzen))"
    r"(?: now| next)?\W*\Z"
)
DONE = _anywhere(
    "added|fixed|implemented|created|changed|updated|removed|replaced|renamed|moved|switched",
    "committed|pushed|merged|opened|migrated|restored|completed?|passe[sd]|passing|now",
    "hinzugefügt|behoben|umgestellt|erstellt|geändert|entfernt|ersetzt|jetzt|grün",
)
CONCLUSION = _opening(
    "so(?! if| for)|in short|my (?:take|inference|conclusion|read)|the main result",
    "(?:the )?short (?:version|answer)|bottom line|overall|net|tl;?dr|conclusion",
    "(?:my )?recommendation|fazit|kurz gesagt|also:",
)

# What headings announce

NEXT_HEADING = _anywhere(
    r"next(?: \w+)?\W*$|to-?do|remaining|follow-?ups?|pending|(?:still|^)\W?open|left to|not done",
    r"nächste\w*|offene?\b",
)
DECISION_HEADING = _anywhere("decisions?|rationale|entscheidung\\w*")
DEAD_END_HEADING = _anywhere("dead ends?|tried|did ?n[o']t work|rejected|sackgassen?|verworfen")
