"""The shape of translations. tests/conformance/test_jinja.py compares their results with Airflow's."""

import ast
import warnings

import pendulum
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from advisor.lifting import reserved_names
from advisor.model import Finding, Value
from advisor.reading.jinja import Environment, translate
from advisor.reading.jinja.template import RUNTIME_NAMES
from advisor.runtime import templates as runtime


def constant(text):
    return Value(repr(text), "constant", text, line=7)


def text(*pieces):
    """A tuple stands for a computed piece, by its name."""
    items = (constant(one) if isinstance(one, str) else Value(one[0], names=one, source=one[0]) for one in pieces)
    return Value("", "text", items=tuple(items), line=7)


def translated(template, **environment):
    return translate(constant(template) if isinstance(template, str) else template, Environment(**environment))


def result(value, **names):
    return eval(value.code, vars(runtime) | names)


@pytest.mark.parametrize(
    ("template", "code"),
    [
        ("{{ ds }}", "ds"),
        ("in/{{ ds_nodash }}/{{ params.table }}.csv", "f\"in/{ds_nodash}/{params['table']}.csv\""),
        ("{{ execution_date.add(hours=1) }}", "str(logical_date.add(hours=1))"),
        (
            "{{ (logical_date - macros.timedelta(days=1)) | ds }}",
            "(logical_date - timedelta(days=1)).strftime('%Y-%m-%d')",
        ),
        ("{{ macros.ds_add(ds, -7) }}", "ds_add(ds, -7)"),
        ("{{ dag_run.conf.day | default(ds) }}", "str(conf.get('day', ds))"),
        ("{{ var.value.get('a', 'b') }}", "Variable.get('a', default_var='b')"),
        ("{{ var.json.a.b }}/", "f\"{Variable.get('a', deserialize_json=True)['b']}/\""),
        ("{{ conn.api.host }}", "str(load_connection('api').host)"),
        ("{{ ti.xcom_pull(task_ids='a', key='return_value') }}", "str(xcom.pull('a'))"),
        ("{% if params.full %}all{% else %}{{ ds }}{% endif %}", "'all' if params['full'] else ds"),
    ],
)
def test_code_is_what_a_person_would_write(template, code):
    value = translated(template)
    assert (value.kind, value.code, value.findings) == ("text", code, ())


def test_text_without_jinja_is_left_alone_and_known_text_is_constant():
    assert translated("a/{b}") == constant("a/{b}")
    value = translated("{{ dag.dag_id }}.{{ task.task_id }}{# x #}", dag_id="d", task_id="t")
    assert (value.kind, value.data, value.line) == ("constant", "d.t", 7)


def test_pieces_tell_values_from_blocks():
    value = translated("select '{{ params.n+1 }}' {% if ds %}x{% endif %}{{ ti.xcom_pull(['a', 'b'], key='k') }}")
    assert [(item.kind, item.source) for item in value.items[:4]] == [
        *(("constant", "select '"), ("code", "{{ params.n+1 }}"), ("constant", "' "), ("code", "{% if %}"))
    ]
    assert result(value.items[1], params={"n": 1}) == 2
    assert (value.names, value.pulls, value.words) == (("ds", "params", "xcom"), ("a", "b"), ("n",))


def test_computed_pieces_may_sit_anywhere():
    template = text(("root",), "/{{ params.", ("root",), "_id }}/{{ params['x", ("n",), "'] }}/{{ 1 + ", ("n",), " }}")
    value = translated(template)
    assert result(value, root="a", n=2, params={"a_id": "A", "x2": "X"}) == "a/A/X/3"
    assert [finding.level for finding in value.findings] == ["review"]
    assert {"root", "n"} <= set(value.names)


def test_a_loop_variable_hides_none_of_the_users_names():
    value = translated(text("{% for x in [1, 2] %}{{ x }}", ("x",), "{% endfor %}"))
    assert result(value, x="!") == "1!2!"


def test_a_macro_brings_its_needs_only_where_it_is_used():
    used = Value("fiscal", "function", names=("fiscal",), findings=(Finding("review", "imported", 2),))
    macros = Value("{...}", "dict", keys=("fy", "other"), items=(used, Value("other", names=("other",))))
    value = translated("{{ fy(ds) }}", macros=macros)
    assert (value.code, value.names, value.findings) == ("str(fiscal(ds))", ("ds", "fiscal"), used.findings)


def test_macros_that_cannot_be_read_are_looked_up_when_the_flow_runs():
    value = translated("{{ fy(1) | mine }}", macros=Value("M", names=("M",)), filters=Value("F", names=("F",)))
    assert result(value, M={"fy": str}, F={"mine": lambda one: one * 2}) == "11"


def test_the_dags_zone_and_included_files():
    value = translated(
        "{% set at = logical_date.in_timezone(dag.timezone) %}{% include 'day.sql' %}",
        timezone="Asia/Tokyo",
        templates={"day.sql": "{{ at | ds }}"},
    )
    assert result(value, pendulum=pendulum, logical_date=pendulum.datetime(2024, 1, 1, 20)) == "2024-01-02"


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ("{{ ds ", "not valid Jinja"),
        (r"{{ '\ud83d' }}", "half a character"),
        pytest.param("{{ ds }}" * 2001, "more than 2,000 tags", id="too-many-tags"),
        ("{{ prev_data_interval_end_success }}", "prev_data_interval_end_success"),
        ("{{ conf.get('core', 'x') }}", "conf"),
        ("{{ ti.try_number }}", "ti.try_number"),
        ("{{ macros.hive.max_partition('t') }}", "macros.hive"),
        ("{{ unheard_of }}", "unheard_of"),
        ("{{ ds | unheard_of }}", "unheard_of"),
        ("{{ ti.xcom_pull('a', include_prior_dates=True) }}", "include_prior_dates"),
        ("{{ ti.xcom_pull('a', dag_id='other') }}", "dag_id"),
        ("{{ ds.__class__ }}", "sandbox"),
        ("{% include 'gone.sql' %}", "Add this file"),
        ("{% set a = [] %}{{ a.append(1) }}{{ a }}", "in place"),
        ("{% macro m() %}{{ m() }}{{ m() }}{% endmacro %}{{ m() }}", "too large"),
        ("{% set a = ds %}" + "{% set a = a + a %}" * 60 + "{{ a }}", "too large"),
        ("{{ " + "[" * 3000 + "]" * 3000 + " }}", "too large"),
        ("{{ " + "9" * 5000 + " }}", "too large"),
    ],
    ids=lambda value: value[:30],
)
def test_what_cannot_be_translated_is_manual_and_raises(template, cause):
    value = translated(template)
    [finding] = value.findings
    assert (finding.level, finding.line, cause in finding.message) == ("manual", 7, True)
    raised = []
    result(value, left_to_do=raised.append, ds="")
    assert raised == [finding.message]


@pytest.mark.parametrize(
    ("template", "environment"),
    [
        ("{{ ti.xcom_pull(key='k') }}", {}),
        ("{% set id = macros.uuid.uuid4() %}{{ id }}{{ id }}", {}),
        ("{{ dag_run.run_type }}{{ dag_run.external_trigger }}", {}),
        ("{{ ti.start_date | ds }}", {}),
        ("{{ ds }}", {"settings": ("template_undefined",)}),
        ("{% if ds %}{{ 1 }}{% endif %}", {"native": True}),
    ],
)
def test_a_known_difference_is_for_review(template, environment):
    assert [finding.level for finding in translated(template, **environment).findings] == ["review"]


def test_nothing_is_worked_out_while_translating():
    assert translated("{{ 10 ** (10 ** 10) }}{{ 'a' * 10 ** 12 }}").names == ()


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\r")))
def test_any_text_stays_text(anything):
    escaped = "".join(f"\\U{ord(letter):08x}" for letter in anything)
    template = "{{ ds }}{% raw %}" + anything + "{% endraw %}{{ params['" + escaped + "'] }}"
    assert result(translated(template), ds="<", params={anything: ">"}) == f"<{anything}>"


FRAGMENTS = [
    *(
        "{{ ",
        " }}",
        "{% ",
        " %}",
        "{{ ds",
        "{{ params",
        "{{ ti",
        "{{ var",
        "{{ x",
        "{% set x = ",
        "{% if ",
        "{% endif %}",
    ),
    *(
        "{% for x in ",
        "{% endfor %}",
        "{% else %}",
        "(",
        ")",
        "[",
        "]",
        "{",
        "}",
        ".",
        ",",
        "=",
        ":",
        "|",
        "~",
        "*",
        "**",
    ),
    *(
        "-",
        " if ",
        " is ",
        " not ",
        " in ",
        "'a'",
        '"\'"',
        "1",
        "1e999",
        "x",
        "ds",
        "class",
        "None",
        "é",
        ".value",
        ".get",
    ),
    *(
        ".xcom_pull",
        "|default",
        "|map",
        "|format",
        "|int",
        "|join",
        "defined",
        "()",
        "(x=1)",
        "loop.",
        "\\",
        "\n",
        ("hole",),
    ),
]


@settings(derandomize=True, deadline=None, max_examples=400)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=8), st.booleans())
def test_any_template_gives_valid_python(pieces, native):
    value = translated(text("{{ ", *pieces, " }}"), native=native)
    with warnings.catch_warnings(action="ignore"):
        for part in (value, *value.items):
            compile(ast.parse(part.code, mode="eval"), "template", "eval")


def test_the_runtime_offers_every_name_that_a_translation_takes_from_it():
    assert RUNTIME_NAMES - reserved_names().keys() == set()


def test_a_repeated_template_still_gets_its_own_task_and_line():
    assert [translated("{{ ti.task_id }}", task_id=name).data for name in "ab"] == ["a", "b"]
    for line in (1, 2):
        value = translate(Value("'{{ x }}'", "constant", "{{ x }}", line=line), Environment())
        assert (value.line, value.findings[0].line, value.items[0].findings[0].line) == (line, line, line)
