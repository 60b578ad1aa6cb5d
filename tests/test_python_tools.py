"""The wheel's lexer for Pygments, and its translator for papermill."""

import nbformat
import pytest
from conftest import ROOT
from papermill.exceptions import PapermillException
from pygments.token import Comment, Error, Keyword, Name, Number, String, Text
from rhaisin.lexer import RhaiLexer
from rhaisin.papermill import RhaiTranslator


def test_the_lexer_tells_the_parts_of_a_cell_apart():
    code = """:time
        let m = #{key: 1.5, b: 0..2}; /* a /* b */ still */ plain;
        `text ${#{x: `inner`}.x} after` + #"raw " end"# + 'c'"""
    tokens = {text.strip(): kind for kind, text in RhaiLexer().get_tokens(code)}
    expected = {
        **{":time": Comment, "let": Keyword, "key": Name.Attribute, "1.5": Number.Float},
        **{"0": Number.Integer, "still": Comment, "plain": Name, "inner": String, "after": String},
        **{'#"raw " end"#': String, "'c'": String},
    }
    assert [text for text, kind in expected.items() if tokens[text] not in kind] == []


def test_the_lexer_knows_every_token_of_the_notebooks():
    cells = [c for path in ROOT.glob("notebooks/*.ipynb") for c in nbformat.read(path, 4).cells]
    for code in (cell.source for cell in cells if cell.cell_type == "code"):
        assert {kind for kind, _ in RhaiLexer().get_tokens(code)}.isdisjoint({Error, Text}), code


def test_parameters_reach_the_kernel_as_they_were_given(rhaisin):
    text = "".join(map(chr, range(128))) + '\\b\\f"" `${x}` é😀'
    given = [text, -(2**63), 2**63 - 1, 1e-7, 1e22, -2.5, True, None, {"a b": [1], "if": {}}]
    assert rhaisin.value(RhaiTranslator.codify({"x": given}) + "x") == given
    odd = RhaiTranslator.codify({"x": [float("nan"), float("-inf")]})
    assert rhaisin.value(odd + "[x[0].is_nan(), x[1] < -1.0e308]") == [True, True]
    for refused in [{"x": 2**63}, {"x; y": 1}]:
        with pytest.raises(PapermillException):
            RhaiTranslator.codify(refused)


def test_papermill_finds_the_defaults():
    found = RhaiTranslator.inspect({"source": 'let url = "http://a"; // where\nconst N = 2'})
    assert [(p.name, p.default, p.help) for p in found] == [
        ("url", '"http://a"', "where"),
        ("N", "2", ""),
    ]
