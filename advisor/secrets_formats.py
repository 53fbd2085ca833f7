"""Keys that are known by their format. The patterns are those of detect-secrets, which is only loaded on a cue."""

import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module

# A name for the secret -> the plugin that knows it, and what each of its keys holds.
# Left out: plugins that go by randomness, and those whose patterns also fit a plain hash.
_PLUGINS = {
    "aws_access_key": ("aws.AWSKeyDetector", ("AKIA", "ASIA", "ABIA", "ACCA")),
    "github_token": ("github_token.GitHubTokenDetector", ("ghp_", "gho_", "ghu_", "ghs_", "ghr_")),
    "gitlab_token": ("gitlab_token.GitLabTokenDetector", ("glpat-", "gldt-", "glrt-", "glptt-", "gloas-")),
    "jwt": ("jwt.JwtTokenDetector", ("eyJ",)),
    "openai_key": ("openai.OpenAIDetector", ("T3BlbkFJ",)),
    "pypi_token": ("pypi_token.PypiTokenDetector", ("pypi-AgE",)),
    "sendgrid_key": ("sendgrid.SendGridDetector", ("SG.",)),
    "slack_token": ("slack.SlackDetector", ("xox", "hooks.slack.com/")),
    "square_secret": ("square_oauth.SquareOAuthDetector", ("sq0csp-",)),
    "stripe_key": ("stripe.StripeDetector", ("k_live_",)),
    "telegram_token": ("telegram_token.TelegramBotTokenDetector", (":AA",)),
}
# Formats that data teams use and detect-secrets lacks.
_OWN = {
    "google_api_key": (r"AIza[\w-]{35}", ("AIza",)),
    "databricks_token": (r"\bdapi[0-9a-f]{32}", ("dapi",)),
    "github_pat": (r"github_pat_\w{50,}", ("github_pat_",)),
    "anthropic_key": (r"sk-ant-[\w-]{30,}", ("sk-ant-",)),
    "prefect_api_key": (r"\bpn[ub]_[A-Za-z0-9]{36}", ("pnu_", "pnb_")),
}
_RUN = re.compile(r"[\w.:/+=-]{20,}", re.ASCII)
_REST = re.compile(r"[\w-]*", re.ASCII)
_LONGEST_KEY = 4096


def known_keys(text: str) -> Iterator[tuple[int, int, str]]:
    """The start, end and name of each."""
    for name, (_, cues) in (_PLUGINS | _OWN).items():
        if not any(cue in text for cue in cues):
            continue
        for run in _RUN.finditer(text):
            if any(cue in run[0] for cue in cues):
                yield from ((start, end, name) for start, end in _keys_in(run, name))


def _keys_in(run: re.Match[str], name: str) -> Iterator[tuple[int, int]]:
    text = run[0][:_LONGEST_KEY]
    if text.count("eyJ") > 8 or text.count("sk-") > 8:  # no key is like this, and the patterns would crawl
        return
    for pattern in _patterns(name):
        end = 0
        for key in pattern.finditer(text):
            if key.start() < end:
                continue
            if key.start() and text[key.start() - 1].isalnum() and name != "telegram_token":
                continue  # the middle of a longer word, such as a hash
            end = (_REST.match(run[0], key.end()) or key).end()  # some patterns stop short of the key's end
            yield run.start() + key.start(), run.start() + end


@cache
def _patterns(name: str) -> tuple[re.Pattern[str], ...]:
    if name in _OWN:
        return (re.compile(_OWN[name][0]),)
    module, _, detector = _PLUGINS[name][0].partition(".")
    # Only its patterns are taken. The detector, which can check a key over the network, is never made.
    return tuple(getattr(import_module(f"detect_secrets.plugins.{module}"), detector).denylist)
