import json
import subprocess
import sys
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memwiki_hooks.redaction import MASK, Redactor
from tests.hooks.secrets import BASIC, HEX, PASSWORD, RANDOM, TOKEN, TOKENS, leaked, noise, pem

redact = Redactor()

# Each § stands for the secret.
AROUND_A_PASSWORD = r"""
DB_PASSWORD=§
export SMTP_PASS='§'
PGPASSWORD="§" psql -h db
MYSQL_PWD=§ mysql
set CLIENT_SECRET=§
$env:API_TOKEN = "§"
ENV APP_SECRET_KEY=§
SECRET_KEY_BASE=§
docker run -e POSTGRES_PASSWORD=§ postgres
password: §
  - api_key: "§"
  clientSecret: '§'
spring.datasource.password=§
//registry.example.com/:_authToken=§
{"smtp_password":"§"}
{"auth": {"accessToken": "§"}}
{'db_password': '§'}
{"name": "DB_PASSWORD", "value": "§"}
config["password"] = "§"
:password => "§"
password := "§"
password: str = "§"
const apiKey: string = '§';
<password>§</password>
<add key="DbPassword" value="§" />
os.environ.get("DB_PASSWORD", "§")
Server=db;User Id=sa;Password=§;Encrypt=true
Server=db;Uid=sa;Pwd=§;
postgres://app:§@db.example.com:5432/shop
redis://:§@cache:6379
git clone https://oauth2:§@example.com/a/b.git
https://example.com/callback?state=1&access_token=§&page=2
curl -H "X-Api-Key: §" https://example.com
curl -H 'PRIVATE-TOKEN: §' https://example.com
Authorization: Bearer §
{"Authorization": "Token §"}
Cookie: theme=dark; sid=§
curl -u dev:§ https://example.com
curl -su 'dev:§' https://example.com
deploy --password §
deploy --api-key=§
deploy --token '§'
vault login -token §
mysql -u root -p§ shop
mysqldump -uroot -p'§' shop
sshpass -p § ssh host
docker login -u dev -p § example.com
redis-cli -a § ping
openssl rsa -passin pass:§ -in a.pem
aws configure set aws_secret_access_key §
gh secret set DEPLOY --body "§"
CREATE USER app IDENTIFIED BY '§';
ALTER ROLE app WITH PASSWORD '§';
machine example.com login dev password §
the password is §
the password is: §
**Password:** §
| password | § |
Passwort: §
REDISCLI_AUTH=§ redis-cli
SSHPASS=§ sshpass -e ssh host
echo § | docker login -u dev --password-stdin
printf '%s' "§" | helm registry login --password-stdin example.com
docker login --password-stdin <<< '§'
echo -n §|gh auth login --with-token
echo "§" | sudo -S apt update
echo '§' | sudo -k -S true
echo "dev:§" | sudo chpasswd
keytool -list -storepass § -keystore a.jks
keytool -importkeystore -destkeypass §
requests.get(url, auth=("admin", "§"))
HTTPBasicAuth(user, '§')
req.SetBasicAuth("admin", "§")
new NetworkCredential("admin", "§")
smtp.login("dev@example.com", "§")
app:§@tcp(db:3306)/shop
jdbc:oracle:thin:scott/§@db:1521/shop
sqlplus -s scott/§@db
htpasswd -b .htpasswd bob §
htpasswd -c -B -C 10 -b users bob '§'
htpasswd -nbB bob § > users
const password = "§";
password = §;
DB_PASSWORD=config.§
before <private>§</private> after
before <PRIVATE reason="client">§</PRIVATE> after
<private>a <private>b</private> §</private>
never closed: <private>§
""".strip().split("\n")

AROUND_A_KEY = [
    "my api key is §",
    "The access key is §.",
    "- **API key**: `§`",
    "the token is §",
    "PROXY_AUTH=§",
    "    client-key-data: §",
    "vault login §",
    "vault login -no-print §",
]

# Secrets that look like names in a program.
WORDS = ["sunshine", "correct.horse.battery", "CorrectHorse", "super.secret", "new york city"]
AROUND_WORDS = ["password: §", 'const password = "§";']
UNQUOTED = ["DB_PASSWORD=§", "password = §", "deploy --password § now", "Uid=sa;Password=§;"]

MUST_VANISH = [
    *((template, secret) for template in UNQUOTED for secret in WORDS[:-1]),
    *((template, PASSWORD) for template in AROUND_A_PASSWORD),
    ("env:\n  - name: DB_PASSWORD\n    value: §\n", PASSWORD),
    ("api_token: |\n  first line\n  §\nnext: 1", PASSWORD),
    ('{\n  "password":\n    "§"\n}', PASSWORD),
    ("deploy --password \\\n  §", PASSWORD),
    ("password: §", "correct horse battery staple"),
    ('PASSWORD="§"', r"with \"quotes\" and spaces inside"),
    ("PASSWORD=§", r"back\slashes\inside"),
    ("amqp://app:§@queue/", "p@ss/w:rd#41x"),
    *((template, secret) for template in AROUND_A_KEY for secret in ("Zq8vLm3xTr", RANDOM)),
    *((template, secret) for template in AROUND_WORDS for secret in WORDS),
    ("client-key-data: §", noise(2300)),
    ("API_TOKEN=§", noise(2300)),
    *(("password = §", start + RANDOM) for start in ("(", "ab(", "ab[", "ab<", "&", "ab.")),
    ("Authorization: Basic §", BASIC),
    ('{"auths": {"example.com": {"auth": "§"}}}', BASIC),
    ("Authorization: §", RANDOM),
    ("https://§@example.com/a.git", RANDOM),
    ("https://§:x-oauth-basic@example.com/a.git", RANDOM),
    ("https://example.com/a?X-Amz-Signature=§&b=1", HEX),
    ("https://example.com/maps?key=§", RANDOM),
    ("AccountName=a;AccountKey=§==;Suffix=b", RANDOM),
    ("AWS_SECRET_ACCESS_KEY=§", f"{noise(13)}/{noise(7)}+{noise(18)}"),
    ("https://hooks.slack.com/services/§", f"T0A1B2C3/B0A1B2C3/{noise(24)}"),
    (f"{pem('BEGIN')}\n§\n{pem('END')}", noise(64)),
    (f"{pem('BEGIN', 'OPENSSH ')}\n§", noise(70)),
    (f"{pem('BEGIN', '')}\\n§\\n{pem('END', '')}", noise(64)),
    (f"§\n{pem('END')}", noise(64)),
]

MUST_SURVIVE = r"""
git switch task-queue-retry-backoff-v2
git switch -c risk-assessment-dashboard-redesign-2031
pip install scikit-learn sk-video
sort_key = name
cache_key = f"user:{user_id}"
primary_key=True
max_tokens=4096
{"max_tokens": 4096, "input_tokens": 120}
token_count: 12345678
tokenizer = AutoTokenizer.from_pretrained(name)
commit 3f2a9c1d5e7b4a6f8c0d2e4f6a8b0c1d3e5f7a9b
key: 123e4567-e89b-12d3-a456-426614174000
password = os.environ["DB_PASSWORD"]
password = getpass()
token = self.token
self._api_key = api_key
def extract(path, passwd=None):
connect(user=user, password=password)
login(token=access_token)
def login(user: str, password: str) -> None:
password: str = Field(min_length=8)
if password == other:
PASSWORD=$DB_PASSWORD
token: ${{ secrets.GITHUB_TOKEN }}
API_KEY=<your key>
password_file=/run/secrets/db
PWD=/home/dev/shop
docker login --password-stdin
pytest tests/test_password.py::test_reset_token -k token
FAILED tests/test_auth.py::test_expired_token - AssertionError: 401
FAILED tests/test_auth.py::test_password[short] - ValueError
src/auth/token.py:41: error: Missing return
--- PASS: TestRefreshToken (0.00s)
--- FAIL: TestResetPassword (0.01s)
test_password PASSED
12 passed, 1 failed in 0.41s
KeyError: 'token'
SyntaxError: Unexpected token '<'
Unexpected token: expected a comma
error: invalid password: too short
Fix the forgotten password: users get no mail
Refresh the token: it expires after an hour
The password is hashed with bcrypt
The password is base64-encoded
Use bearer authentication for the API
Authorization: Bearer $TOKEN
Author: dev
id-token: write
| password | required |
**Password:** required
session.get("token", "")
https://example.com:8443/users/@dev
git@example.com:north/app.git
ssh://git@example.com:22/north/app.git
postgres://app:${PASSWORD}@db/shop
mkdir -p build && mysql -P 3306 -h db
docker run --name mongo -p 27017:27017 mongo
docker run --name login-page -p 8080:80 nginx
docker run -u 1000:1000 curlimages/curl
ssh-keygen -t ed25519 -f deploy_key
const token = await fetchToken();
const secret = new TextEncoder();
const password = req.body.password;
const token = jwt;
token = await client.refresh()
token = response.data.access_token
token = uuid4().hex
token = jwt.encode(
secret = base64.b64decode(raw)
password = user?.password ?? "";
this.password = newPassword;
login({ token: accessToken, password: form.password })
let token = Token::new();
let password = &args.password;
let secret = env::var("SECRET")?;
let token = match header {
password: Option<String>,
fn login(password: &str) {
password: SecretStr
$token = $request->input('token');
$password = $_POST['password'];
token = @user.token
String password = (String) session.get(name);
password := r.FormValue("password")
Add a --password option to the CLI and a --token flag.
--token is ignored when --password and --user are given
Drop the --secret handling.
credentials: 'include'
credentials: "same-origin"
"jsonwebtoken": "^9.0.2"
"generate-password": "1.7.1"
tiktoken = ">=0.7"
The API key is missing
The session key is refreshTokenV2
API key: rotated
USE_AUTH=kerberos
echo "$TOKEN" | docker login --password-stdin
cat token.txt | docker login --password-stdin
echo done | sudo -s tee log
vault login -method=oidc
vault login succeeded after the restart
htpasswd -c .htpasswd bob
auth=(user, password)
app:%s@tcp(db:3306)/shop
jdbc:oracle:thin:@db:1521/shop
vector<private_type> items;
Größe ändern 東京 🙂
""".strip().split("\n")


@pytest.mark.parametrize("token", TOKENS.values(), ids=TOKENS)
def test_tokens_vanish_wherever_they_stand(token):
    for before, after in [("", ""), ("use ", " now"), ('["', '"]'), ("a\\n", ""), ("q%3D", "&b")]:
        assert redact(before + token + after) == before + MASK + after


@pytest.mark.parametrize(("template", "secret"), MUST_VANISH, ids=[it for it, _ in MUST_VANISH])
def test_must_vanish(template, secret):
    assert leaked(secret, redact(template.replace("§", secret))) == []


@pytest.mark.parametrize("text", MUST_SURVIVE)
def test_must_survive(text):
    assert redact(text) == text


@pytest.mark.parametrize("depth", range(4))
def test_json_nested_in_json_loses_the_secret_and_nothing_else(depth):
    def nested(password):
        text = json.dumps({"smtp_password": password, "host": "mail"})
        for _ in range(depth):
            text = json.dumps({"body": text})
        return text

    assert redact(nested(PASSWORD)) == nested(MASK)


def test_redacting_again_changes_nothing():
    for template, secret in MUST_VANISH:
        once = redact(template.replace("§", secret))
        assert redact(once) == once


@pytest.mark.parametrize("splitter", ["\x1b[31m", "\\u001b[0m", "\u200b", "\u200d", "\x00"])
def test_what_cannot_be_seen_does_not_hide_a_token(splitter):
    assert redact(TOKEN[:12] + splitter + TOKEN[12:]) == MASK


@pytest.mark.parametrize("filler", ["word ", "...."])
def test_no_cut_leaves_a_part_of_a_token(filler):
    for start in range(90):
        title = f"{(filler * 30)[:start]}:{TOKEN}:{filler * 8}"
        assert leaked(TOKEN, redact(title, 80)) == []


def test_user_patterns_and_the_allow_list():
    custom = Redactor([r"ACME-\d{4}", r"pin (?P<secret>\d+)", "[oops"], [r"ACME-0+", TOKEN])
    text = f"ACME-1234, ACME-0000, pin 99, [oops, {TOKEN}"
    assert custom(text) == f"{MASK}, ACME-0000, pin {MASK}, {MASK}, {TOKEN}"


PIECES = [*"\"'\\:=<>|, \n@$[(\ud83d\x1b", "password", "key", "token", "://", "--", "value", "a1"]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join), st.integers(10, 80))
def test_any_text_comes_out_bounded_and_encodable(text, limit):
    assert len(redact(text, limit).encode().decode()) <= limit


HOSTILE = [
    *"a key password= password=\\ password=' token:a ://a: sk- eyJ %3DeyJ SG. <private>".split(),
    *["password: |\n ", "password: |\n <", "mysql ", "cookie: ", "bearer ", "curl -u ", "token "],
    *["echo a|sudo -", "sudo -S ", "htpasswd -b ", "vault login -", "a:@tcp(", "auth=(a "],
    *[" ", "\\", "\n", "\x1b[", "\x1b]", "private key\n" + "A" * 5000 + "!", pem("BEGIN")],
]


@pytest.mark.stress
def test_hostile_text_takes_no_more_than_linear_time():
    # Ten times the usual window, where one quadratic rule would take many minutes.
    program = textwrap.dedent("""
        import json, sys
        from memwiki_hooks import redaction
        redaction.WINDOW *= 10
        for unit in json.load(sys.stdin):
            text = "password" + unit * (redaction.WINDOW // len(unit))
            print(len(redaction.Redactor()(text, 80)))
    """)
    done = subprocess.run(
        [sys.executable, "-c", program],
        input=json.dumps(HOSTILE),
        capture_output=True,
        text=True,
        timeout=120,
        check=True,
    )
    assert [int(length) <= 80 for length in done.stdout.split()] == [True] * len(HOSTILE)


@pytest.mark.parametrize(
    ("user", "rest"),
    [
        ("abc123", "o1.ingest.sentry.io/42"),
        ("examplePublicKey", "o0.ingest.example.org/0"),
        ("9f86d081884c", "errors.example.org/7"),
        ("x7Kq2mZ", "git.example.org/team/shop.git"),
    ],
)
def test_a_key_in_the_user_part_of_an_address_is_masked(user, rest):
    assert Redactor()(f"Use https://{user}@{rest}") == f"Use https://[REDACTED]@{rest}"


@pytest.mark.parametrize("user", ["git", "postgres", "ec2-user", "dev2", "first.last", "$TOKEN"])
def test_a_name_in_the_user_part_of_an_address_stays(user):
    assert Redactor()(text := f"ssh://{user}@example.org/shop") == text
