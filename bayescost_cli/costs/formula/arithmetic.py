"""Parsing a formula's arithmetic. Only what is listed here gets through; nothing is ever `eval`ed."""

import ast
import re
import warnings
from collections.abc import Collection
from itertools import accumulate, pairwise

from bayescost_cli.core.errors import BayescostError, Place, choices, quoted
from bayescost_cli.costs.formula.tree import Apply, Column, Formula, Node, Number, Param

MOST_NESTING = 100
MOST_CHARACTERS = 100_000
CURLY_QUOTES = "\u201c\u201d\u201e\u2018\u2019"
CURLY_QUOTES_HINT = "use straight quotes (\"), not a word processor's curly ones"


_OPERATORS: dict[type[ast.AST], str] = {
    ast.Mult: "*", ast.Div: "/", ast.Pow: "**", ast.And: "and", ast.Or: "or", ast.USub: "neg", ast.Not: "not",
    ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!=",
}  # fmt: skip
_FUNCTIONS = ("min", "max", "abs", "log", "exp", "sqrt", "col")
_QUOTED_TEXT = re.compile(r'"[^"]*"|\'[^\']*\'')
_TEXT_OR_ODD_SPACE = re.compile(rf"({_QUOTED_TEXT.pattern})|[^\S ]")
_LAST_WHOLE = re.compile(r"(?<![\w.])[0-9]+$")
_THOUSANDS = re.compile(r"[1-9][0-9]{0,2},[0-9]{3}")
_BARE_DATE = re.compile(r"(?<![\w.])(19|20)\d\d([-/])[01]\d\2[0-3]\d(?![\w.])")
_GRAMMAR = (
    "a formula has numbers, names, + - * / **, comparisons, and, or, not, A if COND else B, "
    'min max abs log exp sqrt, col("any name"), name == "text", name in ["a", "b"] and lookup[name]'
)

_CURES = {
    r"(?i)(^|[-+*/(,;=])\s*ifs?\s*\(": (
        'write IF(CONDITION, A, B) as A if CONDITION else B, as in 5 if tier == "gold" else 0'
    ),
    "^=": "drop the leading =, and write names for columns, as in min(0.1 * amount, 50)",
    r"\b(AND|OR|NOT)\b": "write and, or and not in small letters, as in age >= 18 and not vip",
    "<>": "write <> as !=",
    f"[{CURLY_QUOTES}]": CURLY_QUOTES_HINT,
    "[$€£¥]": "write the bare number, and name the unit under currency",
    r"\d *% *($|[-+*/),])": "inside a formula, write 5% as 0.05",
    "(?<![=!<>:])=(?!=)": "compare with ==",
    r"\^": "write a power as **",
    "[&|]": "join conditions with and, or",
    "[0-9],0[0-9]": "write numbers like 1000 or 0.5",
    r"\bin\b": 'list the cases in brackets, as in tier in ["gold", "silver"]',
}
_NO_KEYWORD = r"\b(?!(?:and|or|not|if|else|in)\b)"
_NAME_WITH_SPACES = re.compile(rf"{_NO_KEYWORD}[^\W\d]\w*( {_NO_KEYWORD}\w+)+")


class ArithmeticParser:
    """Turns one formula into a tree. A name is a param if it is listed, else a column."""

    def __init__(self, text: str, place: Place, params: Collection[str]) -> None:
        self.text = text.strip()
        self.place = place
        self.params = params
        self._code = _QUOTED_TEXT.sub("", self.text)
        # Python takes neither a line break nor a pasted no-break space between words.
        spaced = _TEXT_OR_ODD_SPACE.sub(lambda found: found[1] or " ", re.sub("[\r\n]", " ", self.text))
        self._source = spaced.encode(errors="replace")
        self._steps = 0

    def parse(self) -> Formula:
        if len(self.text) > MOST_CHARACTERS:
            raise self.error(f"is longer than the limit of {MOST_CHARACTERS:,} characters", None)
        if max(accumulate((c == "(") - (c == ")") for c in self._code), default=0) > MOST_NESTING:
            raise self._too_deep()
        if "#" in self._code:
            raise self.error('holds a "#"', "put a space before a comment, and keep it out of the formula")
        if date := _BARE_DATE.search(self._code):
            raise self.error(f"has the date {date[0]} without quotes", f'write "{date[0]}"')
        try:
            with warnings.catch_warnings(action="ignore"):
                source = ast.parse(self._source.decode(), mode="eval")
        except (SyntaxError, ValueError):
            raise self.error("is neither a number nor a formula", self._cure()) from None
        except (RecursionError, MemoryError):
            raise self._too_deep() from None
        return Formula(self.text, self.convert(source.body, 0), self.place)

    def error(self, problem: str, hint: str | None = _GRAMMAR) -> BayescostError:
        return BayescostError(f"{quoted(self.text)} {problem}", self.place, hint)

    def name_of(self, node: ast.expr) -> str | None:
        """The column that this node names, if it names one."""
        match node:
            case ast.Name() if (name := self.as_typed(node)) not in self.params:
                return name
            case ast.Call(func=ast.Name(id="col"), args=[ast.Constant(value=str(name))], keywords=[]):
                return name
        return None

    def convert(self, node: ast.expr, depth: int) -> Node:
        self._steps += 1  # a < b < c holds b twice, so nested chains grow exponentially
        if depth > MOST_NESTING or self._steps > MOST_CHARACTERS:
            raise self._too_deep()
        if (name := self.name_of(node)) is not None:
            return Column(name)
        match node:
            case ast.Name():
                return Param(self.as_typed(node))
            case ast.Constant(value=value):
                return self._constant(value)
            case ast.UnaryOp(op=ast.UAdd(), operand=operand):
                return self.convert(operand, depth + 1)
            case ast.BinOp(op=ast.Add() | ast.Sub()):
                return self._sum(node, depth)
            case ast.Compare(left=left, ops=operators, comparators=rest):
                steps = zip(operators, pairwise([left, *rest]), strict=True)
                tests = tuple(self.compare(operator, *pair, depth) for operator, pair in steps)
                return tests[0] if len(tests) == 1 else Apply("and", tests)
        operator, arguments = self._operation(node)
        return Apply(operator, tuple(self.convert(argument, depth + 1) for argument in arguments))

    def as_typed(self, node: ast.expr) -> str:
        """Python normalizes names, which would turn the micro sign of a column into a Greek letter."""
        return self._source[node.col_offset : node.end_col_offset].decode()

    def _cure(self, otherwise: str = _GRAMMAR) -> str:
        if name := _NAME_WITH_SPACES.search(self._code):
            otherwise = f"if {quoted(name[0])} is a column, write col({quoted(name[0])})"
        return next((cure for slip, cure in _CURES.items() if re.search(slip, self._code)), otherwise)

    def _operation(self, node: ast.expr) -> tuple[str, list[ast.expr]]:
        match node:
            case ast.BinOp(op=operator, left=left, right=right):
                return self.symbol(operator), [left, right]
            case ast.UnaryOp(op=operator, operand=operand):
                return self.symbol(operator), [operand]
            case ast.BoolOp(op=operator, values=values):
                return self.symbol(operator), values
            case ast.IfExp(test=condition, body=then, orelse=otherwise):
                return "if", [condition, then, otherwise]
            case ast.Call(func=ast.Name(id=function), args=arguments, keywords=[]):
                self._check_call(function, len(arguments))
                self._check_commas(arguments)
                return function, arguments
            case ast.Attribute():
                hint = f"for a nested field or such a column, write col({quoted(self.as_typed(node))})"
                raise self.error("has a dot, which a bare name cannot", hint)
            case ast.Tuple():
                raise self.error("has a stray comma", "write numbers like 1000 or 0.5")
        raise self.error("uses something that a formula cannot")

    def symbol(self, operator: ast.AST) -> str:
        if type(operator) not in _OPERATORS:
            raise self.error("uses an operator that a formula cannot", self._cure())
        return _OPERATORS[type(operator)]

    def _check_call(self, function: str, count: int) -> None:
        if function not in _FUNCTIONS:
            hint = self._cure(choices(function.lower(), _FUNCTIONS, "functions"))
            raise self.error("calls an unknown function", hint)
        if function == "col":
            raise self.error("must give col one quoted name", 'as in col("Credit amount")')
        if function in ("min", "max") and count < 2:
            raise self.error(f"must give {function} two values or more", None)
        if function not in ("min", "max") and count != 1:
            raise self.error(f"must give {function} one value", None)

    def _check_commas(self, arguments: list[ast.expr]) -> None:
        """A comma inside a number would make one more value for min or max, and a small one."""
        gaps = [self._source[one.end_col_offset : other.col_offset] for one, other in pairwise(arguments)]
        for (one, other), gap in zip(pairwise(arguments), gaps, strict=True):
            around = self.as_typed(one), self.as_typed(other)
            before, after = _LAST_WHOLE.search(around[0]), re.match("[0-9]+", around[1])
            if len(arguments) > 2 and gap == b"," and before and after:
                is_thousands = _THOUSANDS.fullmatch(number := f"{before[0]},{after[0]}")
                # Of two plain numbers one would never count, so an unusually tight comma is a decimal one.
                has_idle_number = sum(isinstance(each, ast.Constant) for each in arguments) > 1
                if is_thousands or (has_idle_number and any(b" " in each for each in gaps)):
                    hint = "write numbers like 1000 or 0.5; between two values, put a space after the comma"
                    raise self.error(f"has {number}, which could be one number or two", hint)

    def _constant(self, value: object) -> Number:
        if isinstance(value, str):
            raise self.error("uses text as a number", 'compare text with a column, as in tier == "gold"')
        if isinstance(value, bool):
            hint = 'compare with the cell as it stands: flag == "true", or flag == 1'
            raise self.error(f"uses {value}", hint)
        if not isinstance(value, int | float):
            raise self.error("uses something that a formula cannot")
        if not abs(value) < 1e308:
            raise self.error("holds a number that is not finite", None)
        return Number(float(value))

    def _sum(self, node: ast.expr, depth: int) -> Apply:
        """A long sum is flat, so that it does not count as nesting."""
        terms: list[Node] = []
        while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
            term = self.convert(node.right, depth + 1)
            terms.append(term if isinstance(node.op, ast.Add) else Apply("neg", (term,)))
            node = node.left
        return Apply("+", (self.convert(node, depth + 1), *reversed(terms)))

    def compare(self, operator: ast.cmpop, left: ast.expr, right: ast.expr, depth: int) -> Node:
        symbol = self.symbol(operator)
        return Apply(symbol, (self.convert(left, depth + 1), self.convert(right, depth + 1)))

    def _too_deep(self) -> BayescostError:
        hint = "move parts of it into params"
        return self.error(f"is nested deeper than the limit of {MOST_NESTING}", hint)
