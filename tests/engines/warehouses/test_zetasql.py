"""The query for BigQuery, on ZetaSQL: Google's reference implementation of its language."""

import pytest
from commands.sql.contract import Contract, as_texts, quoted, type_of
from zetasql.api import CatalogBuilder, TableBuilder, create_table_content
from zetasql.core import ZetaSqlLocalService
from zetasql.core.local_service import local_service_pb2
from zetasql.types import (
    AnalyzerOptions,
    EvaluateQueryRequest,
    LanguageOptions,
    ProductMode,
    TypeKind,
    ZetaSQLBuiltinFunctionOptions,
)


class ZetaSql:
    def __init__(self):
        self.language = LanguageOptions.maximum_features()
        self.language.product_mode = ProductMode.PRODUCT_EXTERNAL  # the types that BigQuery has

    def add_schema(self, schema):
        pytest.skip("ZetaSQL's service holds no rows for a table in a schema")

    def load(self, table, rows):
        """The engine makes the typed cells itself, from a table of texts."""
        self._hold("texts", dict.fromkeys(rows.column_names, TypeKind.TYPE_STRING))
        self.content = create_table_content(as_texts(rows)).to_proto()
        casts = [
            f"CAST({quoted(field.name, 'bigquery')} AS {type_of(field.type, 'bigquery')})"
            for field in rows.schema
        ]
        typed = self._evaluate(f"SELECT {', '.join(casts)} FROM texts")
        kinds = [column.type.type_kind for column in typed.prepared.columns]
        self._hold(table, dict(zip(rows.column_names, kinds, strict=True)))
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
        options = AnalyzerOptions(language_options=self.language, default_timezone="UTC")
        request = EvaluateQueryRequest(sql=query, options=options, simple_catalog=catalog).to_proto()
        # The package's own wrappers cannot carry a timestamp, so the messages go as they are.
        request.table_content[name].CopyFrom(self.content)
        return ZetaSqlLocalService.get_instance().wasm_client.call_grpc_func(
            "ZetaSqlLocalService_EvaluateQuery", request, local_service_pb2.EvaluateQueryResponse
        )

    def run(self, query):
        rows = self._evaluate(query).content.table_data.row
        return [[plain(cell) for cell in row.cell] for row in rows]


def plain(cell):
    kind = cell.WhichOneof("value")
    return kind and getattr(cell, kind)


class TestZetaSql(Contract):
    dialect = "bigquery"

    @pytest.fixture
    def engine(self):
        return ZetaSql()
