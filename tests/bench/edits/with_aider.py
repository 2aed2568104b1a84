"""Runs in Aider's own environment: applies each edit of a JSON list to a file, as Aider does."""

import base64
import json
import sys
from pathlib import Path
from types import SimpleNamespace

from aider.coders import editblock_coder
from aider.io import InputOutput

# The "did you mean" of a refusal's message is slow, and does not affect the result.
editblock_coder.find_similar_lines = lambda *_: ""

folder = Path(sys.argv[1])
file = folder / "region.txt"
coder = SimpleNamespace(
    io=InputOutput(pretty=False, fancy_input=False, yes=True),
    abs_root_path=str,
    abs_fnames=[],
    fence=("```", "```"),
)
results = []
for content, original, replacement in json.loads((folder / "edits.json").read_text()):
    file.write_bytes(base64.b64decode(content))
    try:
        editblock_coder.EditBlockCoder.apply_edits(coder, [(str(file), original, replacement)])
    except ValueError:
        results.append(None)
    else:
        results.append(base64.b64encode(file.read_bytes()).decode())
(folder / "results.json").write_text(json.dumps(results))
