"""Rewrites what the docs and the site's catalogue say is proven: python -m tests.conformance.proven"""

import re
from collections import defaultdict

from advisor.catalogue import with_table
from tests.conformance.case import VERSIONS
from tests.conformance.cases import all_cases
from tests.conformance.side import ROOT

PAGE = ROOT / "docs" / "conformance.md"
SENSORS = ROOT / "docs" / "sensors.md"
TSV = ROOT / "advisor" / "sensors" / "proven.tsv"
RELEASES = {"2": "2.11", "3": "3.4"}
TABLE = re.compile(r"(<!-- proven -->\n).*(<!-- end -->)", re.DOTALL)


def by_sensor(cases):
    """A case that shows a known difference proves nothing."""
    found = defaultdict(dict)
    for case_id, case in cases.items():
        for sensor in () if case.differs else case.proves:
            found[sensor][case_id] = case
    return dict(sorted(found.items()))


def releases(cases):
    return [RELEASES[version] for version in VERSIONS if any(version in case.versions for case in cases.values())]


def tsv(cases):
    rows = [f"{sensor}\t{','.join(releases(own))}\t{len(own)}\n" for sensor, own in by_sensor(cases).items()]
    return "class\tversions\tcases\n" + "".join(rows)


def table(cases):
    agreeing = [case for case in cases.values() if not case.differs]
    both = sum(case.versions == VERSIONS for case in agreeing)
    lines = [
        f"{both} cases agree with both Airflow 2.11 and 3.4, and {len(agreeing) - both} more with the one version that "
        f"they run on. Cases that show a known difference: {len(cases) - len(agreeing)}.",
        "",
        "| Sensor | Airflow | Cases | Of which `ready` | Case files |",
        "|---|---|---|---|---|",
    ]
    for sensor, own in by_sensor(cases).items():
        families = sorted({case_id.partition("-")[0] for case_id in own})
        files = ", ".join(f"[{family}](../tests/conformance/cases/{family}.py)" for family in families)
        ready = sum(case.status == "ready" for case in own.values())
        lines.append(f"| {sensor} | {', '.join(releases(own))} | {len(own)} | {ready} | {files} |")
    lines += ["", "Known differences, each shown by a case and admitted by a finding:", ""]
    lines += [f'- `{case_id}`: "{case.differs}"' for case_id, case in cases.items() if case.differs]
    return "\n".join(lines) + "\n"


def wanted():
    cases = all_cases()
    page = TABLE.sub(lambda match: match[1] + table(cases) + match[2], PAGE.read_text())
    return {PAGE: page, TSV: tsv(cases)}


if __name__ == "__main__":
    for path, text in wanted().items():
        path.write_text(text)
    SENSORS.write_text(with_table(SENSORS.read_text()))  # it shows what the new TSV says
