"""One JSON object a line. No line holds a key, a URL's query, or anything else that a client wrote."""

import logging
import traceback
from datetime import UTC, datetime
from typing import Any

import orjson

CONFIGURATION: dict[str, Any] = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": f"{__name__}.JsonLines"}},
    "handlers": {"json": {"class": "logging.StreamHandler", "formatter": "json"}},
    "root": {"handlers": ["json"], "level": "WARNING"},
    "loggers": {"wordkin_app": {"level": "INFO"}},
}


def fields(**values: object) -> dict[str, object]:
    """Wrap values for a logging call's `extra`."""
    return {"fields": values}


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "message": record.getMessage().encode(errors="backslashreplace").decode(),
            "worker": record.process,
            **getattr(record, "fields", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            # Its kind and its place, but not its message, which may quote a request.
            frames = traceback.extract_tb(error.__traceback__)
            line |= {"error": type(error).__name__, "stack": [f"{at.filename}:{at.lineno} {at.name}" for at in frames]}
        return orjson.dumps(line, default=str).decode()
