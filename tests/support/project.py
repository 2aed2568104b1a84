"""A small crashed repository, and the commands that a user runs on it."""

import json

from tests.support.command import tracemend
from tests.support.git import git, make_repository
from tests.support.shop import Mender, crash, shop_files

BUGS = ["average", "rebate"]


class Project:
    def __init__(self, folder):
        self.folder = folder
        self.repo = make_repository(folder / "shop", shop_files(BUGS))
        self.trace = folder / "trace.txt"
        self.trace.write_text(crash("average"))
        self.flags = ("--from", self.trace, "--repo", self.repo)

    def reply(self, *plan):
        prompt = tracemend("collect", *self.flags, "--prompt").out
        file = self.folder / f"reply-{len(list(self.folder.iterdir()))}.json"
        file.write_text(json.dumps(Mender(average=plan).reply(prompt)))
        return "--reply", file

    def run(self, *more):
        return tracemend("run", *self.flags, "--verify", "static", "--json", *more)

    def steer(self, *arguments):
        return tracemend(*arguments, "--repo", self.repo, "--json")

    def branches(self):
        return git(
            self.repo, "branch", "--list", "--format=%(refname:short)", "tracemend/*"
        ).split()


def only(done):
    (incident,) = done.json["incidents"]
    return incident
