"""Batch, CloudFormation, EC2, ECS, EKS, Lambda and Systems Manager."""

from advisor.sensors.states.row import Deferred, Given, Row, when
from advisor.sensors.states.services import aws, when_missing

EKS_TARGET = Given("target_state", "ACTIVE", single=True, upper=True)
EKS_MISSING = when_missing("ResourceNotFoundException")
COMMAND_RUNNING = "Pending Delayed InProgress Cancelling"


def first_unfinished(failures: str) -> str:
    """A command has a state on each instance."""
    states = '[each["Status"] for each in $reply["CommandInvocations"]]'
    return f'deciding_state({states}, first={tuple(f"{failures} {COMMAND_RUNNING}".split())}) or "Pending"'


ROWS = (
    Row("BatchSensor", "Batch job", aws("batch"),
        "batch_job($client, $job_id)", "status",
        done="SUCCEEDED", waiting="SUBMITTED PENDING RUNNABLE STARTING RUNNING", otherwise="failed",
        reason="statusReason", poke_interval=30, defaults={"max_retries": 4200},
        deferred=Deferred(attempts="max_retries", changes={"failed": "FAILED", "otherwise": "waiting"}),
        example='job_id="876da822-4198-45f2-a252-6cea32512ea8"'),
    Row("BatchComputeEnvironmentSensor", "Batch compute environment", aws("batch"),
        "describe_compute_environments(computeEnvironments=[$compute_environment])", "computeEnvironments.0.status",
        done="VALID DELETED", waiting="CREATING UPDATING DELETING", otherwise="failed",
        reason="computeEnvironments.0.statusReason",
        example='compute_environment="nightly"'),
    Row("BatchJobQueueSensor", "Batch job queue", aws("batch"),
        "describe_job_queues(jobQueues=[$job_queue])", "jobQueues.0.status",
        done="VALID DELETED", waiting="CREATING UPDATING DELETING", otherwise="failed",
        defaults={"treat_non_existing_as_deleted": False},
        variants=(when("treat_non_existing_as_deleted", True,
                       state='$reply["jobQueues"][0]["status"] if $reply["jobQueues"] else "DELETED"'),),
        example='job_queue="nightly"'),
    Row("CloudFormationCreateStackSensor", "stack", aws("cloudformation"),
        "stack_status($client, $stack_name)", "",
        done="CREATE_COMPLETE", waiting="CREATE_IN_PROGRESS NONEXISTENT", otherwise="failed",
        example='stack_name="warehouse"'),
    Row("CloudFormationDeleteStackSensor", "stack", aws("cloudformation"),
        "stack_status($client, $stack_name)", "",
        done="DELETE_COMPLETE NONEXISTENT", waiting="DELETE_IN_PROGRESS", otherwise="failed",
        example='stack_name="warehouse"'),
    Row("EC2InstanceStateSensor", "EC2 instance", aws("ec2"),
        "describe_instances(InstanceIds=[$instance_id])", "Reservations.0.Instances.0.State.Name",
        done=Given("target_state", single=True), templated="instance_id target_state", deferred=Deferred(),
        example='instance_id="i-0598c7d356eba48d7"; target_state="running"'),
    Row("EcsClusterStateSensor", "ECS cluster", aws("ecs"),
        "describe_clusters(clusters=[$cluster_name])", "clusters.0.status",
        done=Given("target_state", "ACTIVE", single=True), failed=Given("failure_states", "FAILED INACTIVE"),
        waiting="ACTIVE PROVISIONING DEPROVISIONING FAILED INACTIVE", otherwise="failed",
        templated="cluster_name target_state failure_states",
        example='cluster_name="workers"'),
    # Airflow means to fail on the opposite state, but its test for that never holds.
    Row("EcsTaskDefinitionStateSensor", "ECS task definition", aws("ecs"),
        "describe_task_definition(taskDefinition=$task_definition)", "taskDefinition.status",
        done=Given("target_state", "ACTIVE", single=True), waiting="ACTIVE INACTIVE DELETE_IN_PROGRESS",
        otherwise="failed", templated="task_definition target_state failure_states",
        example='task_definition="loader:7"'),
    Row("EcsTaskStateSensor", "ECS task", aws("ecs"),
        "describe_tasks(cluster=$cluster, tasks=[$task])", "tasks.0.lastStatus",
        done=Given("target_state", "RUNNING", single=True), failed=Given("failure_states", "STOPPED"),
        waiting="PROVISIONING PENDING ACTIVATING RUNNING DEACTIVATING STOPPING DEPROVISIONING STOPPED NONE",
        otherwise="failed", reason="tasks.0.stoppedReason", templated="cluster task target_state failure_states",
        example='cluster="workers"; task="74de0355a10a4f979ac495c14example"'),
    Row("EksClusterStateSensor", "EKS cluster", aws("eks"),
        "describe_cluster(name=$cluster_name)", "cluster.status",
        done=EKS_TARGET, waiting="CREATING UPDATING DELETING", otherwise="failed", rescue=EKS_MISSING,
        templated="cluster_name target_state",
        example='cluster_name="workers"'),
    Row("EksFargateProfileStateSensor", "Fargate profile", aws("eks"),
        "describe_fargate_profile(clusterName=$cluster_name, fargateProfileName=$fargate_profile_name)",
        "fargateProfile.status",
        done=EKS_TARGET, waiting="CREATING DELETING", otherwise="failed", rescue=EKS_MISSING,
        templated="cluster_name fargate_profile_name target_state",
        example='cluster_name="workers"; fargate_profile_name="jobs"'),
    Row("EksNodegroupStateSensor", "EKS node group", aws("eks"),
        "describe_nodegroup(clusterName=$cluster_name, nodegroupName=$nodegroup_name)", "nodegroup.status",
        done=EKS_TARGET, waiting="CREATING UPDATING DELETING DEGRADED", otherwise="failed", rescue=EKS_MISSING,
        templated="cluster_name nodegroup_name target_state",
        example='cluster_name="workers"; nodegroup_name="large"'),
    Row("LambdaFunctionStateSensor", "Lambda function", aws("lambda"),
        "get_function(FunctionName=$function_name, Qualifier=$qualifier?)", "Configuration.State",
        done=Given("target_states", "Active"), failed="Failed", failure_wins=True, reason="Configuration.StateReason",
        example='function_name="resize_images"'),
    Row("SsmRunCommandCompletedSensor", "command", aws("ssm"),
        "list_command_invocations(CommandId=$command_id)", first_unfinished("Cancelled TimedOut Failed"),
        failed="Cancelled TimedOut Failed", waiting=COMMAND_RUNNING, otherwise="done",
        variants=(when("fail_on_nonzero_exit", False, None,
                       state=first_unfinished("Cancelled TimedOut"), failed="Cancelled TimedOut"),),
        poke_interval=120, defaults={"max_retries": 75, "fail_on_nonzero_exit": True},
        deferred=Deferred(attempts="max_retries", differs="Airflow waited for each instance in turn"),
        example='command_id="e3f1c5a8-7b52-4c1d-9a60-2f4e8d7b6c01"'),
)  # fmt: skip
