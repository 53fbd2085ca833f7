"""The tasks around the sensors: the common ones are carried over, and the rest hold their place."""

from advisor.naming import as_comment
from advisor.sensors import truthound
from advisor.sensors.call import Call, called
from advisor.sensors.context import invocation, task_name
from advisor.writing import settings
from advisor.writing.functions import Naming, TaskFunction, define, examine, names_in

TEMPLATED = ("op_args", "op_kwargs", "templates_dict", "bash_command", "env", "cwd")
PYTHON = ("PythonOperator", "BranchPythonOperator", "ShortCircuitOperator", "task.bash")
EMPTY = ("EmptyOperator", "ExternalTaskMarker")
MARKER_ARGUMENTS = ("external_dag_id", "external_task_id", "execution_date", "logical_date", "recursion_depth")


def operator_function(call: Call, naming: Naming) -> TaskFunction:
    task = call.task
    function = TaskFunction(call, naming.functions[task.key], settings=settings.graph_settings(call))
    own_behaviour = task.custom and set(task.custom.methods) - {"__init__"}
    if own_behaviour or task.base not in (*PYTHON, *EMPTY, "BashOperator", *truthound.CHECK_OPERATORS):
        return placeholder(function, naming, f"{task.class_name} has no automatic conversion.")
    for name in MARKER_ARGUMENTS if task.base in EMPTY else ():
        call.dropped(name, "It only told Airflow what else to clear.")
    body = ["pass"] if task.base in EMPTY else work(function)
    function.can_skip |= examine(call, names_in(body))
    options = [] if task.base in EMPTY else [*settings.retry_options(call), *settings.time_limit(call)]
    call.use("execution_timeout")
    decorators = [settings.task_decorator(call, *options, can_skip=function.can_skip)]
    decorators += ["skips_on(Skip)"] * function.can_skip
    settings.account_for_the_rest(call)
    if reason := next((finding.message for finding in call.findings if finding.level == "manual"), None):
        return placeholder(function, naming, reason)
    return define(function, naming, decorators, body)


def work(function: TaskFunction) -> list[str]:
    call, base = function.call, function.call.task.base
    first: tuple[str, ...] = ()
    if base in truthound.CHECK_OPERATORS:
        call.templated = truthound.TEMPLATED
        result = truthound.check_operator(call)
    else:
        first, result = invocation(call) if base in PYTHON else ((), call.required("bash_command"))
    if base in ("BashOperator", "task.bash"):
        ran = called("bash", result, *call.keywords("env", "append_env", "cwd", "output_encoding"))
        skip_codes = [
            call.code(name) for name in ("skip_on_exit_code", "skip_exit_code") if name in call.task.arguments
        ]
        result = called("last_line", ran, *skip_codes[:1])
        if processor := call.use("output_processor"):
            result = f"({processor.code})({result})"
        if "AIRFLOW_" in result:
            call.review("The command reads AIRFLOW_ variables, which Prefect does not set.")
        function.can_skip = True
    elif base == "BranchPythonOperator":
        function.settings["skips"] = "other_branches"
    elif base == "ShortCircuitOperator":
        everything = call.flag("ignore_downstream_trigger_rules", True)
        function.settings["skips"] = "all_below_if_false" if everything else "children_if_false"
    if call.flag("multiple_outputs"):
        result = called("push_each", "xcom", task_name(call), result)
    function.returns = call.flag("do_xcom_push", True) or "skips" in function.settings
    return [*first, f"return {result}" if function.returns else result]


def placeholder(function: TaskFunction, naming: Naming, reason: str) -> TaskFunction:
    """A named task that holds the original call, and raises until someone fills it in."""
    call = function.call
    call.findings.clear()
    call.blocks.clear()
    call.packages.clear()
    call.pulls.clear()
    call.manual(f"Fill in the task `{function.key}`. {reason}")
    function.settings.pop("skips", None)
    function.placeholder, function.can_skip, function.returns = True, False, False
    body = [*as_comment(call.task.source), f"raise NotImplementedError({reason!r})"]
    return define(function, naming, [settings.task_decorator(call)], body)
