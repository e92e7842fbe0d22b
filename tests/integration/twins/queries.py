"""Seeded queries. Half keep failing expressions out of conditions, and so tend to go unfenced."""
import dataclasses
import random
import re

from .worlds import (DAYS, ROWS, SWAYED_COLUMNS, VISIBLE, WORDS, hashed, literal,
                     swayed_views)

LITERALS = {
    "int": [*range(7), 12, 999, 2147483647, -1], "number": [0.5, 2.25, 7.75, 3],
    "text": [*WORDS, "CANARY", "C", "c3", "c4", "CANARY4", "", "é😀"],
    "date": [*DAYS, "2024-01-03", "9999-01-01", "2024-02-30", "soon"],
}
SERVER_FORMS = {
    # True of visible rows, or failing without any row.
    "probing": ["EXP({int} / 1e9) > 0", "{text} REGEXP '.*'", "EXP({int} / 1e9) > 0",
                "{int} > EXP(1000)", "EXP(1000)", "{text} > 'é'", "{int} IN (1, 2, COT(0))"],
    "calm": {
        "int": ["{int} + {int}", "{int} - {int}", "{int} * {int}", "-{int}", "{int} % {int}",
                "LENGTH({text})", "YEAR({date})", "DATEDIFF({date}, {date})", "ABS({int})",
                "COALESCE({int}, {int})", "IF({test}, {int}, {int})", "NULLIF({int}, {int})",
                "GREATEST({int}, {int})", "TIMESTAMPDIFF(HOUR, {date}, {date})", "WEEK({date})",
                "EXTRACT(DAY FROM {date})", "YEARWEEK({date})"],
        "number": ["{number} * {int}", "{number} / 4", "ROUND({number}, 1)", "FLOOR({number})",
                   "{number} + {number}", "CAST({int} AS DECIMAL(4, 1))"],
        "text": ["LOWER({text})", "LEFT({text}, 2)", "CONCAT({text}, {int})", "TRIM({text})",
                 "CASE WHEN {test} THEN {text} ELSE {text} END", "DATE_FORMAT({date}, '%Y-%d')",
                 "CASE {int} WHEN {int} THEN {text} END", "MONTHNAME({date})"],
        "date": ["DATE({date})", "{date} + INTERVAL 1 DAY", "DATE_SUB({date}, INTERVAL 9 YEAR)",
                 "CAST({date} AS DATE)", "LAST_DAY({date})", "LEAST({date}, {date})"],
    },
    "failing": {
        "int": ["{int} * 4611686018427387", "{int} + 9223372036854770000", "{int} DIV {int}",
                "FLOOR(EXP({int})) > 0", "EXP(IF({text} LIKE 'C%', 1000, 0)) > 0",
                "CAST({int} AS UNSIGNED) - 9", "JSON_LENGTH({text})", "'a' REGEXP {text}",
                "{text} = x'ff'", "{text} COLLATE utf8mb4_bin = {text}", "COT({int} - 999) > 0",
                "LENGTH(REPEAT('a', IF({int} > 900, 2000000000, 1)))",
                # Two errors on visible rows: the one that comes first shows the order of reading.
                "IF({int} % 3, EXP(1000 + LENGTH({text})), 'a' REGEXP CONCAT('(', {text}))"],
        "number": ["{number} * 1e300 / 1e300", "POW({number}, 2)", "{text} + 0"],
        "text": ["JSON_UNQUOTE(JSON_EXTRACT('[1]', IF({int} > 900, {text}, '$[0]')))",
                 "CAST({text} AS CHAR(2))", "REPLACE({text}, 'a', 'b')"],
        "date": ["CAST({text} AS DATETIME)", "{date} + INTERVAL {int} YEAR"],
    },
}
SQLITE_FORMS = {
    "probing": ["abs({int}) >= 0", "json_valid({text}) >= 0", "{int} > json('x')"],
    "calm": {
        "int": ["{int} + {int}", "{int} * {int}", "-{int}", "{int} % {int}", "length({text})",
                "coalesce({int}, {int})", "iif({test}, {int}, {int})", "CAST({text} AS INTEGER)"],
        "number": ["{number} * {int}", "{number} / 4.0", "round({number}, 1)",
                   "julianday({date})"],
        "text": ["lower({text})", "substr({text}, 1, 2)", "strftime('%Y-%d', {date})",
                 "CASE WHEN {test} THEN {text} ELSE {text} END"],
        "date": ["date({date})", "datetime({date}, '+1 day')"],
    },
    "failing": {
        "int": ["abs({int})", "json_array_length({text})",
                "abs(iif({text} LIKE 'C%', -9223372036854775807 - 1, 0))",
                "'a' LIKE 'a' ESCAPE iif({int} > 900, 'xx', 'x')"],
        "number": ["abs({int}) * 0.5"],
        "text": ["json_extract('[1]', iif({int} > 900, {text}, '$[0]'))", "{text} || {int}"],
        "date": ["date(json_extract({text}, '$'))"],
    },
}
# The value is whether the copy can be expected to give the same answers.
SETTINGS = {
    "time_zone = '-05:00'": True, "time_zone = '+09:30'": True, "lc_time_names = 'de_DE'": True,
    "default_week_format = 1": True, "div_precision_increment = 0": False,
    "group_concat_max_len = 2000": True, "sql_select_limit = 3": False,
    "sql_mode = 'ALLOW_INVALID_DATES'": False, "sql_mode = 'NO_UNSIGNED_SUBTRACTION'": False,
    "sql_mode = 'TRADITIONAL,ONLY_FULL_GROUP_BY'": False,
    "sql_mode = ''": False, "collation_connection = utf8mb4_bin": False,
    "collation_connection = latin1_bin": False, "collation_connection = binary": False,
    "collation_connection = utf8mb4_unicode_ci": False,
}
HINTED_INDEXES = ["orders_1", "orders_2", "orders_3", "orders_4", "orders_7"]
HIDDEN_NAMES = ["secret", "tenant", "owner", "extra", "_rowid_", "_rowid"]
STEERING = re.compile(r"(WHERE|AND) t\d+\.(id|n|body|made) (=|>|<=|IN|BETWEEN|LIKE) \(?«")
MARKED_LITERAL = re.compile(r"«(\d+)»")


@dataclasses.dataclass
class Query:
    sql: str
    parameters: list
    is_ordered: bool    # by all of its columns
    is_defined: bool    # SQL leaves no choice of values or of rows
    setting: str = ""   # to assign before it runs


class Generator:
    def __init__(self, seed, flavour):
        self.rng = random.Random(seed)
        self.flavour = flavour
        self.forms = SQLITE_FORMS if flavour == "sqlite" else SERVER_FORMS
        self.is_wild = self.chance(0.5)
        # A join with a plain condition beside the others, as is fenced as a whole.
        self.is_selective = self.chance(0.2)
        self.setting = self.pick(SETTINGS) if flavour != "sqlite" and self.chance(0.15) else ""
        self.literals = []
        self.alias_count = 0
        self.counts_constant = False

    def chance(self, probability):
        return self.rng.random() < probability

    def pick(self, choices):
        return self.rng.choice(list(choices))

    def given(self, value):
        self.literals.append(value)
        return f"«{len(self.literals) - 1}»"

    def column(self, scope, kind):
        alias, columns = self.pick(scope)
        if self.chance(0.002):
            self.is_defined = False
            return self.pick(HIDDEN_NAMES)
        fitting = [name for name in columns if columns[name] == kind]
        if not fitting:
            return self.given(self.pick(LITERALS.get(kind, WORDS)))
        return f"{alias}.{self.pick(fitting)}"

    def value(self, scope, kind, depth, may_fail):
        if self.chance(0.04):
            # Servers convert mismatched types in ways that depend on the plan.
            self.is_defined = False
            kind = self.pick([*LITERALS, "masked"])
        if depth == 0 or kind not in LITERALS or self.chance(0.4):
            if kind in LITERALS and self.chance(0.2):
                return self.given(self.pick(LITERALS[kind]))
            return self.column(scope, kind)
        if may_fail and kind == "int" and self.chance(0.1):
            inner = [self.source(0)[1]]
            return (f"(SELECT {self.pick(['MAX({})', 'COUNT({})'])} FROM {self.text_of(inner)}"
                    .format(self.column(inner, "int"))
                    + f" WHERE {self.test(inner + scope, 1, self.is_wild)})")
        form = self.pick(self.forms["failing" if may_fail and self.chance(0.6) else "calm"][kind])
        # MariaDB makes NULL or a zero date of a bad one, as the plan has it.
        self.is_defined &= "AS DATETIME" not in form
        return self.fill(form, scope, depth, may_fail)

    def fill(self, form, scope, depth, may_fail):
        return "(" + re.sub(r"{(\w+)}", lambda hole: (
            self.test(scope, 0, may_fail) if hole[1] == "test"
            else self.value(scope, hole[1], depth - 1, may_fail)), form) + ")"

    def operand(self, scope, kind):
        """A literal, now and then of another type, or a column."""
        if self.chance(0.15):
            return self.column(scope, kind)
        if self.chance(0.1):
            self.is_defined = False
            return self.given(self.pick([None, b"\xff", *LITERALS[self.pick(LITERALS)]]))
        value = self.pick(LITERALS[kind])
        self.is_defined &= kind != "date" or value in DAYS
        return self.given(value)

    def lookup(self, scope):
        alias, columns = self.pick(scope)
        ids = [self.given(self.rng.randrange(1, 13)) for _ in range(3)]
        if "code" in columns and self.chance(0.3):
            return f"{alias}.code = {self.given(self.pick(['c3', 'c4', 'CANARY4', 'CANARY6']))}"
        if "token" in columns and self.chance(0.3):
            return f"{alias}.token = '{hashed('t3')}'"
        return self.pick([f"{alias}.id = {ids[0]}", f"{alias}.id IN ({', '.join(ids)})"])

    def selection(self, scope):
        """Hidden rows sway its estimate, and may be the only ones that it matches."""
        alias, _ = self.pick(scope)
        n = self.given(self.pick([1, 2, 3, 999]))
        body = self.given(self.pick(["C", "CANARY", "cat"]))
        return self.pick([self.lookup(scope), f"{alias}.n = {n}", f"{alias}.n > {n}",
                          f"{alias}.body = {body}", f"{alias}.body BETWEEN {body} AND 'Cz'"])

    def test(self, scope, depth, may_fail):
        if depth > 0 and self.chance(0.6):
            left, right = (self.test(scope, depth - 1, may_fail) for _ in range(2))
            return self.pick([f"{left} AND {right}"] * 3
                             + [f"({left} OR {right})", f"NOT ({left} AND {right})"])
        if self.chance(0.2):
            return self.lookup(scope)
        if may_fail and depth > 0 and self.chance(0.3):
            return self.subquery_test(scope)
        kind = self.pick(["int", "int", "text", "text", "number", "date"])
        value = self.value(scope, kind, 2 if may_fail else int(self.chance(0.3)), may_fail)
        form = self.pick(["= {}", "> {}", "<= {}", "<> {}", "IN ({}, {})", "BETWEEN {} AND {}",
                          "IS NOT NULL", "IS NULL", "> {}", "LIKE"])
        if form == "LIKE":
            return f"{self.column(scope, 'text')} LIKE {self.given(self.pick(['C%', '%t', '_']))}"
        return f"{value} " + form.format(*(self.operand(scope, kind)
                                           for _ in range(form.count("{"))))

    def subquery_test(self, scope, value=None, is_plain=False):
        inner = [self.source(0)[1]]
        condition = self.test(inner + scope, 1, True)
        if is_plain:
            other = self.column(self.pick([inner, scope]), "int")
            condition = f"{inner[0][0]}.id {self.pick(['=', '<>', '<'])} {other}"
        rest = f"FROM {self.text_of(inner)} WHERE {condition}"
        negation = self.pick(["", "NOT "])
        if self.chance(0.5):
            return f"{negation}EXISTS (SELECT 1 {rest})"
        operators = [f"{negation}IN"] + ([] if self.flavour == "sqlite" else ["= ANY", "> ALL"])
        return (f"{value or self.column(scope, 'int')} {self.pick(operators)}"
                f" (SELECT {self.value(inner, 'int', self.pick([0, 1]), True)} {rest})")

    def text_of(self, scope):
        return self.source_texts[scope[0][0]]

    def source(self, depth):
        self.alias_count += 1
        alias = f"t{self.alias_count}"
        if depth > 0 and not self.is_selective and self.chance(0.15):
            columns = {"id": "int", "n": "int", "body": "text"}
            text = f"({self.select(columns, depth - 1, self.is_wild)}) AS {alias}"
        elif self.flavour != "sqlite" and self.chance(0.4 if self.setting else 0.03):
            columns, text = SWAYED_COLUMNS, f"{self.pick(swayed_views(self.flavour))} AS {alias}"
        else:
            name = self.pick([*self.tables, "orders", "orders", "orders"])
            if self.chance(0.003):
                name = self.pick(["payroll", "tickets", "extra"])
                self.is_defined = False
            columns, text = self.tables.get(name, VISIBLE["totals"]), f"{name} AS {alias}"
            if columns is VISIBLE["orders"] and self.chance(0.06):
                self.is_defined = False
                form = " INDEXED BY {}" if self.flavour == "sqlite" else " FORCE INDEX ({})"
                text += form.format(self.pick(HINTED_INDEXES))
        self.source_texts[alias] = text
        return text, (alias, columns)

    def joined(self, depth):
        text, first = self.source(depth)
        scope = [first]
        if self.chance(0.03):
            constant = f"(SELECT {self.given(self.pick(LITERALS['int']))} AS k) AS one"
            text = f"{constant} JOIN {text} ON {first[0]}.n = one.k"
            return text, scope
        for _ in range(self.pick([1, 1, 2] if self.is_selective else [0, 0, 0, 1, 1, 2])):
            more, entry = self.source(depth)
            if len(scope) == 1 and self.chance(0.15):
                text += self.pick([f" NATURAL JOIN {more}", f" NATURAL LEFT JOIN {more}",
                                   f" JOIN {more} USING (n)"])
                return text, scope + [entry]
            condition = f"{entry[0]}.id = {self.column(scope, 'int')}"
            if self.chance(0.3):
                condition = f"{self.column([entry], 'int')} = {self.pick(scope)[0]}.id"
            scope.append(entry)
            if self.chance(0.3):
                condition += f" AND {self.test(scope, 0, self.is_wild)}"
            join = self.pick(["JOIN", "JOIN", "LEFT JOIN", "RIGHT JOIN"])
            text += f" {join} {more} ON {condition}"
        return text, scope

    def aggregate(self, scope, kind, may_fail):
        if kind not in LITERALS:
            return f"COUNT({self.column(scope, kind)})"
        value = self.value(scope, kind, 1, may_fail)
        if kind == "text" and self.chance(0.3):
            self.is_defined = False
            return f"GROUP_CONCAT({value})"
        forms = ["MIN({})", "MAX({})"]
        if kind == "number":
            forms += ["SUM({})", "AVG({})"]
        if kind == "int":
            forms += ["SUM({})", "COUNT(*)", "COUNT(DISTINCT {})"]
        form = self.pick(forms)
        self.counts_constant |= "DISTINCT" in form and not re.search(r"\bt\d+\.", value)
        return form.format(value)

    def select(self, columns, depth, may_fail):
        """`may_fail` is for the select list and the sort keys."""
        source, scope = self.joined(depth)
        kinds = list(columns.values())
        tail = f" WHERE {self.test(scope, 2, self.is_wild)}" if self.chance(0.85) else ""
        if self.is_selective:
            tail = f" WHERE {self.selection(scope)} AND {self.test(scope, 0, True)}"
        values = [self.value(scope, kind, self.pick([0, 0, 1, 2]), may_fail) for kind in kinds]
        if self.chance(0.3):
            values = [self.aggregate(scope, kind, may_fail) for kind in kinds]
            if self.chance(0.7):
                values[0] = self.value(scope, kinds[0], int(self.chance(0.3)), may_fail)
                tail += " GROUP BY 1"
            elif self.flavour != "mysql" and self.chance(0.2):
                self.is_defined = False
                values[0] = self.value(scope, kinds[0], 1, may_fail)
            if self.chance(0.3):
                tail += f" HAVING {self.aggregate(scope, 'int', may_fail)} > {self.given(1)}"
        elif self.chance(0.05):
            key = self.value(scope, "int", 1, may_fail)
            values[0] = f"DENSE_RANK() OVER (ORDER BY {key} + 0)"
        elif self.chance(0.2):
            self.sort_key = f"{self.value(scope, 'int', 1, may_fail)} + 0", depth
        items = ", ".join(f"{value} AS {name}" for name, value in zip(columns, values))
        return f"SELECT {'DISTINCT ' if self.chance(0.08) else ''}{items} FROM {source}{tail}"

    def with_clause(self):
        """A CTE that takes the name of a visible or a hidden table."""
        name = self.pick(["orders", "payroll", "tickets", "recent"])
        columns = {"id": "int", "n": "int", "body": "text"}
        own = self.tables.pop(name, None) if self.flavour == "sqlite" else None
        body = self.select(columns, 0, self.is_wild)
        if own is not None:
            body = body.replace("orders AS", "main.orders AS")
        self.tables[name] = columns
        return f"WITH {name} AS ({body}) "

    def semi_join(self, scope):
        source, entry = self.source(0)
        condition = self.pick([self.selection([entry]), self.test([entry, *scope], 1, False)])
        return (f"{self.column(scope, 'int')} IN (SELECT {self.column([entry], 'int')}"
                f" FROM {source} WHERE {condition})")

    def plan_probe(self):
        """Conditions that hidden rows sway, and a result that would show the plan."""
        (first, left), (second, right) = self.source(0), self.source(0)
        scope = self.pick([[left], [left, right], [left, right]])
        join = f" {self.pick(['JOIN', 'JOIN', 'LEFT JOIN'])} {second} ON " + self.pick(
            [f"{right[0]}.id = {self.column([left], 'int')}",
             f"{left[0]}.id = {self.column([right], 'int')}"])
        tests = [f"{alias}.n {self.pick(['>', '<', '>='])} {self.given(self.rng.randrange(6))}"
                 for alias, _ in scope if self.chance(0.7)]
        if not tests or self.chance(0.4):
            tests.append(self.selection(scope))
        tests.append(self.semi_join(scope) if self.chance(0.3)
                     else self.fill(self.pick(self.forms["probing"]), scope, 1, False))
        ids = ", ".join(f"{alias}.id" for alias, _ in scope)
        items = self.pick([ids, f"GROUP_CONCAT({left[0]}.id)", f"{ids}, ROW_NUMBER() OVER ()",
                           self.value(scope, "int", 1, True)])
        groups = ""
        if self.chance(0.15):
            kind = self.pick(["number", "number", "int", "text", "date"])
            items, groups = f"{left[0]}.body, {self.aggregate(scope, kind, False)}", " GROUP BY 1"
        self.is_defined &= "GROUP_CONCAT" not in items and "OVER" not in items
        return (f"SELECT {items} FROM {first}{join if len(scope) > 1 else ''}"
                f" WHERE {' AND '.join(tests)}{groups}")

    def subquery_probe(self):
        """One subquery in which nothing can fail, so that only the tables around it are fenced."""
        source, scope = self.joined(0)
        inner = [self.source(0)[1]]
        link = f"{self.column(inner, 'int')} = {self.column(scope, 'int')}"
        condition = self.pick([link, f"{link} AND {self.selection(inner)}",
                               self.test(inner + scope, 1, False)])
        rest, value = f"FROM {self.text_of(inner)} WHERE {condition}", self.column(inner, "int")
        test = self.pick([f"EXISTS (SELECT 1 {rest})", f"NOT EXISTS (SELECT 1 {rest})",
                          f"{self.column(scope, 'int')} NOT IN (SELECT {value} {rest})",
                          f"{self.column(scope, 'int')} >= (SELECT MIN({value}) {rest})"])
        other = self.pick([self.selection(scope), f"{self.test(scope, 1, False)} AND"
                                                  f" {self.selection(scope)}"])
        key = self.value(scope, "int", 1, False)
        items, tail = self.pick([(key, ""), (f"{key}, COUNT(*)", " GROUP BY 1")])
        return f"SELECT {items} FROM {source} WHERE {other} {self.pick(['AND', 'OR'])} {test}{tail}"

    def group_probe(self):
        """A subquery beside the aggregates of groups, which may read their key."""
        source, entry = self.source(0)
        key = [(entry[0], {"n": "int"})]
        test = self.subquery_test(key, self.aggregate([entry], "int", False), self.chance(0.5))
        groups = f"FROM {source} GROUP BY {entry[0]}.n, {entry[0]}.body"
        return self.pick([f"SELECT {entry[0]}.n, {test} {groups} ORDER BY 1, 2",
                          f"SELECT {entry[0]}.n, COUNT(*) {groups} HAVING {test} ORDER BY 1, 2"])

    def statement(self):
        self.tables, self.source_texts, self.sort_key = dict(VISIBLE), {}, None
        self.is_defined = SETTINGS.get(self.setting, True)
        if self.chance(0.15):
            return self.plan_probe(), False
        if self.chance(0.03):
            return self.group_probe(), True
        if self.chance(0.06):
            return self.subquery_probe(), False
        names = self.rng.sample(["a", "b", "c", "secret", "tenant"], self.rng.randrange(1, 4))
        columns = {name: self.pick([*LITERALS, "int", "int", "text"]) for name in names}
        if self.chance(0.2):
            columns["m"] = self.pick(["masked", "hash"])
        sql = with_clause = self.with_clause() if self.chance(0.1) else ""
        if self.chance(0.04):
            source, scope = self.joined(1)
            test = f"{self.test(scope, 1, self.is_wild)} AND {scope[0][0]}.n > {self.given(0)}"
            return f"{sql}SELECT * FROM {source} WHERE {test}", False
        sql += self.select(columns, 2, self.chance(0.6))
        keys = [f"{key}{self.pick(['', ' DESC'])}" for key in
                (self.pick([name, place + 1]) for place, name in enumerate(names))]
        if self.chance(0.1):
            operator = self.pick(["UNION ALL", "UNION", "EXCEPT", "INTERSECT"])
            sql += f" {operator} {self.select(columns, 1, self.is_wild)}"
        elif self.sort_key is not None and self.sort_key[1] == 2 and "DISTINCT" not in sql:
            keys.insert(0, self.sort_key[0])
        # Unless a condition steers it, the plan follows from statistics alone, and may show.
        if STEERING.search(sql, len(with_clause)):
            keys = keys[:self.pick([0, 0, 1, 9])]
        elif "m" in columns or "GROUP_CONCAT" in sql:
            return self.statement()
        is_ordered = len(keys) > len(columns) or (len(keys) == len(columns) and "+" not in keys[0])
        sql += f" ORDER BY {', '.join(keys)}" if keys else ""
        if self.chance(0.25):
            self.is_defined &= is_ordered
            sql += f" LIMIT {self.rng.randrange(1, ROWS // 4)}"
        return sql, is_ordered

    def query(self):
        marked, is_ordered = self.statement()
        parameters = []

        def inline(match):
            value = self.literals[int(match[1])]
            return f"x'{value.hex()}'" if isinstance(value, bytes) else literal(value)

        def bind(match):
            if self.chance(0.5):
                return inline(match)
            parameters.append(self.literals[int(match[1])])
            return "?"

        sql = MARKED_LITERAL.sub(bind if self.chance(0.25) else inline, marked)
        # MySQL sorts a zero date from LEAST as NULL under some plans.
        self.is_defined &= not ("LEAST" in sql and ".due" in sql)
        # And it miscounts the distinct values of what is made of parameters alone.
        self.is_defined &= not (self.counts_constant and parameters)
        return Query(sql, parameters, is_ordered, self.is_defined, self.setting)


def queries(seeds, flavour):
    return ((seed, Generator(seed, flavour).query()) for seed in seeds)
