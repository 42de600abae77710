"""SQL on a recording, by way of the `wavelens` command."""

import os
import sys
from typing import Any

Path = str | os.PathLike[str]


class QueryError(RuntimeError):
    """The `wavelens` command is missing, or has refused the recording or the SQL."""


def run_query(sql: str, recording: Path | None, command: Path, output_format: str) -> bytes:
    import subprocess  # a program that only annotates itself should not wait for these imports

    operands = [sql] if recording is None else [os.path.abspath(recording), sql]
    try:
        result = subprocess.run(
            [command, "query", "--format", output_format, "--", *operands],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
    except OSError as error:
        raise QueryError(
            f"cannot run {os.fspath(command)}: {error.strerror}. "
            "Put wavelens's bin directory on PATH, or pass the command's path as `command`."
        ) from error
    message = result.stderr.decode(errors="replace").strip()
    if result.returncode != 0:
        raise QueryError(message or f"{os.fspath(command)} ended with status {result.returncode}")
    if message and sys.stderr is not None:
        print(message, file=sys.stderr)  # what was not measured, or is damaged
    return result.stdout


def query(sql: str, recording: Path | None = None, *, command: Path = "wavelens") -> list[dict[str, Any]]:
    """The rows of the result, each by column name. Raises QueryError.

    `recording` defaults to the newest in the current directory.
    """
    import json

    rows: list[dict[str, Any]] = json.loads(run_query(sql, recording, command, "json"))
    return rows


def query_frame(sql: str, recording: Path | None = None, *, command: Path = "wavelens") -> Any:
    """The same as a pandas DataFrame."""
    import importlib
    import io

    try:
        pandas = importlib.import_module("pandas")
    except ImportError as error:
        raise ImportError("query_frame needs pandas: install it, or use query for plain rows") from error
    if rows := query(sql, recording, command=command):
        return pandas.DataFrame(rows)
    # Only CSV names the columns of an empty result.
    return pandas.read_csv(io.BytesIO(run_query(sql, recording, command, "csv")))
