"""A measured figure beside its target."""

import os
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Figure:
    name: str
    measured: str
    target: str = ""
    met: bool | None = None
    load: float = field(default_factory=lambda: os.getloadavg()[0])

    def __str__(self):
        verdict = {True: "met", False: "MISSED", None: ""}[self.met]
        return f"| {self.name} | {self.measured} | {self.target} | {verdict} | {self.load:.1f} |"


def at_most(name, value, most, form="{}"):
    return Figure(name, form.format(value), f"at most {form.format(most)}", value <= most)
