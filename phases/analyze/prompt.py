"""The prompts, rendered from the templates beside this file."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from itertools import groupby

from jinja2 import Environment, PackageLoader, StrictUndefined

from phases.analyze.model.protocol import Prompt
from shared.code.markers import marked_view
from shared.contracts.context import Context, Frame
from shared.contracts.region import Region
from shared.contracts.reply import Fix

TAG_DIGITS = 8


def _attempt(fix: Fix) -> str:
    shown = fix.model_dump(include={"root_cause", "edits", "regression_test"}, exclude_none=True)
    return json.dumps(shown, ensure_ascii=False)


def _abridged(frames: Sequence[Frame]) -> Iterator[Frame | int]:
    """Of a run of external frames only the ends say anything. A number counts those left out."""
    for external, group in groupby(frames, key=lambda frame: frame.path is None):
        run = list(group)
        if external and len(run) > 4:
            yield from run[:2]
            yield len(run) - 3
            yield run[-1]
        else:
            yield from run


# Not HTML, so nothing is escaped: the model must be able to quote source exactly.
_TEMPLATES = Environment(
    loader=PackageLoader("phases.analyze"),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters.update(marked_view=marked_view, attempt=_attempt, abridged=_abridged)


def render_prompt(context: Context) -> Prompt:
    """The same context always gives the same prompt."""
    system = _TEMPLATES.get_template("system.jinja").render(
        task=context.task is not None,
        tests=any(incident.regression_slot for incident in context.incidents),
        again=bool(context.feedback),
    )
    return Prompt(system, _render_with_tag("user.jinja", context=context))


def render_outline_prompt(task: str, outline: Sequence[Region]) -> Prompt:
    system = _TEMPLATES.get_template("outline_system.jinja").render()
    return Prompt(system, _render_with_tag("outline_user.jinja", task=task, outline=outline))


def _render_with_tag(name: str, **values: object) -> str:
    """Untrusted text stands between tags named for a hash of that text, so it cannot close them."""
    template = _TEMPLATES.get_template(name)
    draft = template.render(tag="", **values)
    digest = hashlib.sha256(draft.encode())
    while (digits := digest.hexdigest()[:TAG_DIGITS]) in draft:
        digest.update(b".")
    return template.render(tag=f"data-{digits}", **values)
