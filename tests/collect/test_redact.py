import pytest
from hypothesis import given
from hypothesis import strategies as st

from extractor.collect.cleaning.redact import holds_secret, redact
from extractor.collect.cleaning.text import clean

BODY = "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0xL3nR6"  # joined to prefixes here, so that no scanner takes these for real keys
PREFIXES = [
    "sk-ant-api03-",
    "sk-proj-",
    "sk-",
    "sk_live_",
    "ghp_",
    "github_pat_",
    "glpat-",
    "xoxb-",
    "AIza",
    "hf_",
    "npm_",
]
KEY = f"-----BEGIN RSA PRIVATE KEY-----\n{BODY}\n{BODY}+/==\n"


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        *(("Use {}, please.", prefix + BODY) for prefix in PREFIXES),
        ("id {}", "AKIA" + "J4QWERTY7ZXCVBNM"),
        ("密钥{}已更新", "ghp_" + BODY),
        ("İİ {}", "ghp_" + BODY),
        ("jwt {}", f"eyJ{BODY}.eyJ{BODY}.{BODY}"),
        ("bot 123456789:{}", "AA" + BODY),
        ("export PAY_TOKEN={} && run", "plain"),
        ("PAY_TOKEN={}", "3f786850e387550fdab836ed7e6dc881de23001b"),
        ("STRIPE_KEY='{}'", "abcd efgh"),
        ("Key=1;Password={}", "tiger"),
        ("https://example.com/?monkey=1&token={}", "abcd1234"),
        ("token=${{TOKEN}},password={}", "tiger"),
        ("see _{}", "hf_" + BODY),
        ("-{}", "npm_" + BODY),
        ("a\\t{}", "sk-" + BODY),
        ("Bearer%20{}", "sk-" + BODY),
        ("mine{}", "sk-ant-api03-" + BODY),
        ("DB_PASS={}", "tiger"),
        ('{{"apiKey": "{}", "port": 8080}}', "letters"),
        ("aws_secret_access_key = {}", BODY + "/+x"),
        ("password: {}", "swordfish"),
        ("**Token:** `{}`", BODY),
        ("postgres://app:{}@db.internal:5432/billing", "p@ss/w0rd"),
        ("redis://:{}@cache", "hunter2"),
        ("https://{}@github.com/acme/api", BODY),
        ("https://example.com/v1?key={}", BODY),
        ("https://hooks.slack.com/services/{}", "T01/B02/" + BODY),
        ('curl -H "Authorization: Bearer {}" x', "abc.def"),
        ("curl -s -u admin:{} localhost", "hunter2"),
        ("mysql -u root -p{} billing", "hunter2"),
        ("tool --password {} --verbose", "hunter2"),
        ("CREATE USER app WITH PASSWORD '{}';", "tiger"),
        ("The password is {}.", "swordfish"),
        ("the password for the staging database is {} and the port is 5432", "Tr0ub4dor&3"),
        ('My passphrase is "{}".', "correct horse battery"),
        ("I changed the wifi password to {} yesterday", "blue-otter-lamp"),
        ("log in with password {} first", "hunter22"),
        ("The API key is {}, keep it safe.", BODY),
        ("Das Passwort ist {}.", "geheim99"),
        ("密码是{}。", "abc12345"),
        ("my card is {}", "4242 4242 4242 4242"),
        ("key:\n{}\nThat is it.", KEY + "-----END RSA PRIVATE KEY-----"),
        ("cut off:\n{}\nThat is it.", KEY.strip()),
    ],
)
def test_a_secret_is_replaced_and_nothing_else(template, secret):
    assert redact(template.format(secret)) == template.format("[REDACTED]")
    assert holds_secret(template.format(secret))
    assert not holds_secret(template.format("[REDACTED]"))


@pytest.mark.parametrize(
    "text",
    [
        "Fixed in 3f786850e387550fdab836ed7e6dc881de23001b for 5d5bb07a-e5bb-4207-ac93-68da7ef894b6.",
        "The primary key is 5d5bb07a-e5bb-4207-ac93-68da7ef894b6; cache key: 3f786850e387550f",
        "The password is stored in Vault, and the token is valid for 3600 seconds.",
        "The password was wrong. The password is required. The password is 12 characters long.",
        "max_tokens=4096, token: expired, tokens: 1200",
        "PAY_TOKEN=$PAY_TOKEN api_key=os.environ['KEY'] password: ${DB_PASSWORD} SSH_KEY=~/.ssh/id_rsa",
        "The API key is ANTHROPIC_API_KEY. def login(password: str)",
        "http://localhost:8080/@dana ssh://git@github.com/acme/api git@github.com:acme/api.git",
        "We use sk-learn-pipeline-helpers and task-runner-0123456789abcdef in Asia.",
        "tests pass: 42, PWD=/srv/app, bearer authentication, mysql -P3306 --port 3306",
    ],
)
def test_what_only_resembles_a_secret_stays(text):
    assert redact(text) == text


@given(st.text(max_size=40), st.text(max_size=40))
def test_a_token_goes_wherever_it_stands(before, after):
    assert BODY not in clean(f"{before} ghp_{BODY} {after}")


def test_a_secret_that_begins_inside_another_goes_too():
    assert redact('token=abcd1234,password="two words" ok') == 'token=[REDACTED]"[REDACTED]" ok'


def test_an_invisible_character_does_not_hide_a_token():
    assert clean(f"\x1b[31mghp_{BODY[:5]}\u200b{BODY[5:]}\x1b[0m\x00\r\nnext\u2028line") == "[REDACTED]\nnext\nline"


def test_a_secret_across_two_search_windows_goes():
    for padding in range(2**16 - 6, 2**16 + 2):
        assert redact(" " * padding + "password=tiger").strip() == "password=[REDACTED]"
