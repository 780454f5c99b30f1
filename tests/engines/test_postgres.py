"""The query on a PostgreSQL server that the tests start and stop. Without one, they fail."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest
from commands.sql.contract import Contract, column_definitions


def postgres_programs():
    """Debian keeps the server's programs off the PATH."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    initdb = debian[-1] if debian else shutil.which("initdb")
    if initdb is None:
        pytest.fail(
            "these tests need a PostgreSQL server: install Debian's postgresql, or put initdb on PATH"
        )
    return Path(initdb).resolve().parent


@pytest.fixture(scope="session")
def postgres():
    """A connection to a throwaway cluster that listens only on a socket in its own folder."""
    programs = postgres_programs()
    user = "nobody" if os.geteuid() == 0 else None  # the server refuses to run as root
    # Not under tmp_path, which that user cannot enter and which may be too long for a socket.
    with tempfile.TemporaryDirectory(prefix="bayescost-pg-") as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs / program, "-D", f"{folder}/data", *arguments]
            done = subprocess.run(command, user=user, cwd=folder, capture_output=True, text=True, check=False)
            assert done.returncode == 0, done.stdout + done.stderr

        run("initdb", "--username=tester", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync")
        settings = f"-c listen_addresses='' -c unix_socket_directories='{folder}' -c port=5432 -c fsync=off"
        run("pg_ctl", "start", "--wait", "--log", f"{folder}/log", "-o", settings)
        try:
            with psycopg.connect(
                host=folder, port=5432, user="tester", dbname="postgres", autocommit=True
            ) as link:
                yield link
        finally:
            run("pg_ctl", "stop", "--wait", "--mode=immediate")


class Postgres:
    def __init__(self, link):
        self.link = link

    def add_schema(self, schema):
        self.link.execute(f"CREATE SCHEMA {schema}")

    def load(self, table, rows):
        self.link.execute(f"CREATE TABLE {table} ({column_definitions(rows)})")
        with self.link.cursor().copy(f"COPY {table} FROM STDIN") as copy:
            for row in rows.to_pylist():
                copy.write_row(list(row.values()))

    def run(self, query):
        return self.link.execute(query).fetchall()


class TestPostgres(Contract):
    dialect = "postgres"

    @pytest.fixture
    def engine(self, postgres):
        with postgres.transaction(force_rollback=True):
            postgres.execute("SET TIME ZONE 'Europe/Paris'")
            yield Postgres(postgres)
