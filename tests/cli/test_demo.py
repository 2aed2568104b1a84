from cli.demo.command import BUNDLED_REPLY
from tests.standins.messages import MessagesApi
from tests.support.command import tracemend
from tests.support.git import git


def test_the_demo_mends_three_bugs_and_says_that_no_model_was_called(tmp_path):
    done = tracemend("demo", "--keep", tmp_path / "demo")

    before, _, after = done.out.partition("3. The same requests")
    assert done.code == 0
    assert "bundled, model-written reply" in before
    assert before.count(' 500 {"error"') == 4
    assert [line.split()[2] for line in after.splitlines() if "GET" in line] == [
        "200",
        "404",
        "200",
    ]
    assert len(git(tmp_path / "demo/bookshop", "branch", "--list", "tracemend/*").split()) == 3


def test_with_a_key_the_demo_calls_the_model(monkeypatch):
    with MessagesApi([BUNDLED_REPLY.read_text()]) as api:
        for name, value in api.environment.items():
            monkeypatch.setenv(name, value)
        done = tracemend("demo")

    assert (done.code, len(api.calls)) == (0, 1)
    assert "bundled" not in done.out
