"""What the templates see, on Airflow and in the translated code alike."""

CONF = {
    "region": "eu-west",
    "count": 3,
    "override": "from conf",
    "nested": {"items": [1, 2], "name": "n"},
    "none": None,
}
DAG_PARAMS = {"table": "Orders", "limit": 10, "ratio": 2.5, "tags": ["b", "a", "C"], "empty": "", "shared": "dag"}
TASK_PARAMS = {"shared": "task", "override": "task"}
VARIABLES = {"bucket": "landing zone", "size": "42", "settings": '{"path": "a/b", "days": 2, "list": [3, 1]}'}
CONNECTION = {"conn_type": "http", "host": "api.test", "port": 8443, "login": "me", "extra": {"zone": "z1"}}
XCOMS = {"extract": {"return_value": {"rows": 7, "files": ["x.csv", "y.csv"]}, "path": "in/it's <here>"}}
MACROS = {"team": '"data"', "double": "lambda value: value * 2"}
FILTERS = {"shout": 'lambda text, mark="!": str(text) + mark'}
