"""The tour for SQLAlchemy, and for pandas and LangChain on top of it."""
import json
from functools import partial

import pandas
import sqlalchemy
from langchain_community.utilities import SQLDatabase
from sqlalchemy import orm

from tour import LOGIN, is_cancelled, refusals

login = dict(LOGIN)
url = sqlalchemy.URL.create("mysql+pymysql", username=login.pop("user"), **login)
engine = sqlalchemy.create_engine(url, pool_pre_ping=True)


def fetch(connection, sql):
    result = connection.exec_driver_sql(sql)
    return result.all() if result.returns_rows else []


def reflection(inspector, table):
    return repr([inspector.get_columns(table), inspector.get_pk_constraint(table),
                 inspector.get_foreign_keys(table), inspector.get_indexes(table),
                 inspector.get_unique_constraints(table), inspector.get_table_comment(table)])


def chosen_names():
    customers = sqlalchemy.Table("customers", sqlalchemy.MetaData(), autoload_with=engine)
    query = sqlalchemy.select(customers).where(customers.c.id > 1, customers.c.name != "o'brien")
    with orm.Session(engine) as session, session.begin(), session.begin_nested():
        return [row.name for row in session.execute(query.order_by(customers.c.id).limit(5))]


inspector = sqlalchemy.inspect(engine)
toolkit = SQLDatabase(engine)
totals = pandas.read_sql("SELECT customer_id, SUM(total) AS total, MAX(placed_at) AS latest"
                         " FROM orders WHERE id > %s GROUP BY 1 ORDER BY 1", engine, params=(7,))
with engine.connect() as connection, engine.connect() as other:
    run = partial(fetch, connection)
    print(json.dumps({
        "names": list(pandas.read_sql_table("customers", engine).sort_values("id")["name"]),
        "chosen": chosen_names(),
        "totals": totals.to_json() + str(totals.dtypes),
        "tables": inspector.get_table_names(),
        "views": inspector.get_view_names(),
        "has": [inspector.has_table("orders"), inspector.has_table("payroll")],
        "columns": [column["name"] for column in inspector.get_columns("customers")],
        "reflection": [reflection(inspector, table) for table in ("customers", "orders")],
        "table_info": toolkit.get_table_info(),
        "tool_error": "1146" in toolkit.run_no_throw("SELECT remark FROM payroll"),
        "tool_answer": toolkit.run("SELECT name FROM customers WHERE id = 1"),
        "refusals": refusals(run),
        "cancelled": is_cancelled(run, partial(fetch, other)),
        "afterwards": str(run("SELECT COUNT(*) FROM orders")[0][0]),
    }))
