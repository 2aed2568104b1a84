"""What collect decides about each incident, and how it writes that in the ledger."""
