import json
from pathlib import Path

RATES = Path("/mnt/bookshop-rates/today.json")


def rate(currency):
    """The finance team's job writes the rates to a shared volume each morning."""
    return {"rate": json.loads(RATES.read_text())[currency]}
