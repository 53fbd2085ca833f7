import ast
import textwrap
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from advisor.reading.intake_depth import past_limit
from advisor.reading.repair import repair
from advisor.reading.repair_parsing import Unparsable, parses

SAMPLES = Path(__file__).parents[1] / "samples"
CLEAN = """\
from airflow import DAG
with DAG("orders", schedule="0 6 * * *") as dag:
    wait = SqlSensor(  # the team's own
        task_id="wait",
        sql="select 1 where day = '{{ ds }}'",
    )
    for name in ['a', 'b']:
        wait >> load(name)
    wait >> done
"""


def curled(text):
    opens = dict.fromkeys("\"'", True)
    letters = []
    for letter in text.replace("team's", "team’s"):
        if letter in opens:
            letter, opens[letter] = {'"': "”“", "'": "’‘"}[letter][opens[letter]], not opens[letter]
        letters.append(letter)
    return "".join(letters)


def unindented_body(text):
    head, _, body = text.partition("as dag:\n")
    return f"{head}as dag:\n{textwrap.dedent(body)}"


def prompted(text):
    return "".join(("... " if line[0] == " " else ">>> ") + line for line in text.splitlines(keepends=True))


DAMAGE = {
    "indented": lambda text: textwrap.indent(text, "      "),
    "indented but for the first line": lambda text: textwrap.indent(text, "    ").lstrip(),
    "tabs and spaces": lambda text: text.replace("    wait >> done", "\twait >> done"),
    "quotes": curled,
    "closing quotes": lambda text: text.replace('",', "”,"),
    "non-breaking indentation": lambda text: text.replace("    ", "\xa0 \xa0 "),
    "non-breaking everywhere": lambda text: text.replace(" ", "\xa0"),
    "zero-width": lambda text: text.replace("wait =", "\u200bwait ="),
    "colour codes": lambda text: text.replace("with", "\x1b[1;34mwith\x1b[0m"),
    "body": unindented_body,
    "prompts": prompted,
    "fence": lambda text: f"It's this one (I think:\n\n```python\n{text}```\nAny “ideas”?\n",
    "fence without a language": lambda text: f"```\n{text}```\n```\n[2024-01-01] Poking\n```\n```yaml\na: b\n```",
    "fence on the code's lines": lambda text: f"see ```{text.rstrip()}``` thanks",
    "tildes": lambda text: f"~~~ py title='a.py'\n{text}~~~\n",
    "unclosed fence": lambda text: f"```python\n{text}",
    "unopened fence": lambda text: f"{text}```\nThat is all.",
    "prose": lambda text: f"Hi,\nHere's the DAG that hangs:\n\n{text}\nThanks, and sorry!\n",
    "all at once": lambda text: f"Look:\n```py\n{textwrap.indent(curled(unindented_body(text)), chr(160) * 2)}```",
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_is_undone_and_reported_and_lines_keep_their_numbers(damage):
    damaged = DAMAGE[damage](CLEAN)
    text, findings = repair(damaged)
    assert ast.dump(ast.parse(text)) == ast.dump(ast.parse(CLEAN))
    assert findings and all(finding.level == "info" and finding.line for finding in findings)
    assert text[: text.index("SqlSensor")].count("\n") == damaged[: damaged.index("SqlSensor")].count("\n")


@pytest.mark.parametrize(
    "valid",
    ['a = "it’s\xa0“so”"\n', 'doc = """\n```python\n>>> x\n```\n"""\n', 'a = f"{b["c"]}"\ntype X = int\n'],
)
def test_valid_source_is_never_altered(valid):
    assert repair(valid) == (valid, [])


def test_what_strings_hold_survives_a_repair():
    text, _ = repair('  a = "it’s\xa0“so”"\n  b = """\n    kept\n"""\n\xa0 c = “d”\n')
    assert text == 'a = "it’s\xa0“so”"\nb = """\n    kept\n"""\nc = "d"\n'


def test_the_blog_sample_gets_both_sensors_back_into_its_dag():
    tree = ast.parse(repair((SAMPLES / "pasted_from_a_blog.txt").read_text())[0])
    assert [statement.targets[0].id for statement in tree.body[-1].body] == ["tides_online", "ports_listed"]


def test_a_lost_body_ends_at_the_next_dag_or_where_its_group_is_wired():
    source = "with DAG('a'):\nwith TaskGroup('g') as g:\nx = 1\ng >> y\nwith DAG('b'):\ndef f():\nreturn 1\nz = 1\n"
    assert repair(source)[0] == (
        "with DAG('a'):\n    with TaskGroup('g') as g:\n        x = 1\n    g >> y\n"
        "with DAG('b'):\n    def f():\n        return 1\n    z = 1\n"
    )


def test_what_the_interpreter_printed_is_dropped():
    assert repair(">>> s = FileSensor(\n...   task_id='a')\n>>> s\n<Task(FileSensor): a>\n")[0].split() == [
        *("s", "=", "FileSensor(", "task_id='a')", "s")
    ]


@pytest.mark.parametrize(
    ("source", "cause", "line"),
    [
        ("a = 1\nb = FileSensor(\n  task_id='x',\n", "never closed", 2),
        ("Look:\n```python\n  b = FileSensor(task_id=“x”\n   a=1)\n```", "comma", 3),
        ('doc = """\n```python\nx = FileSensor()\n```\n>>> 1\n"""\ndef broken(:\n', "syntax", 7),
        ("for name in names:\nFileSensor(task_id=name)\nother()\n", "indented block", 2),
        ("if a:\n        b()\n   c()\n", "unindent", 3),
        ("This is not Python at all.\n", "syntax", 1),
        ('a = f"{b["c"]}"\nb = = 1\n', "syntax", 2),
        ("f(a=1, b)\n", "positional argument", 1),
        ("a = b'x' 'y'\n", "bytes", 1),
    ],
)
def test_a_real_fault_is_reported_and_not_papered_over(source, cause, line):
    with pytest.raises(Unparsable, match=f"(?i){cause}") as caught:
        repair(source)
    assert caught.value.line == line


@pytest.mark.parametrize(
    ("expression", "limit"),
    [
        (lambda parts: " >> ".join(["tasks.get(1)"] * parts), 2000),
        (lambda parts: " and ".join("a" * parts), 2000),
        (lambda parts: "(" + "'a'\n" * parts + ")", 2000),
        (lambda parts: "a" + ".b" * parts, 2000),
        (lambda parts: "[')', " * parts + "]" * parts, 100),
    ],
)
def test_expression_limits_are_exact(expression, limit):
    assert past_limit(f"\nx = {expression(limit)}\n") is None
    message, line = past_limit(f"\nx = {expression(limit + 1)}\n")
    assert f"{limit:,}" in message and line >= 2


def test_long_lists_many_statements_and_the_insides_of_strings_are_no_chains():
    assert past_limit("x = [" + "a + 1, " * 5000 + "]\n" + "a >> b\n" * 5000 + f"'{'(+' * 5000}' # {'[' * 500}") is None


FRAGMENTS = [
    *("\n", "\n", " ", "    ", "\t", "\xa0", "\x0c", "\u2028", "```", "```python\n", "~~~", ">>> ", "... ", "\\", "#"),
    *('"', "'", '"""', "“", "”", "’", "(", ")", ":", "with DAG():", "with a as b:", "def f():", "return 1", "x = 1"),
    *("FileSensor(", "Some words here", "if a:", "else:", "f'{", "}", "b'", "@", "lambda"),
]


@settings(derandomize=True, deadline=None, max_examples=400)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=20).map("".join))
def test_any_text_is_repaired_or_refused(source):
    try:
        text, findings = repair(source)
    except Unparsable as error:
        assert error.message and not parses(source)
    else:
        assert parses(text) and text.count("\n") == source.count("\n")
        assert (text != source) == bool(findings) == (not parses(source))
