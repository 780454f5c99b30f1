"""The query on a Trino server that the tests start and stop. `make test-warehouses` installs it."""

import json
import os
import socket
import subprocess
import time
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
import trino
from commands.sql.contract import Contract, as_texts, quoted, type_of

from support import ROOT

INSTALLED = Path(os.environ.get("TRINO_PREFIX", ROOT / ".venv-trino"))
SECONDS_TO_START = 600


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def configure(folder, port):
    """One node on loopback, with tables in memory. The limits on a query are Trino's defaults."""
    (folder / "etc/catalog").mkdir(parents=True)
    (folder / "etc/catalog/memory.properties").write_text("connector.name=memory\n")
    (folder / "plugin").mkdir()
    (folder / "plugin/memory").symlink_to(INSTALLED / "opt/trino-server/plugin/memory")
    (folder / "etc/config.properties").write_text(
        "node.environment=test\nnode.bind-ip=127.0.0.1\nnode.internal-address=127.0.0.1\n"
        f"http-server.http.port={port}\ndiscovery.uri=http://127.0.0.1:{port}\n"
        "http-server.log.enabled=false\nweb-ui.enabled=false\nquery.max-history=1\nquery.min-expire-age=5s\n"
    )


@contextmanager
def running_server(folder):
    if not (INSTALLED / "opt/trino-server").is_dir():
        pytest.fail("these tests need Trino: run make test-warehouses")
    configure(folder, port := free_port())
    java = [INSTALLED / "bin/java", "-Xmx1500m", "-XX:TieredStopAtLevel=1", "-Duser.timezone=UTC"]
    server = ["-Dconfig=etc/config.properties", "-cp", INSTALLED / "opt/trino-server/lib/*"]
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(
            [*java, *server, "io.trino.server.TrinoServer"], cwd=folder, stdout=log, stderr=log
        )
    try:
        deadline = time.monotonic() + SECONDS_TO_START
        while "SERVER STARTED" not in (said := (folder / "log").read_text()):
            assert process.poll() is None, said
            assert time.monotonic() < deadline, said
            time.sleep(0.5)
        yield port
    finally:
        process.kill()
        process.wait()


class Trino:
    def __init__(self, port):
        self.link = trino.dbapi.connect(
            "127.0.0.1", port, "tester", catalog="memory", schema="default", timezone="UTC"
        )

    def close(self):
        self.link.close()

    def add_schema(self, schema):
        self.run(f"CREATE SCHEMA IF NOT EXISTS {schema}")

    def load(self, table, rows):
        columns = [
            f"{self._typed(f'cells[{number}]', field.type)} AS {quoted(field.name, 'trino')}"
            for number, field in enumerate(rows.schema, 1)
        ]
        cells = json.dumps(as_texts(rows)).replace("'", "''")
        source = f"UNNEST(CAST(JSON '{cells}' AS ARRAY(ARRAY(VARCHAR)))) AS texts(cells)"
        self.run(f"DROP TABLE IF EXISTS {table}")
        self.run(f"CREATE TABLE {table} AS SELECT {', '.join(columns)} FROM {source}")

    @staticmethod
    def _typed(text, kind):
        cell = f"CAST({text} AS {type_of(kind, 'trino')})"
        return f"AT_TIMEZONE({cell}, '{kind.tz}')" if getattr(kind, "tz", None) else cell

    def run(self, query):
        return self.link.cursor().execute(query).fetchall()


@pytest.fixture(scope="session")
def port(tmp_path_factory):
    with running_server(tmp_path_factory.mktemp("trino")) as port:
        yield port


class TestTrino(Contract):
    dialect = "trino"

    @pytest.fixture
    def engine(self, port):
        with closing(Trino(port)) as engine:
            yield engine
