import pytest
from hypothesis import given
from hypothesis import strategies as st

from lsp_recorder.privacy.redact import MARK, Redactor
from tests.support.claude import bash, lsp, say
from tests.support.player import Player
from tests.support.released import on_released
from tests.support.secret_shapes import SHAPES, values
from tests.support.world import everything_in, steps

# Built from parts, so that scanners do not take this file for a leak.
RANDOM = "Zq8vN3xT7bK2mW9cR4yL6dH1sF5gJ0aP3eU7"
SECRETS = [
    *(
        prefix + RANDOM
        for prefix in (
            "ghp_",
            "github_pat_",
            "glpat-",
            "sk-ant-api03-",
            "sk-",
            "sk_live_",
            "xoxb-",
            "npm_",
            "AIza",
            "hf_",
        )
    ),
    "AKIA" + RANDOM.upper()[:16],
    f"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{RANDOM}",
    f"-----BEGIN RSA PRIVATE KEY-----\nMIIB\n{RANDOM}\n-----END RSA PRIVATE KEY-----",
    f"postgres://admin:p@{RANDOM}@db/x",
    f"https://{RANDOM}@example.com/r.git",
    f"https://example.com/x?access_token={RANDOM}&page=2",
    f"curl -H 'Authorization: Bearer {RANDOM}'",
    f'curl -H "X-Api-Key: {RANDOM}"',
    f"curl -u me:{RANDOM} example.com",
    f"export AWS_SECRET_ACCESS_KEY={RANDOM}",
    f"STRIPE_KEY={RANDOM} make",
    f'{{"password": "{RANDOM} two"}}',
    f"api_key = '{RANDOM}'",
    f"deploy --token {RANDOM}",
    f"mysql -u root -p{RANDOM}",
    f"the password is {RANDOM}",
    "PGPASSWORD=Zq8vN3xT_x psql",
    f"export API_TOKEN=${{API_TOKEN:-{RANDOM}}}",
    f"DB_PASSWORD=ab\\&{RANDOM}",
    f"redis://:a/{RANDOM}@localhost",
    f"aws configure set aws_secret_access_key {RANDOM}",
    f"gh secret set API_TOKEN --body {RANDOM}",
    f"curl -H 'X-Auth-Key: {RANDOM}'",
    f"echo {RANDOM} | docker login --password-stdin",
    f"ALTER USER a PASSWORD '{RANDOM}'",
    f"redis-cli -a {RANDOM}",
    f"DB_PASSWORD={RANDOM}(x make",
    f"DB_PASSWORD={RANDOM}[1] make",
]
HEX = "9fceb02d0ae598e95dc970b74767f193"
# Each with what must go. The rest of the text must stay.
KINDS = [
    ("DB_PASSWORD={} make", "hunter22.abc"),
    ("DB_PASSWORD={}", "ab3)Xk9Lm2qZ"),
    ("DB_PASSWORD={}", "/Tr0ub4dorOx"),
    ("password: |\n  {}\nuser: app", "Tr0ub4dor4x"),
    ("DB_PASS: >-\n  {}", "Tr0ub4dor3x"),
    ("db:5432:shop:app:{}", "Tr0ub4dorAx"),
    ("smbclient -U admin%{} //files/shop", "Tr0ub4dor3y"),
    ("openssl enc -d -k {} -in backup", "Tr0ub4dorSx"),
    ("connect(password={}, host=db)", "ab3)Xk9;m'2qZ"),
    ("password: {}\nuser: app", "p4ss,W0rd9zz"),
    ("Server=db;Password={};Timeout=9", "p4ss,W0rd9zz"),
    ("GMAIL_APP_PASSWORD={}\nPORT=1", "qwer tyui opas dfgh"),
    ("my app password is {}.", "qwer tyui opas dfgh"),
    ("export DB_PASSWORD={}", "correct horse 9 battery"),
    ("my password is {}", "Pässw0rt2026"),
    ("use hvs.{} for Vault", RANDOM),
    ("dp.st.dev.{}", RANDOM),
    ("https://chat.example.test/api/webhooks/1187654321098765432/{}", RANDOM),
    ("https://example.test/bot7123456789:{}/getMe", RANDOM),
    ("https://example.test/v2/{}", RANDOM),
    ("https://example.test/v3/{}", HEX),
    ("https://example.test/run?code={}&page=2", f"{RANDOM}/{RANDOM}=="),
    ("cat keys/{}.txt", RANDOM.lower()),
    ("curl -u {}: https://example.test", HEX),
    ("app:{}@tcp(db:3306)/shop", "Wint3r2026"),
    ("log in as admin@example.com / {}", "Welc0me2026!"),
    ("creds: {}", "admin:Adm1n2026!"),
    (
        'MNEMONIC="{}"',
        "vessel harvest cherry nephew fiber mango denial giraffe drift apple elbow cabin",
    ),
    (
        "seed phrase: {}",
        "vessel harvest cherry nephew fiber mango denial giraffe drift apple elbow cabin",
    ),
    ("I set the password to `{}` today", "N3wAdmin2026!"),
    ("use {} as the password", "Tigermeadow14"),
]
HARMLESS = [
    "Hash each password with argon2id or pbkdf2_sha256, as SHOP-221 and RFC9106 ask of v1.2.10",
    "The password check is at auth.py:120, and admin logs in at localhost:8080",
    "The passphrase is stored in the keychain, and a seed phrase is never logged",
    f"https://example.test/shop/commit/{HEX}72d61af8, md5 {HEX}, msg_{RANDOM}",
    '{"forgotPassword": "Forgot your password?"}',
    "def login(password: str, token: Token) -> None",
    "connect(password=password, token=None) TOKEN=$OTHER http://localhost:8000/a@b",
    "max_tokens=4096 and token = read_token()",
    "Rename the secret store; the token is expired",
    "git show 9fceb02d0ae598e95dc970b74767f19372d61af8",
    "Add a route /api/users/list and run it 2>/dev/null",
    "pip install scikit-learn task-scheduler-for-everything",
    "curl https://example.com/usr/lib/x ./tmp/a $HOME/etc/x",
    "DEPLOY_TOKEN: ${{ secrets.DEPLOY_TOKEN }}",
    "permissions: `id-token: write`",
    "signingKey: Uint8Array",
    "use shop::credentials::Vault;",
    '"token_counts": {',
    "Please set SHOP_API_KEY beforehand.",
    "pub secret: Option<String>, fn load(key: &CartKey, token: &config.shop.token)",
    "The token check broke in 9fceb02d0ae598e95dc970b74767f19372d61af8, see auth 9fceb02",
    "See [the token guide](https://example.com/v2/rfc8693) and readToken src/v2/a.ts:15:3",
    "docker run -u 1000 -p 8080:80 shop && psql -U shop -p 5432",
    "KEY_FILE=certs/server2.pem npm_config_user_agent=x ./run --key server2.pem",
    'url = "?token=" + shopToken + "&page=2", as in key=shop-api03-...',
    "Token: gho_************ and the --token flag",
]


@pytest.mark.parametrize("text", SECRETS)
@given(
    before=st.sampled_from(["", "use ", "x\n", "日本語", "('"]),
    after=st.sampled_from(["", " now", "\n", "')"]),
)
def test_a_secret_goes_wherever_it_stands_and_twice_changes_nothing(text, before, after):
    clean = Redactor([], []).text(before + text + after)
    assert RANDOM[:8].lower() not in clean.lower()
    assert Redactor([], []).text(clean) == clean


@given(
    secret=st.text(st.characters(exclude_categories=["Cs"]), min_size=8).filter(
        lambda s: s not in MARK
    ),
    parts=st.lists(st.text() | st.sampled_from(SECRETS + HARMLESS), min_size=2, max_size=4),
    limit=st.integers(1, 200),
)
def test_a_known_value_goes_from_any_text_and_a_cut_keeps_its_limit(secret, parts, limit):
    redactor = Redactor([], [])
    redactor.learn([secret], [])
    text = secret.join(parts)
    assert secret not in redactor.text(text)
    assert len(redactor.trimmed(text, limit)) <= limit


@pytest.mark.parametrize(("text", "secret"), KINDS)
def test_a_secret_goes_whole_and_nothing_else_does(text, secret):
    assert Redactor([], []).text(text.replace("{}", secret)) == text.replace("{}", MARK)


@pytest.mark.parametrize("text", HARMLESS)
def test_ordinary_text_is_left_alone(text):
    assert Redactor([], []).text(text) == text


@pytest.mark.parametrize("shape", SHAPES)
def test_a_value_of_any_kind_goes_from_each_ordinary_shape(shape):
    for seed in range(5):
        for secret in values(seed).values():
            clean = Redactor([], []).text(shape.replace("<value>", secret))
            assert secret[:6] not in clean and secret[-6:] not in clean
            assert clean.startswith(shape[:4]) and clean.count(MARK) == 1


def test_this_machines_paths_become_relative_or_portable():
    redactor = Redactor([], ["/srv/shop"])
    text = "cd /srv/shop && cat /srv/shop/a.py >/tmp/x/out.txt /usr/lib/python3.11/site-packages/rich/text.py"
    assert redactor.text(text) == "cd . && cat a.py ><outside>/out.txt <site-packages>/rich/text.py"


def test_a_cut_cannot_leave_the_start_of_a_secret():
    assert RANDOM[:4] not in Redactor([], []).trimmed(f"take ghp_{RANDOM} and more words", 16)


@pytest.mark.parametrize("value", ["swordfish-77", 'swordfish"77\\é'])  # JSON escapes the second
def test_a_variables_value_is_hidden_though_the_person_commits_after_a_crash(project, value):
    project.configure("redact = ['ACME-\\d+']")
    agent = Player(project, f"Use {value} for ACME-123", env={"DB_PASSWORD": value})
    agent.bash(f"echo 'x = 1' > x.py # {value}")
    project.commit()
    assert project.report("HEAD")["intent"]["prompts"][0]["text"] == "Use [REDACTED] for [REDACTED]"
    stored = b"".join(path.read_bytes() for path in project.store.rglob("*") if path.is_file())
    assert "swordfish" not in project.all_notes() + stored.decode(errors="replace")


@pytest.mark.parametrize("level", ["minimal", "standard", "transcript"])
def test_each_level_shares_what_it_says(world, claude, level):
    world.offer("pyright-langserver")
    project = world.project()
    project.configure(f'privacy = "{level}"')
    project.write(".env", "IGNORED_CONTENT\n")
    claude.run(
        project,
        "PROMPT_WORDS",
        say("LEADING_WORDS") + lsp("hover", "shop/pricing.py", 1, 5),
        bash("cat .env; cat > new.py <<EOF\nHEREDOC_BODY = 1\nEOF"),
        say("MIDDLE_WORDS") + bash("git add -A && git commit -qm COMMAND_WORDS"),
        say("CLOSING_WORDS"),
    )
    notes = project.all_notes()
    standard = ["PROMPT_WORDS", "LEADING_WORDS", "COMMAND_WORDS", "CLOSING_WORDS", "def total"]
    words = [*standard, "MIDDLE_WORDS"]
    shared = {"minimal": [], "standard": standard, "transcript": words}[level]
    assert [word for word in words if word in notes] == shared
    assert not any(word in notes for word in ("HEREDOC_BODY", "IGNORED_CONTENT", str(world.folder)))
    assert bool(project.note(ref="lsp-recorder-transcript")) == (level == "transcript")
    report = project.report("HEAD")
    assert steps(report, "lookup")[0]["at"]["commit_line"] == 1
    [ignored] = steps(report, "tool")[0]["reads"]
    assert (ignored["path"], ignored["lines"], ignored["blob"]) == (".env", [[1, 1]], None)


@pytest.mark.parametrize(
    ("team", "local", "effective"),
    [
        ("minimal", None, "minimal"),
        ("transcript", None, "standard"),
        ("minimal", "standard", "minimal"),
        ("standard", "transcript", "transcript"),
    ],
)
def test_the_teams_file_can_only_tighten_by_itself(project, team, local, effective):
    project.write(".lsp-recorder.toml", f'\ufeff# Ours\r\nprivacy = "{team}"\r\n')
    if local:
        project.configure(f'privacy = "{local}"')
    assert project.json("status")["privacy"] == effective


def test_a_token_in_a_tests_name_reaches_no_note(project):
    agent = Player(project)
    agent.write("a.py", "x = 1\n")
    agent.bash(f"python3 -m pytest -q 'a.py::t[ghp_{RANDOM}]'")
    project.commit()
    assert steps(project.report("HEAD"), "check")[0]["scope"][0].startswith("a.py")
    assert RANDOM not in everything_in(project)


def test_a_note_of_the_released_version_gets_todays_rules_before_it_leaves(world):
    project, remote = world.project(init=False), world.bare()
    released = on_released(project)
    released.cli("init")
    Player(released, f"Log in with Secret key: {RANDOM}").write("a.py", "x = 1\n")
    released.commit()
    assert RANDOM in project.note()

    project.git("remote", "add", "origin", remote.root)
    project.git("push", "-q", "origin", "main")
    project.cli("sync")
    assert f"Secret key: {MARK}" in everything_in(remote)
    assert RANDOM not in everything_in(remote)


def test_a_password_that_is_the_whole_answer_to_a_question_stays_out(project):
    agent = Player(project, "Take the rate in pricing.py from the database")
    agent.stop("What is the database password?")
    agent.prompt("Welc0me2026!")
    agent.edit("shop/pricing.py", "sum", "max")
    agent.commit()
    assert "Take the rate" in project.note() and "Welc0me" not in project.note()
