"""Made-up secrets, joined at run time so that no scanner finds a whole one in this file."""

import base64
import random
import string


def noise(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


def fragments(secret, length=6):
    return {secret[at : at + length] for at in range(max(len(secret) - length, 0) + 1)}


def leaked(secret, text):
    """The pieces of a secret that a text shows."""
    return sorted(piece for piece in fragments(secret) if piece in text)


def pem(edge, kind="RSA "):
    return f"-----{edge} {kind}PRIVATE" + " KEY-----"


HEX = noise(32, "0123456789abcdef")
RANDOM = noise(40)
PASSWORD = "made-up-" + "value-41"
BASIC = base64.b64encode(b"dev:" + PASSWORD.encode()).decode()
TOKEN = "ghp" + "_" + noise(36)

TOKENS = {
    "github": TOKEN,
    "github fine-grained": "github" + f"_pat_{noise(22)}_{noise(59)}",
    "gitlab": "glpat" + "-" + noise(20),
    "anthropic": "sk-" + "ant-api03-" + noise(90),
    "openai": "sk" + "-" + noise(48),
    "openai project": "sk-" + f"proj-{noise(20)}_{noise(30)}",
    "aws": "AK" + "IA" + noise(16, string.ascii_uppercase + "234567"),
    "google": "AI" + "za" + noise(35),
    "google oauth": "ya29" + "." + noise(60),
    "slack": "xox" + f"b-{noise(12, string.digits)}-{noise(24)}",
    "stripe": "sk_" + "live_" + noise(24),
    "npm": "npm" + "_" + noise(36),
    "pypi": "pypi" + "-AgE" + noise(70),
    "hugging face": "hf" + "_" + noise(34),
    "sendgrid": "SG" + f".{noise(22)}.{noise(43)}",
    "vault": "hvs" + "." + noise(28),
    "databricks": "da" + "pi" + HEX,
    "telegram": noise(9, string.digits) + ":A" + "A" + noise(33),
    "jwt": "ey" + f"J{noise(20)}.ey" + f"J{noise(30)}.{noise(43)}",
    "age": "AGE-SECRET" + "-KEY-1" + noise(58, string.ascii_uppercase + string.digits),
}
