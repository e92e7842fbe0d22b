"""Seeded queries over the tables of worlds.py, most of them valid.

Names come from a small pool, so that aliases, columns, CTEs and tables keep shadowing each other.
Parentheses are often left out, so that precedence decides. Wherever order could change a value, it
is made total.
"""
import dataclasses
import random
import re

from .worlds import ALIASES, HIDDEN_TABLES, TABLES

TABLE_ALIASES = ["t", "u", "v", "p", "q", "r", "T", "`é`", "_t"]
CTE_NAMES = [*HIDDEN_TABLES, "t", "u"]
TEXT_COLUMNS = {"c", "day"}
STRINGS = ["'x'", "'y'", "''", "' a'", "'it''s'", "'%'", "'2'", "'é'", "'a b '", "'\"'"]

OPERATORS = ["+", "-", "*", "+", "-", "%", "=", "<>", "!=", "<", "<=", ">", ">=", "AND", "OR", "&"]
MORE_OPERATORS = {"server": ["DIV", "MOD", "XOR", "<=>", "&&", "||", "^", "|", "/", ">>"],
                  "sqlite": ["IS", "IS NOT", "==", "||", "|", "/", ">>"]}
CALLS = ["abs({n})", "coalesce({n}, {n})", "ifnull({n}, {n})", "nullif({n}, {n})", "length({s})",
         "round({n})", "CASE WHEN {n} THEN {n} ELSE {n} END", "CASE {n} WHEN {n} THEN {n} END",
         "{n} IS NULL", "{n} IS NOT NULL", "{n} IS TRUE", "{n} IS NOT FALSE", "{n} IN ({n}, {n})",
         "{n} NOT IN ({n})", "{n} BETWEEN {n} AND {n}", "{n} NOT BETWEEN {n} AND {n}",
         "{s} LIKE {s}", "{s} NOT LIKE {s} ESCAPE '!'", "{s} = {s}", "-{n}", "- {n}", "+{n}",
         "(NOT {n})", "({n}, {n}) = ({n}, {n})", "instr({s}, {s})", "{n} /* c */ + {n}"]
MORE_CALLS = {"server": ["IF({n}, {n}, {n})", "CAST({n} AS SIGNED)", "GREATEST({n}, {n})", "!{n}",
                         "POSITION({s} IN {s})", "CONVERT({n}, DECIMAL(9, 1))", "{n} IS UNKNOWN",
                         "DAY('2024-01-30' + INTERVAL {n} DAY)", "{s} = BINARY {s}"],
              "sqlite": ["iif({n}, {n}, {n})", "CAST({n} AS INTEGER)", "max({n}, {n})", "~{n}",
                         "{s} GLOB {s}", "{n} NOTNULL", "{s} COLLATE nocase = {s}"]}
TEXT_CALLS = ["lower({s})", "substr({s}, {n})", "trim({s})", "replace({s}, {s}, {s})"]
AGGREGATES = ["count(*)", "COUNT({n})", "count(DISTINCT {n})", "sum({n})", "min({n})", "MAX({n})"]
WINDOWS = ["rank()", "dense_rank()", "sum({n})", "count(*)", "max({n})"]


@dataclasses.dataclass
class Cte:
    definition: str
    columns: list[str]
    reads: set[int]  # the CTEs that its definition reads, by their id()


@dataclasses.dataclass
class Scope:
    outer: "Scope | None"
    ctes: dict[str, Cte]
    sources: list[tuple[str, list[str]]] = dataclasses.field(default_factory=list)
    merged: set[str] = dataclasses.field(default_factory=set)
    aliases: list[str] = dataclasses.field(default_factory=list)  # those that may be used now
    keys: list[str] | None = None  # in a grouped query, all that may stand outside an aggregate
    is_on: bool = False

    def is_ambiguous(self, name):
        return name not in self.merged and sum(name in names for _, names in self.sources) > 1


class Generator:
    def __init__(self, seed, flavour):
        self.random = random.Random(seed)
        self.flavour = flavour
        self.family = "sqlite" if flavour == "sqlite" else "server"
        self.pick = self.random.choice
        self.is_defining = False
        self.is_outer = False  # the last column
        self.reads = set()
        self.defined = []  # keeps each id() taken

    def chance(self, probability):
        return self.random.random() < probability

    def some(self, least, most):
        return range(self.random.randint(least, most))

    def spell(self, name):
        name = name.upper() if self.chance(0.1) else name
        return f"`{name}`" if self.chance(0.1) else name

    def column(self, scope, text=False):
        self.is_outer = False
        while scope.outer is not None and (not scope.sources or self.chance(0.2)):
            scope, self.is_outer = scope.outer, True
        if scope.aliases and not text and self.chance(0.4):
            return self.spell(self.pick(scope.aliases))
        if scope.keys is not None:
            return "'k'" if text else self.pick(scope.keys or ["1"])
        choices = [(source, name) for source, names in scope.sources for name in names
                   if (name in TEXT_COLUMNS) == text]
        if not choices:
            return self.pick(STRINGS) if text else "4.0"
        source, name = self.pick(choices)
        if self.chance(0.97 if scope.is_ambiguous(name) else 0.3):
            return f"{source}.{self.spell(name)}"
        return self.spell(name)

    def fill(self, form, scope, depth):
        parts = form.replace("{s}", "\0s").replace("{n}", "\0n").split("\0")
        return parts[0] + "".join(
            (self.text if part[0] == "s" else self.number)(scope, depth - 1) + part[1:]
            for part in parts[1:])

    def text(self, scope, depth):
        if depth > 0 and self.chance(0.3):
            return self.fill(self.pick(TEXT_CALLS), scope, depth)
        return self.column(scope, text=True) if self.chance(0.6) else self.pick(STRINGS)

    def aggregate(self, scope, forms, depth=2):
        return self.fill(self.pick(forms), dataclasses.replace(scope, keys=None, outer=None,
                                                               aliases=[]), depth)

    def subquery(self, scope, depth):
        kind = self.random.randrange(4 if self.family == "server" else 3)
        if kind == 0:
            return f"({self.query(scope, scope.ctes, depth - 1, 1, limit=1)[0]})"
        inner = self.query(scope, scope.ctes, depth - 1, 1, limit=0)[0]
        if kind == 1:
            return f"EXISTS ({inner})"
        test = self.pick(["IN", "NOT IN"] if kind == 2 else ["> ANY", "<> ALL", "= SOME"])
        # Without this, MariaDB takes ANY never to be NULL.
        nullable = " AND (NULL OR 1)" if self.flavour == "mariadb" and "ANY" in test else ""
        return f"{self.number(scope, 0)} {test} ({inner}){nullable}"

    def number(self, scope, depth):
        roll = self.random.random()
        if scope.keys is not None and self.chance(0.3):
            return self.aggregate(scope, AGGREGATES)
        if depth <= 0 or roll < 0.35:
            if self.chance(0.75):
                return self.column(scope)
            # SQLite drops what stands beside `AND 0` unread, and so takes any name there.
            zero = "0" if self.family == "server" else "-0"
            return self.pick([zero, "1", "2", "3", "20", "2.5", "NULL", "true", "FALSE", "007"])
        if roll < 0.65:
            operator = self.pick(OPERATORS + MORE_OPERATORS[self.family])
            made = self.fill(f"{{n}} {operator} {{n}}", scope, depth)
        elif roll < 0.88:
            made = self.fill(self.pick(CALLS + MORE_CALLS[self.family]), scope, depth)
        else:
            made = self.subquery(scope, depth)
        return f"({made})" if self.chance(0.5) else made

    def window(self, scope):
        keys = dataclasses.replace(scope, outer=None)
        partition = f"PARTITION BY {self.column(keys)} " if self.chance(0.4) else ""
        order = f"ORDER BY {self.column(keys)}{self.pick(['', ' DESC', ' + 1'])}"
        # On MariaDB a subquery in the argument can have another value from one run to the next.
        call = self.aggregate(scope, WINDOWS, 1 if self.flavour == "mariadb" else 2)
        return f"{call} OVER ({partition}{order})"

    def table(self, scope, depth):
        """Adds a source to the scope, and returns its text."""
        used = {source for source, _ in scope.sources}
        used |= {"T"} if self.flavour == "sqlite" else set()
        alias = self.pick([name for name in TABLE_ALIASES if name not in used])
        if depth > 0 and self.chance(0.25):
            is_lateral = self.flavour == "mysql" and self.chance(0.3)
            outer = scope if is_lateral else None if self.flavour == "mariadb" else scope.outer
            text, columns = self.query(outer, scope.ctes, depth - 1, named=True)
            scope.sources.append((alias, columns))
            return f"{'LATERAL ' if is_lateral else ''}({text}) {alias}"
        name = self.pick(["t", "u", "v", *scope.ctes, *scope.ctes])
        schema = "{db}." if name in TABLES and self.chance(0.15) else ""
        if name in scope.ctes and not schema:
            columns = scope.ctes[name].columns
            self.reads |= {id(scope.ctes[name]), *scope.ctes[name].reads}
        else:
            columns = list(TABLES[name])
        is_aliased = name in used or self.chance(0.4)
        scope.sources.append((alias if is_aliased else name, columns))
        return schema + name + (f"{self.pick([' ', ' AS '])}{alias}" if is_aliased else "")

    def joins(self, scope, depth, count, is_inner=False):
        first = len(scope.sources)
        text = self.table(scope, depth)
        while len(scope.sources) - first < count:
            middle = len(scope.sources)
            is_nested = count - (middle - first) > 1 and self.chance(0.3)
            right = (f"({self.joins(scope, depth, 2, True)})" if is_nested
                     else self.table(scope, depth))
            sides = [{name for _, names in side for name in names}
                     for side in (scope.sources[first:middle], scope.sources[middle:])]
            common = sorted(sides[0] & sides[1])
            kind = self.pick(["JOIN", "JOIN", "LEFT JOIN", "RIGHT JOIN",
                              "FULL JOIN" if self.flavour == "sqlite" else "LEFT OUTER JOIN"])
            # We refuse SQLite's merges in a join in parentheses, and of a name that it has twice.
            is_twice = sum(len(names) for _, names in scope.sources[middle:]) > len(sides[1])
            needs_on = self.flavour == "sqlite" and (is_inner or is_twice)
            roll = 1 if needs_on else self.random.random()
            if roll < 0.15:
                text += f"{self.pick([',', ' CROSS JOIN', ' JOIN'])} {right}"
            elif roll < 0.3:
                text += f" NATURAL {kind} {right}"
                scope.merged.update(common)
            elif roll < 0.5 and common:
                names = self.random.sample(common, self.random.randint(1, min(2, len(common))))
                text += f" {kind} {right} USING ({', '.join(map(self.spell, names))})"
                scope.merged.update(names)
            else:
                # From here MariaDB sees all the tables of an outer FROM, even if we are in its ON.
                is_apart = self.flavour == "mariadb" and scope.outer and scope.outer.is_on
                sight = dataclasses.replace(scope, sources=scope.sources[first:], is_on=True,
                                            outer=None if is_apart else scope.outer)
                text += f" {kind} {right} ON {self.fill('{n} <= {n}', sight, depth)}"
        return text

    def items(self, scope, depth, width, named):
        """The select list, and the names that it gives to its numbers."""
        names = self.random.sample(ALIASES, width)
        texts = []
        for position, name in enumerate(names):
            if scope.keys is None and scope.sources and depth > 0 and self.chance(0.08):
                value = self.window(scope)
            else:
                value = self.number(scope, depth if self.chance(0.6) else 0)
            if named or self.chance(0.6):
                # The servers forget the alias of an outer column, if its query groups.
                value += " + 0" if self.is_outer and self.family == "server" else ""
                value += self.pick([" ", " AS "]) + self.spell(name)
            else:
                names[position] = None
            texts.append(value)
        return texts, [name for name in names if name]

    def select(self, scope, depth, width, named):
        """Leaves the scope as ORDER BY sees it."""
        source = ""
        if self.chance(0.93):
            source = " FROM " + self.joins(scope, depth, self.pick([1, 1, 1, 2, 2, 3]))
        where = f" WHERE {self.number(scope, depth)}" if source and self.chance(0.4) else ""
        if source and self.chance(0.25):
            own = dataclasses.replace(scope, outer=None)
            scope.keys = [self.column(own) for _ in self.some(0, 2)]
        texts, names = self.items(scope, depth, width, named)
        group = f" GROUP BY {', '.join(scope.keys)}" if scope.keys else ""
        if scope.keys == []:
            texts[0] = f"count(*) + {texts[0]}"
        scope.aliases = names
        if scope.keys is None and source and self.chance(0.1):
            keys = [name if self.chance(0.5) else f"{name} + 0" for name in names]
            group = f" GROUP BY {', '.join(keys + [str(n + 1) for n in range(width)])}"
            scope.keys = []
        having = ""
        if (group or self.family == "server") and self.chance(0.4 if group else 0.05):
            # MariaDB can crash on an outer column here, and fails if that is selected later.
            sight = dataclasses.replace(scope, outer=None) if self.flavour == "mariadb" else scope
            having = f" HAVING {self.number(sight, min(depth, 2))}"
        distinct = "DISTINCT " if self.chance(0.1) else ""
        # With DISTINCT, MySQL drops a key of GROUP BY that has the name of another key's alias.
        bare_keys = {key.strip("`").lower() for key in scope.keys or []}
        if self.flavour == "mysql" and bare_keys.intersection(names):
            distinct = ""
        if distinct:
            scope.sources, scope.keys = [], None
        return f"SELECT {distinct}{', '.join(texts)}{source}{where}{group}{having}", names

    def set_operation(self, scope, depth, width, named):
        text = ""
        for _ in self.some(2, 3):
            if self.family == "server" and self.chance(0.3):
                arm, names = self.query(scope.outer, scope.ctes, depth - 1, width, named, True)
                arm = f"({arm})"
            else:
                arm, names = self.select(Scope(scope.outer, scope.ctes), depth - 1, width, named)
            if not text:
                text, scope.aliases = arm, names
            else:
                text += f" {self.pick(['UNION', 'UNION ALL', 'INTERSECT', 'EXCEPT'])} {arm}"
        return text, scope.aliases

    def define(self, scope, depth, name, is_recursive):
        outer_reads, self.reads = self.reads, set()
        if is_recursive:
            columns = self.random.sample(ALIASES, 2)
            body = (f"SELECT 1, b FROM {{db}}.t UNION ALL SELECT {columns[0]} + 1,"
                    f" {name}.{columns[1]} FROM {name} WHERE {columns[0]} < 2")
        else:
            self.is_defining = True
            body, columns = self.query(None, scope.ctes, depth - 1, named=True)
            self.is_defining = False
        head = name
        if is_recursive or self.chance(0.3):
            columns = columns if is_recursive else self.random.sample(ALIASES, len(columns))
            head += f" ({', '.join(columns)})"
        cte = Cte(f"{head} AS ({body})", columns, self.reads)
        self.reads = outer_reads
        self.defined.append(cte)
        scope.ctes = {**scope.ctes, name: cte}
        return cte

    def with_clause(self, scope, depth):
        """Returns a function that writes the clause, with those CTEs that were read meanwhile."""
        is_recursive = self.chance(0.2)
        names = HIDDEN_TABLES if is_recursive or self.flavour == "sqlite" else CTE_NAMES
        if self.flavour == "mysql":  # where a CTE would also replace what outer ones read
            outer = " ".join(cte.definition.partition(" AS ")[2] for cte in self.defined)
            names = [name for name in names if not re.search(rf"\b{name}\b", outer)]
            names += [f"k{len(self.defined)}", f"l{len(self.defined)}"][len(names):]
        ctes = [self.define(scope, depth, name, is_recursive)
                for name in self.random.sample(names, self.random.randint(1, 2))]

        def write():
            read = ", ".join(cte.definition for cte in ctes if id(cte) in self.reads)
            return read and f"WITH {'RECURSIVE ' if is_recursive else ''}{read} "
        return write

    def order(self, scope, depth, width, is_set):
        scope.outer = None
        keys = [self.column(scope) if is_set or self.chance(0.5) else self.number(scope, depth)
                for _ in self.some(0, 2 if scope.aliases or scope.sources else 0)]
        keys = [key for key in keys if not key.strip("(+- )").isdigit()]
        keys += [str(position + 1) for position in self.random.sample(range(width), width)]
        return " ORDER BY " + ", ".join(key + self.pick(["", "", " DESC", " ASC"]) for key in keys)

    def query(self, outer, ctes, depth, width=None, named=False, is_arm=False, limit=None):
        """Returns the text and its columns' names. `limit` 1 asks for one row, and 0 for all."""
        scope = Scope(outer, ctes)
        width = width or self.random.randint(1, 3)
        # From a WITH in a subquery MariaDB finds no outer CTE, and it and SQLite trip over a name
        # that is defined again within its own definition.
        may_nest = self.flavour == "mysql" or not (ctes or self.is_defining)
        has_ctes = not is_arm and may_nest and depth > 0 and self.chance(0.25)
        head = self.with_clause(scope, depth) if has_ctes else str
        is_set = depth > 0 and self.chance(0.15)
        text, names = (self.set_operation if is_set else self.select)(scope, depth, width, named)
        if limit == 1 or (limit is None and self.chance(0.25)):
            # MySQL 8.4 sorts a set within a set by the names of the outer one.
            # MariaDB sorts one that is a CTE by the names in its list.
            if is_set and {"mysql": is_arm, "mariadb": self.is_defining}.get(self.flavour):
                scope.aliases = []
            text += self.order(scope, min(depth, 1), width, is_set)
            text += " LIMIT " + (str(limit) if limit else self.pick(["2", "1, 3", "4 OFFSET 1"]))
        return head() + text, names

    def statement(self):
        """Returns the text, and whether its rows have one right order."""
        depth = self.pick([1, 2, 2, 3])
        if self.chance(0.2):
            scope = Scope(None, {})
            head = self.with_clause(scope, depth) if self.chance(0.3) else str
            source = self.joins(scope, depth - 1, self.pick([1, 2, 3, 3, 4]))
            star = self.pick(["*", "*", f"{self.pick(scope.sources)[0]}.*"])
            return f"{head()}SELECT {star}, {self.text(scope, 1)} FROM {source}", False
        if self.chance(0.5):
            return self.query(None, {}, depth)[0], False
        scope, width = Scope(None, {}), self.random.randint(1, 4)
        text = self.select(scope, depth, width, False)[0]
        return text + self.order(scope, depth, width, False), True
