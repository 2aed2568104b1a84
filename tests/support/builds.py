"""Puts changed files to the local verifier, as analyze does with a fix."""

from cli.builds.verifier import local_verifier
from shared.contracts.analysis import CheckedFix
from shared.contracts.context import Context, ContextIncident, RegressionSlot, Site
from shared.contracts.reply import Fix
from shared.repository.local import LocalRepository
from shared.secrets.masks import mask
from shared.settings.schema import VerifySettings


class Verifying:
    """A context manager whose value is called with the files of one fix after another."""

    def __init__(self, folder, level, *, repository=None, **settings):
        local = LocalRepository(folder)
        self.commit = local.overview(None).commit
        self.manager = local_verifier(repository or local, level, VerifySettings(**settings))

    def __enter__(self):
        self.verifier = self.manager.__enter__()
        return self

    def __exit__(self, *error):
        return self.manager.__exit__(*error)

    def __call__(self, files, *, test=None, exception="KeyError", holds=()):
        """`test` is a regression test's path and text."""
        incident = ContextIncident(
            fingerprint="f",
            exception_type=exception,
            count=1,
            frames=(),
            site=Site(path="", region="", code_hash=""),
            regression_slot=test and RegressionSlot(path=test[0], pattern_path="", pattern=""),
        )
        fix = Fix(
            incidents=("f",),
            title="Fix it",
            confidence="high",
            edits=(),
            regression_test=test and test[1],
        )
        files = files | dict([test] if test else [])
        return self.verifier(
            Context(commit=self.commit, incidents=(incident,)),
            CheckedFix(fix=fix, checks=(), holds=holds),
            {path: mask(text.encode()) for path, text in files.items()},
        )


def check(checked, name):
    return next(one for one in checked.checks if one.name == name)


def results(checked):
    return {one.name: one.result for one in checked.checks}


def places(checked):
    return [(d.path, d.line, d.code) for one in checked.checks for d in one.diagnostics]
