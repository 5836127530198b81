"""Logs as JSON, one object on each line."""

import json
import logging
from datetime import UTC, datetime

from mixclimb.environment import without_secrets
from mixclimb_operator.objects import timestamp


class _AsJson(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": timestamp(datetime.fromtimestamp(record.created, UTC)),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
            **({"exception": self.formatException(record.exc_info)} if record.exc_info else {}),
        }
        return without_secrets(json.dumps(line))


def log_as_json() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_AsJson())
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.getLogger("mixclimb_operator").setLevel(logging.INFO)
    logging.captureWarnings(True)
