from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.db.models import Q

from migrations_app.access import editable_projects
from migrations_app.models import Project, Role, Sensor, Stage

MEMBER_ROLES = [(role.value, role.label) for role in (Role.VIEWER, Role.EDITOR, Role.OWNER)]


class Form(forms.Form):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.label_suffix = ""

    @property
    def complaint(self) -> str:
        return " ".join(f"{self[name].label}: {errors[0]}" for name, errors in self.errors.items())


class Prose(forms.CharField):
    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class NameForm(Form):
    name = forms.CharField(max_length=200)
    was = forms.CharField(required=False, empty_value=None, widget=forms.HiddenInput)


class SaveForm(Form):
    name = forms.CharField(label="Plan name", max_length=200)
    project = forms.ModelChoiceField(
        Project.objects.none(),
        required=False,
        empty_label="A new project",
        help_text="In a project that has plans already, its Prefect and Airflow settings apply.",
    )
    project_name = forms.CharField(label="New project’s name", max_length=200, required=False)

    def __init__(self, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        projects = editable_projects(user).order_by("-updated_at")
        self.fields["project"].queryset = projects  # type: ignore[attr-defined]
        if latest := projects.first():
            self.initial.setdefault("project", latest)
        else:
            self.fields["project"].widget = forms.HiddenInput()


class SettingsForm(Form):
    prefect = forms.ChoiceField(label="Prefect", choices=[("server", "Self-hosted"), ("cloud", "Prefect Cloud")])
    airflow = forms.CharField(
        label="Airflow version",
        required=False,
        empty_value=None,
        help_text="Such as 2, 2.9 or 3. Leave it empty to go by what each upload shows.",
    )
    data_intervals = forms.BooleanField(
        label="Our Airflow 3 kept Airflow 2’s dates",
        required=False,
        help_text="Tick this if its create_cron_data_intervals setting is on.",
    )
    work_pool = forms.CharField(help_text="The Prefect work pool that runs the deployments.")
    repository = forms.CharField(required=False, empty_value=None, help_text="A git URL that workers pull flows from.")
    branch = forms.CharField(required=False, empty_value=None)


class ReviewForm(Form):
    stage = forms.TypedChoiceField(choices=Stage.choices, coerce=Stage)
    assignee = forms.ModelChoiceField(User.objects.none(), required=False, empty_label="Nobody")
    rationale = Prose(required=False, max_length=10_000)

    def __init__(self, sensor: Sensor, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        members = sensor.plan.project.memberships.values("user")
        people = User.objects.filter(Q(pk__in=members) | Q(pk=sensor.assignee_id))  # an imported assignee is no member
        self.fields["assignee"].queryset = people.order_by("username")  # type: ignore[attr-defined]


class CommentForm(Form):
    text = Prose(label="Comment", max_length=10_000)


class InviteForm(Form):
    role = forms.TypedChoiceField(
        choices=MEMBER_ROLES, coerce=lambda value: Role(int(value)), initial=Role.EDITOR.value
    )
    email = forms.EmailField(label="Email (optional)", required=False)


class RoleForm(Form):
    role = InviteForm.base_fields["role"]


class ShareForm(Form):
    days = forms.TypedChoiceField(
        label="Expires after",
        choices=[(1, "1 day"), (7, "7 days"), (30, "30 days"), (90, "90 days")],
        coerce=int,
        initial=7,
    )
