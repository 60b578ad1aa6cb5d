"""A Pygments lexer for Rhai, which colours exported notebooks."""

from pygments.lexer import RegexLexer, bygroups, default, include, words
from pygments.token import (
    Comment,
    Keyword,
    Name,
    Number,
    Operator,
    Punctuation,
    String,
    Text,
    Whitespace,
)

NAME = r"[^\W\d]\w*"
KEYWORDS = """as break catch const continue do else export fn for if import in let loop private
    return switch throw try until while"""
BUILT_IN = "Fn INF debug eval global is_def_fn is_def_var is_shared print type_of"


class RhaiLexer(RegexLexer):
    name = "Rhai"
    url = "https://rhai.rs"
    aliases = ("rhai",)
    filenames = ("*.rhai",)
    mimetypes = ("text/x-rhai",)

    tokens = {
        # Commands stand before any code.
        "root": [
            include("blank"),
            (r":time\b|:\w+.*|\?.*", Comment.Preproc),
            default("code"),
        ],
        "blank": [
            (r"\s+", Whitespace),
            (r"//.*", Comment.Single),
            (r"#[|!].*", Comment.Preproc),
            (r"/\*", Comment.Multiline, "comment"),
        ],
        "code": [
            include("blank"),
            (r'(#+)"[\s\S]*?"\1', String),
            (r'"', String.Double, "string"),
            (r"'(\\.[\da-fA-F]*|[^\\'\n])?'?", String.Char),
            (r"`", String.Backtick, "template"),
            (r"0[xob][\da-fA-F_]+", Number.Integer),
            (r"\d[\d_]*(\.(?![.\w])|\.\d[\d_]*(e[+-]?\d+)?|e[+-]?\d+)", Number.Float),
            (r"\d[\d_]*", Number.Integer),
            (rf"(fn)(\s+)({NAME})", bygroups(Keyword, Whitespace, Name.Function)),
            (words(KEYWORDS.split(), suffix=r"\b"), Keyword),
            (r"(true|false)\b", Keyword.Constant),
            (r"this\b", Name.Builtin.Pseudo),
            (words(BUILT_IN.split(), suffix=r"\b"), Name.Builtin),
            (rf"{NAME}(?=\s*:(?!:))", Name.Attribute),
            (NAME, Name),
            (r"\.\.=?|\?\?|[-+*/%&|^<>=!]", Operator),
            (rf"(\??\.)({NAME})", bygroups(Punctuation, Name.Attribute)),
            (r"#?\{", Punctuation, "braces"),
            (r"[()\[\]},;:.?]", Punctuation),
            (r".", Text),
        ],
        "braces": [(r"\}", Punctuation, "#pop"), include("code")],
        "comment": [
            (r"/\*", Comment.Multiline, "#push"),
            (r"\*/", Comment.Multiline, "#pop"),
            (r"[^*/]+|[*/]", Comment.Multiline),
        ],
        "string": [
            (r'\\(x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|[\s\S])|""', String.Escape),
            (r'[^"\\\n]+', String.Double),
            (r'["\n]', String.Double, "#pop"),
        ],
        "template": [
            (r"\$\{", String.Interpol, "interpolation"),
            (r"``|\\\$\{|[^`$\\]+|[$\\]", String.Backtick),
            (r"`", String.Backtick, "#pop"),
        ],
        "interpolation": [(r"\}", String.Interpol, "#pop"), include("code")],
    }
