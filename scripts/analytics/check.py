"""Checks the tables under runs/ against the docs, whose folder is the one argument."""

import re
import sys
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl
import pyarrow.dataset

Schema = list[tuple[str, str]]

# What pyarrow, DuckDB, polars and pandas call each type of docs/schema.md.
TYPES = {
    "string": ("string", "VARCHAR", "String", "str"),
    "double": ("double", "DOUBLE", "Float64", "float64"),
    "int64": ("int64", "BIGINT", "Int64", "int64|float64"),
    "int32": ("int32", "INTEGER", "Int32", "int32|float64"),
    "bool": ("bool", "BOOLEAN", "Boolean", "bool|object"),
    "timestamp": ("timestamp.*UTC.", "TIMESTAMP WITH TIME ZONE", "Datetime.*UTC.*", "datetime.*"),
    "date": (r"date32\[day]", "DATE", "Date", "object"),
    "list of double": ("list<.*double.*>", r"DOUBLE\[]", r"List\(Float64\)", "object"),
    "list of string": ("list<.*string.*>", r"VARCHAR\[]", r"List\(String\)", "object"),
    "list of int64": ("list<.*int64.*>", r"BIGINT\[]", r"List\(Int64\)", "object"),
}


def read_reference(page: Path) -> dict[str, Schema]:
    """Return the columns of each section, with the keys of those that have them."""
    schemas: dict[str, Schema] = {}
    for section in page.read_text().split("\n## ")[1:]:
        common = dict(schemas.get("Common columns", []))
        columns = [] if "It has no keys." in section else list(schemas.get("The keys", []))
        for names, kind in re.findall(r"^- ((?:`\w+`,? ?)+)(?:\(([\w ]+))?", section, re.MULTILINE):
            columns += [(name, kind or common[name]) for name in re.findall(r"\w+", names)]
        schemas[section.partition("\n")[0]] = columns
    return schemas


def expected(folder: Path, reference: dict[str, Schema]) -> Schema:
    """Return the columns that the reference promises for a table's folder."""
    run, top = folder.parts[1:3]
    if top == "forecasts" and (Path("runs") / run / "validation").exists():
        return reference["forecasts of validate"]
    if not top.startswith("dataset"):
        return reference[top]
    section = "dataset/targets" if folder.name == "targets" else "dataset/train, /tune and /test"
    channels = [("u", "list of double")] if run == "field" else [("x", "double"), ("y", "double")]
    return [c for pair in reference[section] for c in (channels if "CHANNEL" in pair else [pair])]


def check_table(folder: Path, want: Schema) -> None:
    """Open a table in each tool, and compare its columns and its length."""
    if any(folder.glob("*.arrow")):
        arrow = pyarrow.dataset.dataset(folder, format="ipc").to_table()
        duck, polars = duckdb.from_arrow(arrow), pl.read_ipc(folder / "*.arrow")
        pandas = pd.concat(pd.read_feather(part) for part in folder.glob("*.arrow"))
    else:
        arrow = pyarrow.dataset.dataset(folder).to_table()
        duck = duckdb.sql(f"from '{folder}/*.parquet'")
        polars, pandas = pl.read_parquet(folder / "*.parquet"), pd.read_parquet(folder)
    opened = [
        (len(arrow), [(field.name, field.type) for field in arrow.schema]),
        (len(duck), list(zip(duck.columns, duck.types, strict=True))),
        (len(polars), list(polars.schema.items())),
        (len(pandas), list(pandas.dtypes.items())),
    ]
    for tool, (rows, columns) in enumerate(opened):
        assert rows == len(arrow), f"{folder}: {rows} rows, and {len(arrow)} in pyarrow"
        for (name, kind), (got_name, got) in zip(want, columns, strict=True):
            fits = name == got_name and re.fullmatch(TYPES[kind][tool], str(got))
            assert fits, f"{folder}: {got_name} is {got}, where {name} should be {kind}"


def main() -> None:
    """Check every table, and run every example."""
    docs = Path(sys.argv[1])
    reference = read_reference(docs / "schema.md")
    own = {"measurements", "states"}  # in condp's own layout
    folders = [m.parent for m in Path("runs").rglob("_SUCCESS") if m.parent.name not in own]
    for folder in folders:
        check_table(folder, expected(folder, reference))
    pages = "".join((docs / page).read_text() for page in ("analytics.md", "fleet.md"))
    examples = re.findall(r"```(sql|python)\n(.*?)```", pages, re.DOTALL)
    for language, code in examples:
        if language == "python":
            exec(code, {})
        else:
            assert duckdb.sql(code).fetchall(), f"no rows from:\n{code}"
    assert folders and examples
    print(f"{len(folders)} tables have their types, and {len(examples)} examples run.")


if __name__ == "__main__":
    main()
