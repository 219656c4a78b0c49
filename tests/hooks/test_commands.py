import pytest
from hypothesis import given
from hypothesis import strategies as st

from memwiki_hooks.commands import checks_in, excerpt, without_heredocs
from memwiki_hooks.git_commands import git_work

CHECKS = """
pytest -q tests/test_dates.py
python3.12 -m pytest -k 'a or b'
python -m unittest discover
.venv/bin/pytest
uv run --frozen pytest
uv run --with pytest-cov pytest
uv run --project api pytest
CI=1 timeout 60 npx vitest run
npm test
npm run test:unit
pnpm --filter web test
npm --prefix apps/web run lint
cargo clippy --all-targets
cargo +nightly test
go test ./...
go vet ./...
make
make -j4 check
make -C api test
./gradlew :app:testDebugUnitTest
mvn -q -pl core -am verify
bundle exec rspec
python manage.py test
coverage run -m pytest
./scripts/run_tests.sh
bash ci/check.sh
node --test
ruff format --check .
docker compose exec web pytest
docker compose run --rm web npm test
docker run -v .:/app python:3.12 pytest
""".strip().split("\n")

OTHERS = """
ls tests
cat pytest.ini
grep -rn pytest .
echo 'a; pytest'
echo "a \\"; pytest"
# pytest; mypy
pip install pytest
uv add pytest
npm install jest
npm uninstall jest
npm ci
npm run dev
node scripts/seed.js test
go run ./cmd/build
pytest --version
ruff format .
make clean
git commit -m 'make test pass'
test -f a.py
docker compose up
docker build -t pytest .
docker compose exec web cat pytest.ini
""".strip().split("\n")


@pytest.mark.parametrize("command", CHECKS)
def test_a_check_is_recognised(command):
    assert checks_in(command) == [command]


@pytest.mark.parametrize("command", OTHERS)
def test_other_commands_are_not(command):
    assert checks_in(command) == []


@pytest.mark.parametrize(
    ("line", "checks"),
    [
        ("cd api && pytest -x 2>&1 | tail -20", ["pytest -x"]),
        ("(ruff check .; mypy) > log", ["ruff check .", "mypy"]),
        ("pytest \\\n  -q &>log", ["pytest -q"]),
        ("# it's slow\npytest  # all of it", ["pytest"]),
        ("if pytest -q; then echo ok; fi", ["pytest -q"]),
        ("bash -lc 'cd api && pytest -q'", ["pytest -q"]),
    ],
)
def test_plumbing_is_left_out(line, checks):
    assert checks_in(line) == checks


@pytest.mark.parametrize(
    ("command", "kept"),
    [
        ("cat > a <<'END'\nx\nEND\npytest", "cat > a <<'END'\n…\nEND\npytest"),
        ("cat <<-END\n\tx\n\tEND", "cat <<-END\n…\nEND"),
        ("cat <<'END-1'\nEND\nEND-1\npytest", "cat <<'END-1'\n…\nEND-1\npytest"),
        ("cat <<END\nnever closed", "cat <<END"),
        ("cat <<< word\npytest", "cat <<< word\npytest"),
        ("python -c 'print(1 << bits)'\npytest", "python -c 'print(1 << bits)'\npytest"),
        ("echo $((1 << bits))\npytest", "echo $((1 << bits))\npytest"),
    ],
)
def test_here_documents_lose_their_bodies(command, kept):
    assert without_heredocs(command) == kept


def work(command, output="", has_failed=False):
    return git_work(command, output, "/shop", has_failed=has_failed)


def test_commits_are_read_from_their_receipts():
    output = "[main (root-commit) 1a2b3c4] Round half up\n 1 file changed"
    found = work("git commit -am x", output)
    assert (found["commits"], found["branch"]) == (["1a2b3c4 Round half up"], "main")
    assert work("cat log.txt", output) == {}


@pytest.mark.parametrize(
    "command",
    [
        "git commit -m 'Round up' -m \"It's the law.\"",
        'git add -A && git commit -qam "Round up\n\nIt\'s the law."',
        "git commit -m \"$(cat <<'EOF'\nRound up\n\nIt's the law.\nEOF\n)\"",
        "git commit -F - <<EOF\nRound up\n\nIt's the law.\nEOF",
        "git -c user.name=x commit --message=$'Round up\\n\\nIt\\'s the law.'",
    ],
)
def test_a_commit_message_is_read_however_it_is_quoted(command):
    assert work(command)["messages"] == ["Round up\n\nIt's the law."]


WORDS = "git commit push -C -c -m -F - --message= cd gh pr create -t $' ' \" \\ <<E E <<@7 && x=1 ~"


@given(st.lists(st.sampled_from([*WORDS.split(), "\n", "git commit", "gh pr create"]), max_size=8))
def test_a_receipt_is_read_whatever_follows_the_commit(words):
    found = work(" ".join(["git commit\n", *words]), "[main 1a2b3c4] Round up")

    assert found["commits"] == ["1a2b3c4 Round up"]


def test_a_commit_or_a_push_that_failed_is_none():
    assert "messages" not in work("git commit -m x", "nothing to commit", has_failed=True)
    assert "pushed" not in work("git push | tail", " ! [rejected] main -> main")
    assert work("git push -u origin week")["pushed"]


def test_an_excerpt_holds_the_first_trouble_and_the_end():
    output = "test_error_page PASSED [ 1%]\nerror: one\nerror: two\n=====\nnoise\n\n2 failed"
    assert excerpt(output, trouble_lines=1, last_lines=1) == "error: one\n2 failed"
