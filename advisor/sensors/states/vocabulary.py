"""Reads the states that a DAG names, whether as text, as numbers or as members of a provider's enum."""

import ast
from typing import Any

from advisor.sensors.call import Call
from advisor.values import UNKNOWN

# Enums whose values are the names of their members, in lower case or as they are.
LOWER_CASE = ("DagRunState", "TaskInstanceState", "state.State", "RdsDbType", "SuccessState")
AS_NAMED = (
    *("EcsClusterStates", "EcsTaskDefinitionStates", "EcsTaskStates"),
    *("ClusterStates", "FargateProfileStates", "NodegroupStates"),
    *("DataflowJobStatus", "GcpTransferOperationStatus", "PipelineStates", "TransferState"),
    *("WorkflowInvocation.State", "WorkflowInvocationAction.State", "Execution.State"),
)
GROUPS = {
    "EmrServerlessHook.JOB_SUCCESS_STATES": "SUCCESS",
    "EmrServerlessHook.JOB_FAILURE_STATES": "FAILED CANCELLING CANCELLED",
    "EmrServerlessHook.JOB_TERMINAL_STATES": "SUCCESS FAILED CANCELLING CANCELLED",
    "EmrServerlessHook.APPLICATION_SUCCESS_STATES": "CREATED STARTED",
    "DataflowJobStatus.FAILED_END_STATES": "JOB_STATE_FAILED JOB_STATE_CANCELLED",
    "DataflowJobStatus.SUCCEEDED_END_STATES": "JOB_STATE_DONE JOB_STATE_UPDATED JOB_STATE_DRAINED",
    "DataflowJobStatus.TERMINAL_STATES": "JOB_STATE_DONE JOB_STATE_UPDATED JOB_STATE_DRAINED JOB_STATE_FAILED "
    "JOB_STATE_CANCELLED",
    "datafusion.SUCCESS_STATES": "COMPLETED",
    "datafusion.FAILURE_STATES": "FAILED KILLED REJECTED",
}


class Member(str):
    """A state that was written as a member of an enum."""


def setting(call: Call, name: str, default: object = None) -> Any:
    """The argument as a Python object, with each enum member as its text; or UNKNOWN. An explicit None stays None."""
    if name not in call.task.arguments:
        return default
    found, value = call.known(name), call.value(name)
    if (
        found is UNKNOWN
        and value
        and (found := evaluate(call, ast.parse(f"({value.code})", mode="eval").body)) is not UNKNOWN
    ):
        call.changed(name, "The provider's constants are now plain text.")
    return found


def evaluate(call: Call, node: ast.expr) -> Any:
    match node:
        case ast.Constant(value=constant):
            return constant
        case ast.List(elts=parts) | ast.Tuple(elts=parts) | ast.Set(elts=parts):
            items = [evaluate(call, part) for part in parts]
            return UNKNOWN if any(item is UNKNOWN or isinstance(item, list) for item in items) else items
        case ast.Call(func=ast.Name(id="set" | "frozenset" | "list" | "tuple"), args=[inner], keywords=[]):
            return items if isinstance(items := evaluate(call, inner), list) else UNKNOWN
        case ast.Attribute(value=inner, attr="value"):
            return evaluate(call, inner)
        case ast.Name() | ast.Attribute():
            return constant_named(call, ast.unparse(node))
    return UNKNOWN


def constant_named(call: Call, dotted: str) -> Any:
    first, dot, rest = dotted.partition(".")
    definition = call.around.definitions.get(first)
    if definition and not definition.imports:  # a constant of the user's
        match ast.parse(definition.code).body:
            case [ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value)] if not rest:
                return UNKNOWN if first in definition.names else evaluate(call, value)
        return UNKNOWN
    if definition and definition.project_files:
        return UNKNOWN
    # A pasted snippet may come without its imports.
    origin = f".{definition.imports if definition else first}{dot}{rest}"
    owner, _, member = origin.rpartition(".")
    if group := next((states for name, states in GROUPS.items() if origin.endswith(f".{name}")), None):
        return group.split()
    if member.isupper() and not member.endswith("_STATES"):
        if owner.endswith(tuple(f".{name}" for name in LOWER_CASE)):
            return Member(member.lower())
        if owner.endswith(tuple(f".{name}" for name in AS_NAMED)):
            return Member(member)
    return UNKNOWN
