import ast
import io
import subprocess
import sys
from types import SimpleNamespace

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from advisor.model import READING_FORMAT, Dag, Definition, Reading, SourceFile, Value
from advisor.reading.intake import from_paste, from_streams
from advisor.secrets import mask
from advisor.secrets_blocks import load_from_blocks

VALUE = "Zq7-wX9pLm2"
# Made up, and put together here so that no scanner takes this file for a leak.
KEYS = {
    "aws_access_key": "AKIA" + "QWERTYUIOPASDFGH",
    "github_token": "ghp_" + "a1B2" * 9,
    "gitlab_token": "glpat-" + "a1B2" * 5,
    "jwt": "eyJ" + "hbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJl",
    "openai_key": "sk-" + "a1B2" * 5 + "T3Blbk" + "FJ" + "a1B2" * 5,
    "pypi_token": "pypi-" + "AgEIcHlwaS5vcmc" + "a1B2" * 20,
    "sendgrid_key": "SG." + "a1" * 11 + "." + "b" * 43,
    "slack_token": "xoxb-" + "1234-5678-abcdEFGH1234",
    "square_secret": "sq0csp-" + "a" * 43,
    "stripe_key": "sk_" + "live_" + "a1B2" * 8,
    "telegram_token": "123456789:" + "AA" + "b" * 33,
    "google_api_key": "AIza" + "b" * 35,
    "databricks_token": "dapi" + "0a" * 16,
    "github_pat": "github_pat_" + "a1" * 30,
    "anthropic_key": "sk-ant-" + "a1" * 20,
    "prefect_api_key": "pnu_" + "a1" * 18,
}
PEM = [
    "-----BEGIN RSA " + "PRIVATE KEY-----",
    "MIIEowIBAAKCAQEA" * 4,
    "c2Vjb25kbGluZQ" * 4,
    "-----END RSA PRIVATE KEY-----",
]


def masked(text, path="dag.py"):
    return mask([SourceFile(path, text)])[0][0].text


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ('API_TOKEN = "§"', "api_token"),
        ("connect(user='me', password='§')", "password"),
        ('def f(clientSecret: str = "§"): ...', "client_secret"),
        ('DB_PASS_PROD = (\n    "§"  # rotate\n)', "db_pass_prod"),
        ('headers={"Authorization": "Bearer §"}', "authorization"),
        ('headers={"Authorization": "Basic " + "§"}', "authorization"),
        ("headers['X-Api-Key'] = '§'", "x_api_key"),
        ('conf = {"fs.s3a.secret.key": "§"}', "secret_key"),
        ('os.getenv("DB_PASSWORD", "§")', "db_password"),
        ('Variable.get("api_key", default_var="§")', "api_key"),
        ('password = os.environ.get("PW", "§")', "password"),
        ('token = given or "§"', "token"),
        ('KEY = "§"\nh = f"Bearer {KEY}"', "key"),
        ('get(url, auth=("me", "§"))', "password"),
        ('HTTPBasicAuth(user, "§")', "password"),
        ('url = "postgresql://me:§@db.test/orders"', "url_password"),
        ('url = f"redis://:§@{host}"', "url_password"),
        ('endpoint="status?day={{ ds }}&api_key=§&x=1"', "api_key"),
        ('endpoint=f"status/{day}?token=§"', "token"),
        ('command="PGPASSWORD=§ psql"', "pgpassword"),
        ('command="tool --password § --verbose"', "password"),
        ("command=\"curl -H 'X-Auth-Token: §' x\"", "x_auth_token"),
        ('command="curl -s -u me:§ x"', "password"),
        ('body = \'{"password": "§"}\'', "password"),
        ('body = "{\\"password\\": \\"§\\"}"', "password"),
        ("sql = \"CREATE USER a PASSWORD '§'\"", "password"),
        ('dsn = "Server=x;Pwd=§;"', "pwd"),
        ("# old: password = '§'", "password"),
        ("# the password is §", "password"),
        ("Here's mine: Sensor(token=“§”,", "token"),
        ("Sensor(password\xa0=\xa0‘§’", "password"),
        ('Sensor(password="§', "password"),
    ],
)
def test_by_position(source, name):
    result = masked(source.replace("§", VALUE))
    assert result == source.replace("§", f"__secret_{name}__")
    assert masked(result) == result


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("run.sh", "export API_TOKEN=§\n"),
        ("run.sh", '# don\'t\nexport API_TOKEN="§"\n'),
        ("copy.sql", "COPY t CREDENTIALS 'aws_secret_access_key=§'"),
        ("docker-compose.yml", "    POSTGRES_PASSWORD: §\n"),
        ("requirements.txt", "--editable git+https://me:§@code.test/tools.git\n"),
    ],
)
def test_in_other_files(path, source):
    [file] = from_streams([(path, io.BytesIO(source.replace("§", VALUE).encode()))]).files
    assert VALUE not in file.text and "__secret_" in file.text


def test_in_yaml_even_a_plain_word_is_masked():
    assert (
        masked("db:\n  password: hunter\n  token: null\n", "a.yaml")
        == "db:\n  password: __secret_password__\n  token: null\n"
    )


@pytest.mark.parametrize("name", KEYS)
def test_by_format(name):
    assert masked(f'value = "see {KEYS[name]}"') == f'value = "see __secret_{name}__"'


@pytest.mark.parametrize(
    "source",
    [
        'S3KeySensor(bucket_key="in/9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08/ACCA.csv")',
        'f(secret_name="prod-db1", token_conn_id="api_1", password_env="DB_PW1", partition_key="day1", key="path1")',
        'f(password=password, token=os.environ["TOKEN"], api_key=Variable.get("api_key"))',
        'f(password="{{ var.value.pw }}", token=f"{prefix}-x", api_key="", secret="<your secret>", pwd="/srv/app")',
        'url = "https://x.test/?token=" + token + "&day=1"',
        "url = f\"https://me:{password}@x.test/?token={token}\" + 'password=%s' % pw",
        'url = "http://x.test:8080/a@b"; raise Error("Invalid token " + token + " given")',
        'text = f"{call(token=mine)}"',
        'if kind == "password": label = "Enter it"',
        'class ApiKey:\n    "A key."\nif not token: label = "Enter it"',
        'tls_secret = "\\n    ".join(names)',
        '# Kubernetes\nMINIO_SECRET = "team-minio-credentials"',
        "Bearer =prefix1+suffix2",
        'x = a if b == "token" else "something"',
        'value = {"a": "password" if x else "other"}; pair = ["token", "something"]',
        '"""\n:param password: the password\n:param token: OAuth2 token\n"""',
        'PASSWORD = "password"; next_token = "abc123def"; has_password = "maybe1"',
        "sql = \"select 1 from t where token = 'ETH' and a.token=b.token\"",
        'command = "login --password $PASSWORD --token=${TOKEN}"; h = {"Authorization": "Bearer " + token}',
        'Secret(deploy_type="env", deploy_target="PW", secret="airflow-secrets", key="pw")',
    ],
)
def test_what_is_no_secret_survives(source):
    assert masked(source) == source


def test_each_distinct_secret_has_one_marker_across_the_upload():
    files = [
        SourceFile("a.py", f'token = "{VALUE}"\nf(token="another-1")\nold = "__secret_token__"'),
        SourceFile("b.py", f"# was {VALUE}\nname = 'airflow'\npassword = 'airflow'"),
    ]
    (first, second), findings = mask(files)
    assert first.text == 'token = "__secret_token_2__"\nf(token="__secret_token_3__")\nold = "__secret_token__"'
    assert second.text == "# was __secret_token_2__\nname = 'airflow'\npassword = '__secret_password__'"
    assert [(one.file, one.line) for one in findings] == [("a.py", 1), ("a.py", 2), ("b.py", 1), ("b.py", 3)]


@pytest.mark.parametrize(
    "source",
    [
        'pem = """' + "\n".join(PEM) + '"""\n',
        'pem = "' + "\\n".join(PEM) + '"\n',
        "pem = (\n" + "".join(f'    "{line}\\n"\n' for line in PEM[:-1]) + f"    '{PEM[-1]}'\n)\n",
    ],
)
def test_a_private_key_goes_whole_and_lines_keep_their_numbers(source):
    result = masked(source)
    assert ast.literal_eval(ast.parse(result).body[0].value) == "__secret_private_key__"
    assert result.count("\n") == source.count("\n")


def test_the_detector_is_not_loaded_for_ordinary_source():
    script = (
        "from advisor.reading import intake, pool; intake.from_paste('S3KeySensor(bucket_key=\"a\")'); import sys; "
    )
    script += "print({'detect_secrets', 'libcst', 'jinja2', 're2'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"


FRAGMENTS = [
    *("password", "token", "Bearer ", "=", ":", " ", "\n", '"', "'", '"""', "f", "r", "#", "(", ")", ",", "{", "}"),
    *("\\", "://me:", "@h", VALUE, "abc", "auth=(", "+", "İ", "--", "curl -u a:", KEYS["aws_access_key"], *PEM),
    *('token="', "password='", '"api_key": "'),
]


@settings(derandomize=True, deadline=None, max_examples=500)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=16).map("".join))
@example('f(token="{Bearer ==\n"api_key": ":abc")')
@example("x=f'password='curl -u a:#Bearer Bearer \\\"api_key\": \"'")
def test_masking_keeps_lines_and_syntax_and_is_idempotent(source):
    result = masked(source)
    assert result.count("\n") == source.count("\n")
    assert masked(result) == result
    try:
        ast.parse(source)
    except SyntaxError:
        return
    ast.parse(result)


BLOCKS = {"Secret": SimpleNamespace(load=lambda name: SimpleNamespace(get=lambda: f"<{name}>")), "day": 1}


def loaded(value=None, definition=None, modules=None):
    dag = Dag("k", "d", "a.py", 1, (), {"x": value} if value else {}, (definition,) if definition else ())
    return load_from_blocks(Reading(READING_FORMAT, (dag,), modules=modules or {}))


@pytest.mark.parametrize(
    "code",
    [
        '"§"',
        "{'Authorization': 'Bearer §', 'b': r'\\{§}'}",
        'f"{day}?token=§"',
        "f'''{day}\n§'''",
        "('a§'  # note\n 'b' f'{day}§').upper().lower()",
        "b'§'",
        "f\"{str('x§')}\"",
    ],
)
def test_markers_in_values_become_blocks(code):
    value = loaded(Value(code.replace("§", "__secret_api_token_2__"), line=3)).dags[0].arguments["x"]
    assert eval(value.code, dict(BLOCKS)) == eval(code.replace("§", "<api-token-2>"), dict(BLOCKS))
    assert value.names == ("Secret",)
    assert [(one.level, one.line, "api-token-2" in one.message) for one in value.findings] == [("review", 3, True)]


def test_a_constant_with_a_marker_is_no_longer_constant():
    text = "Bearer __secret_token__"
    value = loaded(Value(repr(text), "constant", text)).dags[0].arguments["x"]
    assert (value.kind, value.data) == ("text", None)
    assert [item.code for item in value.items] == ['"Bearer "', 'Secret.load("token").get()']


def test_definitions_and_copied_modules_load_their_secrets():
    code = 'def f():\n    """__secret_a__"""\n    return "__secret_token__"  # __secret_b__\n'
    reading = loaded(definition=Definition("f", code), modules={"m.py": f'"""Doc."""\n{code}'})
    expected = code.replace('"__secret_token__"', 'Secret.load("token").get()')
    assert reading.dags[0].definitions[0].code == expected
    assert reading.modules["m.py"] == f'"""Doc."""\nfrom prefect.blocks.system import Secret\n{expected}'


def test_a_paste_is_masked_before_anyone_gets_it():
    assert VALUE not in repr(from_paste(f"HttpSensor(headers={{'Authorization': 'Bearer {VALUE}'}}"))


@pytest.mark.parametrize("unit", ["token=", "xoxb-1-", "eyJ", "password = (", "://a:", "curl ", PEM[0], '"""\\'])
@pytest.mark.parametrize("path", ["dag.py", "run.sh"])
def test_a_file_full_of_cues_is_masked_and_keeps_its_lines(unit, path):
    assert masked(unit * 20_000 + f"\n{KEYS['github_token']}", path).split("\n")[1] == "__secret_github_token__"
