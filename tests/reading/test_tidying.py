"""Carried code has no unused or undefined name, and does what it did. Each sample is run before and after."""

from textwrap import dedent, indent

import pytest

from advisor.linting import complaints, formatted
from advisor.runtime.outcomes import left_to_do
from tests.converting import convert, read

# Name -> the body of a function, and text that the flow must then hold.
SAMPLES = {
    "effect": ("reply = seen.append(1)  # sent\nreturn seen", "_reply = seen.append(1)  # sent"),
    "raises": ("size = seen[0]\nreturn True", "_size = seen[0]"),
    "kept_alive": (
        "import os, tempfile\nheld = (folder := tempfile.TemporaryDirectory())\npath = folder.name\ndel folder\n"
        "return os.path.isdir(path)",
        "_held = ",
    ),
    "set_twice": ("if seen:\n    state = 1\nelse:\n    state = 2\nreturn 3", "_state = 1"),
    "name_taken": ("_size = 1\nsize = 2\nreturn _size", "_size_2 = 2"),
    "not_ascii": ("año = 'é'; niño = 2\nreturn 1", "_nio = 2"),
    "entered": ("import io\nwith io.StringIO() as text:\n    return 1", "as _text:"),
    "caught": (
        "try:\n    seen[0]\nexcept (KeyError, IndexError) as error:  # none\n    pass\n"
        "try:\n    seen[0]\nexcept IndexError as error:\n    return str(error)",
        "except (KeyError, IndexError):  # none",
    ),
    "query": (
        "import pandas as pd\nleast = 2\nother = 3\nreturn len(pd.DataFrame({'a': [1, 2, 3]}).query('a >= @least'))",
        "least = 2  # noqa: F841 - may be read by name\n    _other = 3",
    ),
    "query_from_elsewhere": (
        "import pandas as pd\nleast = 2\nreturn len(pd.DataFrame({'a': [1, 2, 3]}).query(FILTER))",
        "least = 2  # noqa: F841",
    ),
    "evaluated": ("import math\nside = 4\nreturn eval('math.sqrt(side)')", "import math  # noqa: F401"),
    "long_and_evaluated": (
        f"sides = ['{'a' * 60}', '{'b' * 60}']  # both\nreturn eval('sides')",
        "sides = [  # noqa: F841",
    ),
    "in_locals": ("day = 'Monday'\nreturn '{day}'.format(**locals())", '    day = "Monday"\n'),
    "in_vars": ("day = 'Monday'\nreturn '%(day)s' % vars()", '    day = "Monday"  # noqa'),
    "last_round": (
        "for number in range(2):\n    if number:\n        seen.append(before)\n    before = number\nreturn seen",
        "seen.append(before)  # noqa: F821",
    ),
    "unused_import": ("import json  # for later\nfrom io import StringIO\nreturn 1", "# for later\n    return 1"),
    "partly_used": (
        "from os import (\n    sep,  # a slash\n    name,\n)\nreturn sep",
        "# a slash\n    from os import sep",
    ),
    "only_imports": ("if not seen:\n    import json\n    import re\nreturn 1", "if not seen:\n        pass"),
    "on_one_line": ("import json; seen.append(1)\nif seen: import re\nreturn seen", "seen.append(1)"),
    "imported_twice": ("from os import sep\nfrom os import name, sep\nreturn sep, name", "import name\n"),
    "imported_in_a_loop": ("for _ in seen:\n    from os import sep\nfrom os import sep\nreturn sep", "return sep"),
    "probe": ("try:\n    import winreg\nexcept ImportError:\n    return 'no'\nreturn 'yes'", "import winreg  # noqa"),
    "unknown_probe": (
        "try:\n    from a_faster_json import dumps\nexcept ImportError:\n    from json import dumps\nreturn dumps(1)",
        "        from a_faster_json import dumps",
    ),
    "quiet_probe": (
        "from contextlib import suppress\nwith suppress(ImportError):\n    import winreg\n    return 1\nreturn 2",
        "import winreg  # noqa",
    ),
    "plug_in": ("import os, a_missing_plug_in\nreturn os.sep", "import os, a_missing_plug_in  # noqa: F401"),
    "part_of_a_package": ("import xml.dom.minidom\nreturn 1", "import xml.dom.minidom  # noqa: F401"),
    "own_noqa": ("import a_missing_plug_in  # noqa: E402\nreturn 1", "# noqa: F401, E402"),
    "defined_twice": ("def one():\n    return 1\ndef one():\n    return 2\nreturn one()", "def one():  # noqa: F811"),
    "no_field": ("return f'{{a}}', rf'\\d', (f'''x\n''')", '"{a}",\n        r"\\d"'),
    "loop_variable": ("for task in (1, 2):\n    seen.append(task)\nreturn seen", "for task in (1, 2):  # noqa: F402"),
    "hides_a_helper": ("for _, time in [(1, 2)]:\n    seen.append(time)\nreturn seen", "[(1, 2)]:  # noqa: F402"),
    "quoted_type": ("def one(context: 'Context') -> 'Reply':\n    return 1\nreturn one(2)", "def one(context):"),
    "name_probe": ("try:\n    return unicode\nexcept NameError:\n    return 'none'", "return unicode"),
}
UNDEFINED = ["return limit", "return f'{limit}'", 'return f"""{seen[0] if seen else limit}"""', "return limit.days"]


def function(name, body):
    return f"FILTER = 'a >= @least'\ndef {name}(seen):\n{indent(body, '    ')}\n"


def converted(bodies):
    sensors = "".join(
        f"{function(name, body)}PythonSensor(task_id='{name}', python_callable={name}, op_args=[[]])\n"
        for name, body in bodies.items()
    )
    return {key: each for each in convert(read(sensors), airflow="3") for key in each.plan.sensors}


@pytest.fixture(scope="module")
def conversions():
    return converted({name: body for name, (body, _) in SAMPLES.items()})


def outcome(source, name):
    namespace = {"left_to_do": left_to_do}
    exec(source, namespace)
    try:
        return namespace[name]([])
    except Exception as error:
        return type(error)


def carried(conversion):
    return formatted(["\n".join(each.code for each in conversion.plan.dag.definitions)])[0]


def complained_of(code):
    return [each.code for each in complaints([code], ["F401", "F402", "F541", "F811", "F821", "F823", "F841"])[0]]


@pytest.mark.parametrize("name", SAMPLES)
def test_the_code_does_the_same_and_ruff_is_content(conversions, name):
    body, shown = SAMPLES[name]
    code = conversions[name].snippet(name).code
    assert shown in code
    assert complained_of(code) == []
    assert outcome(carried(conversions[name]), name) == outcome(function(name, body), name)


def test_a_variable_that_is_read_before_it_is_set_is_a_finding(conversions):
    findings = conversions["last_round"].assess("last_round").findings
    assert any("reads `before` before it sets it" in each.message for each in findings)


def test_an_undefined_name_is_a_finding_and_raises_where_it_stood():
    for name, conversion in converted({f"check_{number}": body for number, body in enumerate(UNDEFINED)}).items():
        assessment = conversion.assess(name)
        assert assessment.status == "manual"
        assert "`limit` is not defined" in assessment.findings[0].message
        assert complained_of(conversion.snippet(name).code) == []
        assert outcome(carried(conversion), name) is NotImplementedError


def test_a_class_and_a_lambda_are_tidied_too():
    source = """
        class Own(BaseSensorOperator):
            def poke(self, context):
                import json
                day = context["ds"]
                return True
        with DAG("both"):
            Own(task_id="own") >> PythonSensor(task_id="short", python_callable=lambda: f"yes")
        """
    [conversion] = convert(read(dedent(source)), airflow="3")
    code = conversion.whole_flow().code
    assert complained_of(code) == []
    assert "noqa" not in code
