"""A grammar of templates. `<kind>` is filled with one of that kind's forms."""

import random
import re

# The first list of each kind ends the recursion.
GRAMMAR = {
    "date": (
        ["logical_date", "data_interval_start", "data_interval_end", "macros.datetime(2023, 12, 31, 23)"],
        [
            "(<date> + macros.timedelta(days=<int>))",
            "(<date> - macros.timedelta(hours=<int>, minutes=5))",
            "(<date> + macros.dateutil.relativedelta.relativedelta(months=-1))",
            "<date>.replace(day=1)",
            "data_interval_end.in_timezone('Asia/Tokyo')",
            "logical_date.subtract(days=<int>).start_of('month')",
            "macros.datetime.strptime(<ds>, '%Y-%m-%d')",
            "(<date> if <test> else <date>)",
        ],
    ),
    "ds": (["ds"], ["(<date> | ds)", "macros.ds_add(<ds>, <int>)", "<date>.strftime('%Y-%m-%d')"]),
    "int": (
        ["1", "-2", "0", "params.limit", "dag_run.conf['count']", "var.json.settings.days", "conn.api.port // 1000"],
        [
            *("<int> + <int>", "<int> - <int>", "<int> * <int>", "(<int> - <int>)", "<int> % 3", "-(<int>)"),
            *("(<int>) ** 2", "2 ** 2 ** 1", "(<str> | length)", "(<str> | int)", "(var.value.size | int(5))"),
            *("(<list> | count)", "((<int>) | abs)", "<date>.day", "double(<int>)", "(params.ratio | round | int)"),
            *(
                "ti.xcom_pull(task_ids='extract').rows",
                "(var.json.settings.list | sum)",
                "dag_run.conf.nested['items'].1",
            ),
        ],
    ),
    "str": (
        [
            *("ds_nodash", "ts", "ts_nodash", "ts_nodash_with_tz", "run_id", "dag.dag_id", "task.task_id", "team"),
            *("params.table", "params['shared']", "params.override", "params.empty", "params.region", "ti.run_id"),
            *("dag_run.conf.region", "dag_run.conf.get('missing', 'none')", "dag_run.conf.nested.name"),
            *("var.value.bucket", "var.value.get('missing', 'fallback')", "var.json.settings.path", "conn.api.host"),
            *("conn.api.extra_dejson.zone", "conn.get('api').login", "task_instance.xcom_pull('extract', key='path')"),
            *("'a b'", '"it\'s"', "'say \"hi\"'", r"'back\\slash\n'", "'{x} #1 100%'", "'é'", "task_instance_key_str"),
        ],
        [
            *("<ds>", "(<date> | ds_nodash)", "(<date> | ts)", "(<date> | ts_nodash)", "(<date> | ts_nodash_with_tz)"),
            *("<date>.isoformat()", "logical_date.format('YYYY/MM')", "macros.ds_format(<ds>, '%Y-%m-%d', '%d.%m.')"),
            *("(<str> | upper)", "(<any> | lower)", "(<str> | trim)", "(<str> | title)", "(<str> | capitalize)"),
            *("(<any> | replace('-', <int>))", "(<any> | string)", "(<str> | urlencode)", "(<str> | truncate(5))"),
            *("(<any> ~ <any>)", "(<str> + <str>)", "<str>[:4]", "<str>[1:][::-1]", "<str>.split('-')[0]"),
            *("(<list> | join(', '))", "(<list> | first | string)", "(<list> | last | string)", "(<str> | shout('?'))"),
            *("('%s/%03d' | format(<str>, <int>))", "'{}:{}'.format(<str>, <int>)", "(<list> | tojson ~ '')"),
            *("(params.missing | default(<str>))", "(params.empty | default(<str>, true))", "(nothing | d(<str>))"),
            *("(dag_run.conf.nested.missing | default(<str>))", "(params.shared | default('x'))", "(<str> or <str>)"),
            *("(<str> if <test> else <str>)", "macros.json.dumps(<list>)", "(dag_run.conf.region if dag_run else '')"),
        ],
    ),
    "list": (
        ["params.tags", "ti.xcom_pull(task_ids='extract')['files']", "var.json.settings.list", "[1, 'a']"],
        [
            *("[<str>, <int>]", "<str>.split('a')", "(params.tags | sort)", "(<list> | map('upper') | list)"),
            *("(<list> | map('shout') | list)", "(<list> | reverse | list)", "(range(3) | list)", "(<list> + <list>)"),
            "(<list> | select('string') | list)",
        ],
    ),
    "test": (
        ["true", "params.empty", "params.missing is defined", "dag_run.conf.none is none", "nothing is undefined"],
        [
            *("<int> > <int>", "0 <= <int> < 5", "<str> == <str>", "<str> in <list>", "'region' not in dag_run.conf"),
            *("not <test>", "<test> and <test>", "<test> or <test>", "(<test>)", "(<int>) is even", "<str> is string"),
            *("(<int>) is divisibleby 3", "<str>.startswith('2')", "dag_run.conf.nested.name is defined"),
            *("dag_run and dag_run.conf", "params.missing is none", "<date>.weekday() == 2"),
        ],
    ),
    "any": (
        ["params.ratio", "none", "ti.xcom_pull(task_ids='extract')", "ti.xcom_pull('extract', key='no')"],
        ["<str>", "<str>", "(<int>)", "<date>", "<list>", "(<test>)", "((<int>) / 4)", "{'k': <str> }", "(<int>, )"],
    ),
    "text": (["", "a/", " ", "\n", " 'q' ", '"', "\\", "} { ", "%s", "é\t", "\r\n", "[", "1"], []),
    "template": (
        ["<text>{{ <any> }}<text>"],
        [
            *(
                "<template><template>",
                "{{ <str> }}",
                "{{ <any> }}",
                "<text>{{- <any> -}}<text>",
                "{{ <str> if <test> }}",
            ),
            "{% if <test> %}<template>{% endif %}<text>",
            "{% if <test> -%} <template>{% elif <test> %}<template>{%- else %}<template>{% endif %}",
            "{% set v = <any> %}<template>{{ v }}",
            "{% set v = <str> %}{% if <test> %}{% set v = v ~ <any> %}{% endif %}{{ v }}",
            "{% if <test> %}{% set w = <str> %}{% endif %}{{ w | default('unset') }}",
            "{% set a, b = <str>, <int> %}{{ b }}{{ a }}",
            "{% set v | upper %}<template>{% endset %}{{ v }}",
            "{% for ds in <list> %}{{ ds }}{{ ts }}{% if not loop.last %}, {% endif %}{% endfor %}{{ ds }}",
            "{% for x in <list> if x != 'a' %}{{ loop.index }}<template>{{ x }}{% else %}none{% endfor %}",
            "{% for k, v in dag_run.conf.nested.items() | sort %}{{ k }}={{ v }};{% endfor %}",
            "{% macro m(a, b=<int>) %}<{{ a }}{{ b }}>{% endmacro %}{{ m(<any>) }}{{ m(1, b=<str>) }}",
            *("{% with v = <int> %}{{ v + 1 }}{% endwith %}", "{% filter lower %}<template>{% endfilter %}"),
            *("{# note #}<template>", "{% raw %}{{ ds }}{% endraw %}<template>", "{{ params.missing }}"),
            *("{{ var.value.missing }}", "{{ dag_run.logical_date.strftime('%H') }}"),
        ],
    ),
}
REMOVED_IN_3 = {
    "date": ["execution_date", "next_execution_date", "prev_execution_date"],
    "ds": ["next_ds", "prev_ds", "yesterday_ds", "tomorrow_ds"],
    "str": ["next_ds_nodash", "prev_ds_nodash", "yesterday_ds_nodash", "tomorrow_ds_nodash"],
}
_SLOT = re.compile(f"<({'|'.join(GRAMMAR)})>")


def templates(count, airflow, seed=0):
    chance = random.Random(seed)

    def fill(kind, depth):
        ends, forms = GRAMMAR[kind]
        if not forms or depth <= 0 or chance.random() < 0.25:
            forms = ends + REMOVED_IN_3.get(kind, []) * (airflow == "2")
        return _SLOT.sub(lambda slot: fill(slot[1], depth - 1), chance.choice(forms))

    return [fill("template", chance.randint(2, 5)) for _ in range(count)]
