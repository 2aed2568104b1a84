class NotFound(Exception):
    """The server answers 404 with this message."""
