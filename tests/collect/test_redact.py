import pytest
from hypothesis import given
from hypothesis import strategies as st

from extractor.collect.cleaning import clean
from extractor.collect.redact import holds_secret, redact, redact_parts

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
        # Generated passwords
        *(
            ("MAIL_PASSWORD={}", each)
            for each in ("Zp[3mWq!x", "w(9Tt#e4L", "<Lx7$qq2", "{R2d!v8Kp", "n4'Hq7zW", 'p"9Xe2k')
        ),
        ('{{"password": "{}", "user": "deploy01"}}', 'k\\"3 x),'),
        # Settings of any syntax
        ("- name: QUEUE_PASSWORD\n  value: {}\n- name: HOST\n  value: db01-eu2", "heron"),
        ("ENV['SMTP_PASSWORD'] = '{}'", "heron"),
        ('props.put("db.password", "{}");', "heron"),
        ('conn.setPassword("{}");', "heron"),
        ('const apiKey: string = "{}";', "letters"),
        ('variable "db_password" {{\n  type = string\n  default = "{}"\n}}', "Lw4!nnTe"),
        ('<property name="password" value="{}"/>', "heron"),
        ("<key>Password</key>\n<string>{}</string>", "Lw4nnTe9"),
        ("<db:adminPassword>{}</db:adminPassword>", "Lw4nnTe9"),
        ("machine ftp.example.org login ana password {}", "heron42"),
        ("client_secret = {}", "prod-key-12345"),
        ("password: {} for the database", "heron"),
        ("the token is {} for now", "abc123.def456.ghi"),
        ("requirepass {}", "heron42x9"),
        ("ENV SIGNING_SECRET {}", "c81f0a77d2e94b13"),
        ('(setq mail-password "{}")', "heron"),
        ("PASSWORD=${{PASSWORD:-{}}}", "heron42"),
        ("vault kv put app/db password_prod={}", "heron"),
        # Commands
        ("oc login api.example.org -u ana -p {} --insecure", "heron"),
        ("ldapsearch -x -w {} -b dc=example", "Lw4!nnTe"),
        ("echo {} | docker login -u ana --password-stdin", "Lw4nnTe9"),
        ("npm config set //registry.example.org/:_authToken {}", "c81f0a77-d2e9-4b13-8a55-0c1d2e3f4a5b"),
        # Sentences
        ("The router password is {}", "Xk29fjq1"),
        ("The password that we agreed on for the old NAS, if I recall, was {} back then", "Lw4!nnTe"),
        ("I reset the password. It's {} now.", "Lw4nnTe9"),
        ("Use {} as the admin password.", "Lw4nnTe9"),
        ("{} is the wifi password", "Summer2031"),
        ("Log in as ana / {} and look.", "Lw4!nnTe"),
        ("Here is the Mapbox key: {}", "c81f0a77d2e94b13aa07"),
        ("The PIN for the side door is {}.", "4821"),
        ("my seed phrase is {}", "lunar pencil orbit velvet canoe"),
        ("App password: {}, for mail", "qhzt wmvb kdrx plns"),
        ("licence key {} works", "7KQ2M X9D4T B3N8R"),
        ("Das Kennwort für den Drucker lautet {}.", "reiher42"),
        ("La contraseña del servidor de pruebas es {}, no la compartas.", "garza-2031"),
        ("Le mot de passe de la base, c'est {}.", "Lw4nnTe9"),
        ("Hasło do serwera to {}", "czapla42"),
        ("Зайди с паролем {} и проверь.", "Lw4nnTe9"),
        ("数据库的密码改成了{}，别告诉别人", "Lw4nnTe9"),
        ("サーバーのパスワードを{}に変えました", "Lw4nnTe9"),
        ("서버 비밀번호는 {}입니다", "heron42"),
        # Other lines
        ("The staging password:\n\n```\n{}\n```", "heron42"),
        ("Password:\n{}\nThanks.", "heron"),
        ("| Host | Password | Port |\n|---|---|---|\n| a | - | 1 |\n| db01-eu2 | `{}` | 5432 |", "heron"),
        ("user,password,role\nana,{},admin", "Lw4!nnTe"),
        ("USER   API TOKEN\nana    {}", "c81f0a77d2e94b13"),
        ("Passwords:\n- printer: none\n- router: {}\n- host: db01-eu2a3", "Lw4nnTe9"),
        ("api_keys = ['', '{}']", "c81f0a77d2e94b13"),
        ("| Password | {} |", "heron42"),
        ("Charge {} please", "3782 822463 10005"),
        ("{}", "4012888888881881"),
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
        "Password reset mails go through SES in us-east-1, and passwords are hashed with argon2id.",
        "The password for postgres16 is in 1Password, see docs/v2/secrets.md or ask ana2@example.org.",
        "Fixed the token refresh in 3f786850e387550f, and the password form in commit 9ab41c7e.",
        "The token limit for claude-opus-4-5-20251101 is 200000, and the secret is 4096 bits long.",
        "password = getpass.getpass(); token = tokens[0]; connect(password=password); password: <your password>",
        "Pin numpy to 1.26.4, pass the id 7c1e9a2b4d6f, and mkdir -p build/x86_64.",
        "| Token | Meaning |\n|---|---|\n| IDENT | a name |",
        "The order 4012888888881882 came at 1776157200000000.",
        "The password manager is Bitwarden2, and its token budget is 10000000. Two-pass: summarise first.",
        "apiKey = posthogKey\nenc = tiktoken.get_encoding(name2)",
        "Я забыл пароль от базы, сбрось его.",
        "3fa9c2d1e0b7 Ana rotates the password\n0b9f3c1e77aa The deploy token is kept in Vault",
        '{"fact": "the deploy token is in Vault", "id": "3fa9c2d1e0b7"}',
    ],
)
def test_what_only_resembles_a_secret_stays(text):
    assert redact(text) == text


@given(st.text(max_size=40), st.text(max_size=40))
def test_a_token_goes_wherever_it_stands(before, after):
    assert BODY not in clean(f"{before} ghp_{BODY} {after}")


def test_a_secret_that_begins_inside_another_goes_too():
    assert redact('token=abcd1234,password="two words" ok') == 'token=[REDACTED]" ok'


def test_an_invisible_character_does_not_hide_a_token():
    assert clean(f"\x1b[31mghp_{BODY[:5]}\u200b{BODY[5:]}\x1b[0m\x00\r\nnext\u2028line") == "[REDACTED]\nnext\nline"


def test_a_secret_across_two_search_windows_goes():
    for padding in range(2**16 - 6, 2**16 + 2):
        assert redact(" " * padding + "password=tiger").strip() == "password=[REDACTED]"


def test_one_part_of_a_triple_may_name_the_secret_in_another():
    assert redact_parts(["NAS password", "is", "Lw4nnTe9, since May"]) == [
        "NAS password",
        "is",
        "[REDACTED], since May",
    ]


@pytest.mark.parametrize("unit", ["password ", "key|", 'password="', "密码", "| password |\n", "login ", "4111 "])
def test_a_secret_is_found_after_any_number_of_words_for_one(unit):
    assert redact(f"{unit * 2_000}\n\nPassword: Lw4nnTe9").endswith("Password: [REDACTED]")


def test_a_column_headed_pass_loses_passwords_and_keeps_results():
    assert redact("host;Pass\nnas;otter771\nvpn;Jq4!wwX8") == "host;Pass\nnas;[REDACTED]\nvpn;[REDACTED]"
    report = "| suite | pass | fail |\n|--|--|--|\n| unit | 120455 | 3 |\n| lint | 118/120 | 2 |\n| e2e | PASS | 0 |"
    assert redact(report) == report


def test_an_english_preposition_may_be_another_languages_verb():
    assert redact("Reitittimen salasana kotona on Pz3&hhT6.") == "Reitittimen salasana kotona on [REDACTED]."
    assert redact("Reset the password on Node2024a.") == "Reset the password on Node2024a."
