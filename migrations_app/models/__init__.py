from migrations_app.models.plans import EarlierDag, Plan, Source, StoredDag, Upload
from migrations_app.models.projects import Invite, Membership, Project, Role, ShareLink
from migrations_app.models.sensors import Approval, Change, Comment, Sensor, Stage

__all__ = [
    "Approval",
    "Change",
    "Comment",
    "EarlierDag",
    "Invite",
    "Membership",
    "Plan",
    "Project",
    "Role",
    "Sensor",
    "ShareLink",
    "Source",
    "Stage",
    "StoredDag",
    "Upload",
]
