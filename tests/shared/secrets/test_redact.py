import pytest
from hypothesis import given
from hypothesis import strategies as st

from shared.secrets.redact import redact

# Made-up values, joined here so that secret scanners do not stop a push of this file.
RANDOM = "a1B2c3D4e5F6g7H8i9J0" * 5
JWT = "ey" + "JhbGciOiJIUzI1NiJ9.ey" + "JzdWIiOiIxMjMifQ." + RANDOM[:43]
TOKENS = [
    "gh" + "p_" + RANDOM[:36],
    "gh" + "s_12345_" + JWT,
    "github" + "_pat_" + RANDOM[:22] + "_" + RANDOM[:59],
    "sk-" + "ant-api03-" + RANDOM,
    "sk_" + "live_" + RANDOM[:60],
    "AK" + "IA" + "ABCDEFGH12345678",
    "xo" + "xb-1234-5678-" + RANDOM[:24],
    "gl" + "pat-" + RANDOM[:20],
    "AI" + "za" + RANDOM[:35],
    "abc8" + "Q~" + RANDOM[:34],
    RANDOM[:86] + "==",
    JWT,
]


@pytest.mark.parametrize("token", TOKENS)
def test_a_token_goes_whole(token):
    assert redact(f"rejected '{token}' at login") == "rejected '[redacted-secret]' at login"


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("Server=db;User Id=sa;Password={};Encrypt=true", "p@ss, w(o)rd"),
        ("Server=db;Pwd={}", "hunter"),
        ("Password={};Server=db", "s3c&ret,x"),
        ("Password={};Server=db", "Abc(123"),
        ("Authorization: {}", RANDOM[:20]),
        ("Driver=x;PWD={};Uid=sa", "{a;b}"),
        ("AccountName=a;AccountKey={};EndpointSuffix=core.windows.net", RANDOM[:40] + "/+=="),
        ("Endpoint=sb://a/;SharedAccessKeyName=root;SharedAccessKey={}", RANDOM[:43] + "="),
        ("cache:6380,password={},ssl=True", RANDOM[:43] + "="),
        ("postgres://app:{}@db.internal:5432/shop", "hun@ter2"),
        ("redis://:{}@cache", "hunter"),
        ("GET /a?sv=2024&sig={}&se=1", "ab%2Bcd12345%3D"),
        ("GET /api/run?code={}", RANDOM[:30]),
        ("GET /a?token=&access_token={} failed", RANDOM[:12]),
        ('{{"user": "a", "password": "{}"}}', "correct horse"),
        ('{{\\"apiKey\\":\\"{}\\"}}', RANDOM[:16]),
        ("{{'client_secret': '{}'}}", "abcdef"),
        ("can't log in with password='{}'", "hunter"),
        ("<password>{}</password>", "hunter"),
        ("Login(user=a, password={})", "hunter"),
        ("export DB_PASSWORD={}", "hunter"),
        ("password: {}", "hunter2"),
        ("mysql --password {} shop", "hunter2"),
        ("x-api-key: {}", RANDOM[:20]),
        ("Authorization: Bearer {}", RANDOM[:20]),
        ("Authorization: Basic {}", "dXNlcjpwYXNz"),
        ("Cookie: {}", "a=1; session=xyz"),
        ("İ password={}", "hunter"),
    ],
)
def test_a_named_value_goes_and_its_surroundings_stay(template, value):
    assert redact(template.format(value)) == template.format("[redacted-secret]")


@pytest.mark.parametrize(
    ("template", "value", "kind"),
    [
        ("no user '{}'.", "a.b+c@mail.example.com", "email"),
        ("no user {}.", "o'neil@example.co.uk", "email"),
        ("no user {}", "jürgen@bücher.example", "email"),
        ("GET /users?mail={}&a=1", "ann%40example.com", "email"),
        ("refused {}:443", "203.0.113.7", "ip"),
        ("from {}.", "8.8.8.8", "ip"),
        ("connect to db/{}:5432", "10.0.0.5", "ip"),
        ("client ::ffff:{} left", "192.168.1.20", "ip"),
        ("to [{}]:443", "2001:db8::8a2e:370:7334", "ip"),
        ("from {}: reset", "2001:db8:0:0:0:0:2:1", "ip"),
        ("card {} declined", "4111 1111 1111 1111", "card"),
        ("card {}.", "5500-0000-0000-0004", "card"),
        ("card={}", "378282246310005", "card"),
    ],
)
def test_personal_data_goes(template, value, kind):
    assert redact(template.format(value)) == template.format(f"[redacted-{kind}]")


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\\n"])
@pytest.mark.parametrize("ending", [["Zm9v", "-----END RSA PRIVATE KEY-----"], []])
def test_a_private_key_goes_even_if_cut_off(newline, ending):
    lines = ["-----BEGIN RSA " + "PRIVATE KEY-----", RANDOM[:64], "+" + RANDOM[:63], *ending]

    redacted = redact(newline.join(lines)).split(newline)

    assert len(redacted) == len(lines)
    assert set(redacted[1:4]) == {"[redacted-secret]"}


@pytest.mark.parametrize(
    "text",
    [
        "Shop.Api, Version=1.2.3.4, Culture=neutral, PublicKeyToken=b77a5c561934e089",
        "1.0.0.0 and v2.1.3.4 and Chrome/120.0.0.0 and 1.2.3.4.5 and lib==1.2.3.4",
        "at a.B.c(B.java:10) ~[lib-1.2.3.4.jar:1.2.3.4]",
        r"in C:\packages\lib\4.5.1.2\A.cs:line 7",
        "listening on 127.0.0.1:80, 0.0.0.0 and ::1 at 12:30:45",
        "order 3fa85f64-5717-4562-b3fc-2c963f66afa6 at 1703500000000, id 4111111111111112",
        "commit 5c5d49ee60a01f127cec667300ec00cde25062e5",
        "at Shop.Auth.Check(String password, CancellationToken token) in /src/Token.cs:line 12",
        "at java.base@17.0.1/java.util.Objects.requireNonNull(Objects.java:208)",
        "render@main.bundle.js:10:5",
        "at get token (/app/node_modules/.pnpm/a@1.0.0-rc.final/node_modules/@s/a/token.js:1:2)",
        "at run (/app/bin/secret:120:15)",
        "git@github.com:shop/api.git",
        "Face::Add and std::bad_alloc",
        '    password = request.form["password"]',
        "    token = self.tokens.pop()",
        "    password = raw",
        "    connect(user=user, password=password)",
        "    login(password=args.password, token=None)",
        '    if password == other or token != "(":',
        "def login(password: str, token: Optional[str]):",
        "KeyError: 'password'",
        "Unexpected token: '<'",
        "The given key 'abc12345' was not present. Status code: 500. Basic authentication failed",
        "InvalidToken: 'abc' is expired",
        "jwt.exceptions.InvalidSignature: Signature verification failed",
        "Password: required",
    ],
)
def test_code_versions_ids_and_frames_stay(text):
    assert redact(text) == text


PIECES = [
    *TOKENS[:4],
    *[
        "password",
        "token",
        "Cookie",
        "Bearer ",
        "sig",
        "=",
        ": ",
        ";",
        "?",
        "&",
        '"',
        "'",
        " ",
        "\n",
    ],
    *["://", ":", "@", ".", "-", ",", ")", "a@b.com", "10.1.2.3", "4111111111111111", "abc12345"],
    "[redacted-secret]",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=14).map("".join))
def test_redacting_twice_changes_nothing_more_and_keeps_the_lines(text):
    once = redact(text)

    assert redact(once) == once
    assert once.count("\n") == text.count("\n")


@pytest.mark.parametrize("unit", ["eyJ", "a@", "password=", "pwd='", "://a:", "1.", "sk-", "4"])
def test_a_long_repetition_is_read_to_its_end(unit):
    assert redact(unit * 20_000 + "\nann@example.com").endswith("\n[redacted-email]")
