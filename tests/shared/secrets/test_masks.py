import pytest
from hypothesis import given
from hypothesis import strategies as st

from shared.code.syntax import new_syntax_errors
from shared.secrets.masks import MASK, MaskError, mask, unmask

RANDOM = "a1B2c3D4e5F6g7H8i9J0" * 4
KEY_HEADER = "-----BEGIN " + "PRIVATE KEY-----"
SOURCE = b'user = "sa"\npassword = "hunter2"\napi_key = "k3y-0123456789"\n'


@pytest.mark.parametrize(
    ("path", "template", "value"),
    [
        ("a.py", 'PASSWORD: str = "%s"\n', r"hun\"ter"),
        ("a.py", "connect(password='%s')\n", "hunter"),
        ("a.py", 'os.getenv("DB_PASSWORD", "%s")\n', "hunter22"),
        ("a.py", 'url = f"postgres://app:%s@{host}/db"\n', "hunter"),
        ("a.py", f'KEY = """{KEY_HEADER}\n%s\n-----END PRIVATE KEY-----"""\n', RANDOM[:64]),
        ("a.py", "# was: gh" + "p_%s\n", RANDOM[:36]),
        ("A.cs", 'class A { string C = @"Server=a;Password=%s;"; }', "hun ter"),
        ("A.cs", 'class A { string Secret { get; set; } = "%s"; }', "hunter"),
        ("A.java", f'class A {{ String k = "{KEY_HEADER}\\n"\r\n + "%s\\n"; }}', RANDOM[:64]),
        ("A.java", 'class A { void f() { source.setPassword("%s"); } }', "hunter"),
        ("a.js", "const c = { headers: { Authorization: `Bearer %s` } };", RANDOM[:20]),
        ("a.js", "const secret = process.env.SECRET || '%s';", "keyboard cat"),
        ("a.ts", "const STRIPE_KEY = '%s';", RANDOM[:32]),
        ("a.ts", "if (password === '%s') { open(); }", "letmein"),
        ("a.py", "password = '''%s'''\n", "my_password"),
        ("a.py", "aws_secret = '%s'\n", "/" + RANDOM[:39]),
        ("a.py", "API_KEY = '%s'\n", "only-words-in-this-one"),
        ("a.yml", "db:\n  password: %s\n", "hunter2"),
    ],
)
def test_a_secret_is_hidden_and_comes_back(path, template, value):
    source = (template % value).encode()

    masked = mask(source)

    assert value.encode() not in masked
    assert masked.count(b"\n") == source.count(b"\n")
    assert not new_syntax_errors(path, source, masked)
    assert unmask(masked, source) == source


@pytest.mark.parametrize(
    "code",
    [
        "connect(user=user, password=password1)",
        "password = read_password()\ntoken = tokens[0]\nsecret = base64",
        'PASSWORD_FIELD = "pass1234"; const string Password = "Password";',
        "if (typeof secret === 'string') { forgotPassword = 'forgotpassword'; }",
        'TypeSignature == "Ljava/lang/StringBuilder;"',
        'labels = {"password": "Your password"}',
        'dsn = "user=" + user + ";password=" + password + ";"',
        'dsn = f"postgres://{user}:{password}@{host};Password={password}"',
        'sql = "UPDATE users SET password=@password1, token=:token1 WHERE secret=?"',
        'token = "("; cache_key = "user:profile:v2"; key = "abc12345"',
        f'pem.replace("{KEY_HEADER}", "").replace("-----END PRIVATE KEY-----", "")',
        "Func<Token> f = token => token.Value; List<Secret> secrets2 = null;",
        'contact = "ann@example.com"; host = "10.0.0.5"',
    ],
)
def test_ordinary_code_stays(code):
    assert mask(code.encode()) == code.encode()


def test_a_mask_tells_nothing_of_its_value():
    assert mask(SOURCE) == mask(SOURCE.replace(b"hunter2", b"another and longer one"))


def test_a_mask_survives_edits_elsewhere():
    assert mask(b'token = "0123456789"\n' + SOURCE).endswith(mask(SOURCE))


def test_moved_masks_keep_their_own_values():
    reversed_lines = b"".join(reversed(mask(SOURCE).splitlines(keepends=True)))

    assert unmask(reversed_lines, SOURCE) == b"".join(reversed(SOURCE.splitlines(keepends=True)))


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda text, name: text.replace(name, "changeme"), "must be kept"),
        (lambda text, name: text.replace(name, name.lower()), "must be kept"),
        (lambda text, name: f"{text}print('{name}')\n", "must not be copied"),
        (lambda text, name: f"{text}x = 'MASKED_SECRET_000000_1_'\n", "no mask of this file"),
    ],
)
def test_a_mask_can_be_neither_lost_nor_published(edit, message):
    masked = mask(SOURCE).decode()

    with pytest.raises(MaskError, match=message):
        unmask(edit(masked, MASK.search(masked)[0]).encode(), SOURCE)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_any_encoding_is_kept(encoding):
    source = '// café\r\nvar password = "hünter2";\r\n'.encode(encoding)

    assert mask(source).decode(encoding).startswith('// café\r\nvar password = "MASKED_SECRET_')
    assert unmask(mask(source), source) == source


PIECES = [
    b"password",
    b"=",
    b'"',
    b";",
    b"\n",
    b"abc12345",
    b"\xff\xfe",
    b"MASKED_SECRET_2a14f3_1_",
]


@given(st.lists(st.sampled_from(PIECES) | st.binary(max_size=3), max_size=16).map(b"".join))
def test_any_file_comes_back_exactly(source):
    assert unmask(mask(source), source) == source
