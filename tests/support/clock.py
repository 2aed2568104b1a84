from datetime import UTC, datetime, timedelta


class FakeClock:
    def __init__(self, now=datetime(2026, 3, 2, 9, 0, tzinfo=UTC)):
        self.now = now

    def __call__(self):
        return self.now

    def advance(self, **span):
        self.now += timedelta(**span)
