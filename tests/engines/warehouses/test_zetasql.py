"""The query for BigQuery, on ZetaSQL: Google's reference implementation of its language."""

import pytest
from commands.sql.contract import Contract, as_texts, quoted, type_of
from zetasql.api import CatalogBuilder, TableBuilder, create_table_content
from zetasql.core import ZetaSqlLocalService
from zetasql.types import (
    AnalyzerOptions,
    LanguageOptions,
    ProductMode,
    TypeKind,
    ZetaSQLBuiltinFunctionOptions,
)


class ZetaSql:
    def __init__(self):
        self.language = LanguageOptions.maximum_features()
        self.language.product_mode = ProductMode.PRODUCT_EXTERNAL  # the types that BigQuery has
        self.schema = None

    def add_schema(self, schema):
        self.schema = schema.strip("`")

    def load(self, table, rows):
        """The engine makes the typed cells itself, from a table of texts."""
        self._hold("texts", dict.fromkeys(rows.column_names, TypeKind.TYPE_STRING))
        self.content = create_table_content(as_texts(rows))
        casts = [
            f"CAST({quoted(field.name, 'bigquery')} AS {type_of(field.type, 'bigquery')})"
            for field in rows.schema
        ]
        typed = self._evaluate(f"SELECT {', '.join(casts)} FROM texts")
        kinds = [column.type.type_kind for column in typed.prepared.columns]
        self._hold(table.rpartition(".")[2], dict(zip(rows.column_names, kinds, strict=True)))
        self.content = typed.content

    def _hold(self, name, kinds):
        table = TableBuilder(name)
        for column, kind in kinds.items():
            table.add_column(column, kind)
        self.table = table.build()

    def _evaluate(self, query):
        functions = ZetaSQLBuiltinFunctionOptions(language_options=self.language)
        catalog = CatalogBuilder("tests").add_table(self.table).with_builtin_functions(functions).build()
        name = self.table.name
        if self.schema and name != "texts":
            catalog.table, catalog.catalog = [], [CatalogBuilder(self.schema).add_table(self.table).build()]
        return ZetaSqlLocalService.get_instance().evaluate_query(
            sql=query,
            options=AnalyzerOptions(language_options=self.language, default_timezone="UTC"),
            simple_catalog=catalog,
            table_content={name: self.content},
        )

    def run(self, query):
        rows = self._evaluate(query).content.to_proto().table_data.row
        return [[plain(cell) for cell in row.cell] for row in rows]


def plain(cell):
    kind = cell.WhichOneof("value")
    return kind and getattr(cell, kind)


class TestZetaSql(Contract):
    dialect = "bigquery"

    @pytest.fixture
    def engine(self):
        return ZetaSql()
