"""Where runs are stored. This does not import MLflow."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

DEFAULT_DATABASE = Path("mlruns", "mlflow.db")
SQLITE = "sqlite:///"
# The user and password in any address.
LOGIN = re.compile(r"(?<=://)[^/\s]*@")


@dataclass(frozen=True)
class Location:
    """``database`` is the file if the store is SQLite, and None for a server."""

    uri: str
    database: Path | None

    @classmethod
    def of(cls, uri: str | None = None) -> "Location":
        """``uri``, else ``MLFLOW_TRACKING_URI``, else the default under the working folder."""
        uri = uri or os.environ.get("MLFLOW_TRACKING_URI")
        if not uri:
            return cls.sqlite(DEFAULT_DATABASE)
        if uri.startswith(SQLITE):
            return cls.sqlite(Path(unquote(uri.removeprefix(SQLITE).partition("?")[0])))
        return cls(uri, None)

    @classmethod
    def sqlite(cls, file: Path) -> "Location":
        # In a URI, `?` and `%` would name another file; a relative path leaves them out.
        absolute = file.resolve()
        spelled = file if re.search(r"[?%#]", str(absolute)) else absolute
        return cls(SQLITE + spelled.as_posix(), absolute)

    @property
    def artifacts(self) -> Path | None:
        return self.database and self.database.with_name(f"{self.database.stem}-artifacts")

    @property
    def is_server(self) -> bool:
        return "://" in self.uri and not self.uri.startswith(("sqlite", "file"))

    @property
    def is_database(self) -> bool:
        return self.uri.startswith(("sqlite", "postgresql", "mysql", "mssql"))

    @property
    def web_address(self) -> str | None:
        """Of a server's pages, without any password."""
        is_web = self.uri.startswith(("http://", "https://"))
        return str(self).partition("?")[0].rstrip("/") if is_web else None

    def redact(self, text: str) -> str:
        """``text`` without the credentials of this or any other URI."""
        # Not by `urlsplit`: a password is often pasted with its `/`, `#` or `[` unescaped.
        login, _, address = self.uri.partition("://")[2].rpartition("@")
        if login and self.is_server:
            text = text.replace(f"{login}@", "")
            password = login.partition(":")[2] or login
        else:
            password = ""
        for secret in filter(None, (password, address.partition("?")[2])):
            text = text.replace(secret, "***").replace(unquote(secret), "***")
        return LOGIN.sub("", text)

    def __str__(self) -> str:
        return str(self.database or self.redact(self.uri))
