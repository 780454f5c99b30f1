"""Where engines differ in ways that sqlglot does not translate."""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce

from sqlglot import Generator, exp

from bayescost_cli.commands.sql.nodes import Sql, sql
from bayescost_cli.core.errors import BayescostError, UsageError, choices, quoted
from bayescost_cli.core.frozen import frozen

# A bare cast would read 12d, 0x1F or 1_000 as a number on one engine or another.
_NUMBER = """CASE WHEN is_typed THEN CAST(x AS DOUBLE)
    WHEN REGEXP_LIKE(t, pattern) THEN TRY_CAST(t AS DOUBLE) END"""
_ISO_TIME = (
    "^[0-9]{4}-[0-9]{2}-[0-9]{2}"
    "([ t][0-9]{2}:[0-9]{2}(:[0-9]{2}([.][0-9]{1,12})?)? ?(z|utc|[+-][0-9]{2}(:?[0-9]{2})?)?)?$"
)


@frozen
class Engine:
    """The fields that end in `_sql` are in the engine's own SQL, where `cell` stands for the argument."""

    dialect: str
    type_sql: str = "LOWER(TYPEOF(cell))"
    doubles: tuple[str, ...] = ("double",)  # these three are parts of the names of types
    singles: tuple[str, ...] = ()
    decimals: tuple[str, ...] = ("decimal",)
    text_sql: str | None = None  # where a cast to text loses digits
    time_sql: str | None = None  # where it does not give a time in ISO 8601, with any offset
    answer_sql: str | None = None  # where it cannot take a boolean
    number_sql: str | None = None
    is_time_sql: str | None = None  # where there are no regular expressions
    spaces_sql: str = "' ' || CHR(9) || CHR(10) || CHR(13) || CHR(160)"
    fence: Callable[[exp.Select], exp.Select] | None = None  # keeps a stage from being pasted into the next
    table_sql: str | None = "({columns}) AS (SELECT * FROM (VALUES\n{rows}\n) AS listed)"
    has_nan: bool = True  # in a column whose type `type_sql` can tell
    raises_on_underflow: bool = False
    expands_variables: bool = False  # ${name}, even between quotes
    longest_query: int | None = None  # in bytes

    @property
    def floats(self) -> tuple[str, ...]:
        return *self.doubles, *self.singles

    def check(self, query: str) -> None:
        if self.expands_variables and "${" in query:
            message = f'a name or text holds "${{", which {self.dialect} would replace with a variable'
            raise BayescostError(message, hint="rename it")
        if self.longest_query and (size := len(query.encode())) > self.longest_query:
            message = f"the query would take {size:,} bytes, and {self.dialect} takes {self.longest_query:,}"
            hint = "join the longest lookup to the table in a view, and read its value as a column"
            raise BayescostError(message, hint=hint)

    def has_type(self, cell: Sql, *names: str) -> Sql:
        """Not by LIKE, whose % some drivers take for a parameter."""
        tests = (sql("STRPOS(t, name) > 0", t=self._filled(self.type_sql, cell), name=name) for name in names)
        return reduce(lambda a, b: sql("a OR b", a=a, b=b), tests)

    def text(self, cell: Sql, may_be_time: bool = False, may_be_answer: bool = False) -> Sql:
        own = (may_be_time and self.time_sql) or (may_be_answer and self.answer_sql) or self.text_sql
        return self._filled(own, cell) if own else sql("CAST(x AS TEXT)", x=cell)

    def number(self, cell: Sql) -> Sql:
        """Read a cell as a double, or NULL. A float32 goes by its text, or its 0.1 would be 0.10000000149."""
        if self.number_sql:
            return self._filled(self.number_sql, cell)
        is_typed = self.has_type(cell, *self.doubles, "int")
        return sql(_NUMBER, is_typed=is_typed, x=cell, t=self.text(cell), pattern=r"^[-+.0-9eE\s]+$")

    def is_time(self, text: Sql) -> Sql:
        """Test a text in lower case for a date or a time in ISO 8601."""
        if self.is_time_sql:
            return self._filled(self.is_time_sql, text)
        return sql("REGEXP_LIKE(t, pattern)", t=text, pattern=_ISO_TIME)

    def _filled(self, own: str, cell: Sql) -> Sql:
        """Keep the engine's own words from sqlglot, which would rewrite them."""
        argument = cell.sql(self.dialect).replace("\n", Generator.SENTINEL_LINE_BREAK)
        return exp.Var(this=" ".join(own.split()).replace("cell", argument), expression=cell)


_DUCKDB = Engine("duckdb", singles=("float",))
_POSTGRES = Engine(
    "postgres",
    type_sql="CAST(PG_TYPEOF(cell) AS TEXT)",
    singles=("real",),
    decimals=("numeric",),
    # There is no TRY_CAST, and a cast raises on a text that is no number or is out of a double's range.
    number_sql="""CASE WHEN PG_TYPEOF(cell) = PG_TYPEOF(0::FLOAT8) THEN CAST(cell AS FLOAT8)
        WHEN LENGTH(cell::TEXT) < 200 AND (
            cell::TEXT ~* '^[[:space:]]*[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)(e[+-]?0?[0-9]{1,2})?[[:space:]]*$'
            OR cell::TEXT ~* '^[[:space:]]*[+-]?[1-9]([.][0-9]*)?e[+-]?[12][0-9]{2}[[:space:]]*$'
        ) THEN cell::TEXT::FLOAT8 END""",
    fence=lambda stage: stage.offset(0, copy=False),
    raises_on_underflow=True,
)
_SQLITE = Engine(
    "sqlite",
    doubles=("real",),
    text_sql="CASE WHEN TYPEOF(cell) = 'real' THEN QUOTE(cell) ELSE CAST(cell AS TEXT) END",
    # A cast makes 0 of 'abc', but a comparison converts only a text that is all number.
    number_sql="CASE WHEN CAST(cell AS NUMERIC) = cell THEN CAST(cell AS REAL) END",
    is_time_sql=(
        "cell GLOB '####-##-##' OR cell GLOB '####-##-##[ t]##:##*' AND NOT cell GLOB '*.*.*'"
        " AND NOT SUBSTRING(cell, 17) GLOB '*[^0-9:.+zutc -]*'"
    ).replace("#", "[0-9]"),
    spaces_sql=Engine.spaces_sql.replace("CHR", "CHAR"),
    has_nan=False,
    fence=lambda stage: stage.limit(-1, copy=False).offset(0, copy=False),
)
_SPARK = Engine(
    "spark",
    singles=("float",),
    # Of the functions that write an offset, only this one takes a cell of any type.
    time_sql="""CASE WHEN TYPEOF(cell) = 'timestamp' AND cell IS NOT NULL THEN TRIM(BOTH '["]' FROM
        TO_JSON(ARRAY(cell), MAP('timestampFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSSxxx')))
        ELSE CAST(cell AS STRING) END""",
    expands_variables=True,
)
_TRINO = Engine(
    "trino",
    singles=("real",),
    # A cast would write the zone's name.
    time_sql="""CASE WHEN STRPOS(TYPEOF(cell), 'zone') > 0 AND cell IS NOT NULL
        THEN FORMAT('%1$tF %1$tT.%1$tN%1$tz', cell) ELSE CAST(cell AS VARCHAR) END""",
    longest_query=1_000_000,
)
_BIGQUERY = Engine(
    "bigquery",
    doubles=("float",),
    decimals=("numeric",),
    table_sql=" AS (SELECT * FROM UNNEST(ARRAY<STRUCT<{typed_columns}>>[\n{rows}\n]))",
    longest_query=1_000_000,
)
_REDSHIFT = Engine(
    "redshift",
    # A boolean can be cast to SUPER but not to text, and a time to text but not to SUPER.
    type_sql="JSON_TYPEOF(CAST(cell AS SUPER))",
    decimals=("number",),
    answer_sql="""CASE JSON_TYPEOF(CAST(cell AS SUPER))
        WHEN 'string' THEN CAST(CAST(cell AS SUPER) AS TEXT)
        ELSE NULLIF(JSON_SERIALIZE(CAST(cell AS SUPER)), 'null') END""",
    number_sql="TRY_CAST(cell AS DOUBLE PRECISION)",
    table_sql=None,
    has_nan=False,
    raises_on_underflow=True,
)
_SNOWFLAKE = Engine(
    "snowflake",
    type_sql="LOWER(SYSTEM$TYPEOF(cell))",
    doubles=("double", "float"),
    decimals=("number",),
    # A cast would follow the session's formats, which by default stop at milliseconds.
    time_sql="""CASE SPLIT_PART(SYSTEM$TYPEOF(cell), '(', 1)
        WHEN 'TIMESTAMP_NTZ' THEN TO_CHAR(CAST(cell AS TIMESTAMP_NTZ), 'YYYY-MM-DD HH24:MI:SS.FF9')
        WHEN 'TIMESTAMP_LTZ' THEN TO_CHAR(CAST(cell AS TIMESTAMP_TZ), 'YYYY-MM-DD HH24:MI:SS.FF9TZH:TZM')
        WHEN 'TIMESTAMP_TZ' THEN TO_CHAR(CAST(cell AS TIMESTAMP_TZ), 'YYYY-MM-DD HH24:MI:SS.FF9TZH:TZM')
        ELSE CAST(cell AS VARCHAR) END""",
    number_sql="CAST(cell AS DOUBLE)",
)
_ATHENA = replace(_TRINO, dialect="athena", longest_query=262_144)
_DATABRICKS = replace(_SPARK, dialect="databricks")
_ALL = _ATHENA, _BIGQUERY, _DATABRICKS, _DUCKDB, _POSTGRES, _REDSHIFT, _SNOWFLAKE, _SPARK, _SQLITE, _TRINO
_ENGINES = {engine.dialect: engine for engine in _ALL}
_ALIASES = {"postgresql": "postgres", "sqlite3": "sqlite"}


def engine_for(dialect: str) -> Engine:
    name = _ALIASES.get(dialect.lower(), dialect.lower())
    if name not in _ENGINES:
        raise UsageError(f"{quoted(dialect)} is not a dialect", hint=choices(name, _ENGINES, "dialects"))
    return _ENGINES[name]
