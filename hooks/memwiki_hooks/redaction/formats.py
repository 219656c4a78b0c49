"""Secrets that their shape or position gives away.

A rule is a lower-case cue that the text must contain, and a pattern. The group `secret`, or else
the whole match, is masked.
"""

import re

# A token starts a word, or follows an escape such as `\n` or `%3D`.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"
_NO_NUMBER_PAIR = r"(?!\d+:\d+(?!\S))"  # docker's -p and -u take ports and ids
_ARGUMENT = r"""(?P<secret>"[^"\n$]{1,200}"|'[^'\n]{1,200}'|[^\s"'$-][^\s"']*)"""
_SAME_COMMAND = r"[^\n|;&]{0,200}?"


def _tokens(prefixes: str, rest: str) -> list[tuple[str, str]]:
    return [
        (prefix.lower(), _START + prefix.replace(".", r"\.") + rest) for prefix in prefixes.split()
    ]


def _flag(program: str, flag: str) -> tuple[str, str]:
    return program, rf"\b{program}{_SAME_COMMAND} {flag}{_NO_NUMBER_PAIR}{_ARGUMENT}"


def _on_stdin(cue: str, reader: str) -> list[tuple[str, str]]:
    """Patterns for a password that a pipe or a here-string gives to a command."""
    echo = r"""\b(?:echo|printf)(?: -[ne]{1,2}| ["']?%s(?:\\n)?["']?)? """
    return [
        (cue, rf"{echo}{_ARGUMENT} ?\|{_SAME_COMMAND}{reader}"),
        (cue, rf"{reader}{_SAME_COMMAND}<<< ?{_ARGUMENT}"),
    ]


def _after_user(*openers: str) -> list[tuple[str, str]]:
    """The second of a pair such as `("admin", "...")`."""
    pair = r""" ?[\w.@"'\\-]{1,80}, ?(?:Some\()?\\?["'](?P<secret>[^\n"'\\]{1,200})"""
    return [(opener, f"(?i){re.escape(opener)}{pair}") for opener in openers]


RULES = [
    *_tokens("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"[A-Za-z0-9_]{20,}"),
    *_tokens("glpat- gldt- glrt- glptt- pypi-AgE GOCSPX- ya29. sntrys_ ATATT", r"[\w.=-]{16,}"),
    *_tokens("sk-ant- sk-proj- sk-svcacct- sk-admin- sk-or-", r"[A-Za-z0-9_-]{16,}"),
    *_tokens("sk- xai- pplx-", r"(?=[\w-]{0,40}?[A-Za-z0-9]{20})[A-Za-z0-9_-]{20,}"),
    *_tokens("sk_live_ sk_test_ rk_live_ rk_test_ whsec_ sb_secret_", r"[A-Za-z0-9_+/]{16,}"),
    *_tokens("xoxa- xoxb- xoxe- xoxp- xoxr- xoxs- xapp- tskey-", r"[A-Za-z0-9-]{10,}"),
    *_tokens("npm_ hf_ gsk_ r8_ dop_v1_ shpat_ shpss_ lin_api_ ntn_ sbp_", r"[A-Za-z0-9]{30,}"),
    *_tokens("dckr_pat_ hvs. glsa_ PMAK- AGE-SECRET-KEY-", r"[A-Za-z0-9_-]{24,}"),
    *_tokens("AKIA ASIA", r"[A-Z0-9]{16}(?![A-Za-z0-9])"),
    *_tokens("AIza", r"[A-Za-z0-9_-]{30,}"),
    *_tokens("dapi", r"[0-9a-f]{32}"),
    *_tokens("SG.", r"[\w-]{16,64}\.[\w-]{16,}"),
    ("eyj", r"(?:(?<![\w-])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*"),
    (":aa", r"(?<!\d)\d{8,10}:AA[\w-]{30,}"),
    ("hooks.slack.com", r"hooks\.slack\.com/\w{1,20}/(?P<secret>[\w/-]{16,})"),
    ("/api/webhooks/", r"/api/webhooks/\d{1,30}/(?P<secret>[\w-]{20,})"),
    # The end of a key whose beginning was cut off before we saw it.
    ("private key", r"(?m)^[A-Za-z0-9+/=]{40,}$|^[A-Za-z0-9+/=]+(?=\n-----END)"),
    ("://", r"""://[^\s/:@"']{0,100}:(?!\d+[/?#]|\$)(?P<secret>[^\s"']{1,300})@"""),
    # A user part that is long, is hexadecimal or mixes digits into letters is a key, not a name.
    (
        "://",
        r"://(?=[\w%+=~-]{24}|[A-Za-z0-9]{16}|[0-9a-f]{8,15}[:@]|(?:[\w%+=~.-]{0,20}?\d[A-Za-z]){2})"
        r"(?P<secret>[\w%+=~.-]{1,300}+)(?::[\w-]{0,30})?@",
    ),
    ("sentry", r"(?i)https?://(?P<secret>\w{1,300})@[\w.-]{0,100}?sentry"),
    ("dsn", r"(?i)dsn\W{1,6}https?://(?P<secret>\w{1,300})@"),
    (
        "authorization",
        r"""(?i)authorization\\*["']?\]?\s?[:=]\s{0,3}\\*["']?"""
        r"""(?:(?:basic|bearer|token|digest|negotiate|ntlm|apikey) +(?P<secret>[\w.~+/=:-]{4,}))""",
    ),
    ("bearer ", r"(?i)\bbearer (?=[\w.~+/-]{0,40}\d)(?P<secret>[\w.~+/=-]{12,})"),
    (
        "cookie",
        r"""(?i)cookie\\*["']?: {0,3}\\*["']?(?P<secret>[\w.-]{1,80}=[^\n"'\\]+)""",
    ),
    (
        "curl",
        rf"(?<!\S)(?:-[fsSLkiv]{{0,5}}u|--user|--proxy-user)[ =]?+{_NO_NUMBER_PAIR}"
        r"""["']?[^\s:"']{0,80}:(?P<secret>[^\s"'$]+)""",
    ),
    _flag("mysql", "-p"),
    _flag("mariadb", "-p"),
    _flag("sshpass", "-p ?"),
    _flag("login", "-p "),
    _flag("mongo", "-p "),
    _flag("redis-cli", "-a "),
    _flag("sqlcmd", "-P "),
    _flag("secret set", "(?:-b|--body) "),
    _flag("configure set", "aws_(?:secret_access_key|session_token) "),
    *_on_stdin("-stdin", r"-(?:(?:password|token)-stdin|-stdin \w)"),
    *_on_stdin("--with-token", "--with-token"),
    *_on_stdin("sudo -", r"sudo(?: -\w{1,5}){0,3} -[a-z]{0,3}S"),
    *_on_stdin("chpasswd", "chpasswd"),
    # A word in lower case is prose, and `name=value` is judged by its name.
    ("vault login", r"vault login(?: -\S{1,80}){0,5} (?!-|[a-z]+\b(?!\.\w))(?P<secret>[\w.-]{8,})"),
    # Without -n, a file's name comes before the user's.
    (
        "htpasswd -",
        r"htpasswd(?=(?: -\w{1,8}| \d\d?){0,5} -\w{0,7}b)"
        r"(?>(?: -(?:\w{0,7}(?P<no_file>n))?\w{0,8}| \d\d?){1,6})"
        rf"(?(no_file)| \S{{1,200}}) \S{{1,80}} {_ARGUMENT}",
    ),
    *_after_user("auth=(", "auth = (", "basicauth(", "basic_auth(", "digestauth("),
    *_after_user("credential(", "credentials(", ".login("),
    ("@tcp(", r"""(?<![\w.-])[\w.-]{1,80}:(?![$%{]|//)(?P<secret>[^\s"']{1,200})@tcp\("""),
    ("jdbc:oracle:", r"""jdbc:oracle:\w{1,8}:\w{1,80}/(?!\$)(?P<secret>[^\s']{1,200})@"""),
    ("sqlplus ", r"""sqlplus(?: -\w{1,8}){0,3} \w{1,80}/(?P<secret>[^\s@$]{1,200})"""),
    ("key-data", r"""key-data\\*["']?: {0,3}\\*["']?(?P<secret>[A-Za-z0-9+/=]{8,})"""),
    ("identified by", r"(?i)identified by '(?P<secret>[^'\n]+)'"),
    ("password '", r"(?i)password '(?P<secret>[^'\n]{1,200})'"),
]

# E-mail addresses and phone numbers, for those who ask. A number needs a country code, an area
# code with a leading zero or the North American grouping: dates, ids and versions have none.
PERSONAL = (
    r"(?<![\w.+-])(?!git@)[\w.+-]{1,64}@(?:[\w-]{1,63}\.){1,8}[^\W\d_]{2,24}\b(?!:\S)",
    r"(?<![\w+.-])\+[1-9]\d{0,2}(?:[ ./-]?(?:\(\d{1,4}\)|\d)){7,14}(?![\w-])",
    r"(?<![\w.:/-])(?:\(\d{3}\) ?|\d{3}[.-])\d{3}[.-]\d{4}(?![\w-]|\.\d)",
    r"(?<![\w.:/-])\(?0[1-9]\d{1,3}\)?(?:[ /-]| / )\d{3}(?: ?\d){3,6}(?![\w-])",
)
