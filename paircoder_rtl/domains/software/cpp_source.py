"""Reading C++ text without compiling it: its declarations, and whether it is a program."""

import re

_COMMENT_OR_LITERAL = re.compile(
    r"""//[^\n]*|/\*.*?(?:\*/|\Z)|R"(\w*)\(.*?(?:\)\1"|\Z)|"(?:\\.|[^"\\\n])*"|(?<!\w)'(?:\\.|[^'\\\n])*'""",
    re.DOTALL,
)
_OPENS_SCOPE = re.compile(r"\b(namespace|class|struct|union|enum|extern)\b[^()=]*$")
_INITIALIZERS = re.compile(r"\)\s*(noexcept\s*)?:(?!:).*", re.DOTALL)


def code_of(text: str) -> str:
    """Without comments, literal text and preprocessor lines."""
    bare = _COMMENT_OR_LITERAL.sub(lambda found: "" if found[0][0] == "/" else '""', text)
    return re.sub(r"^[ \t]*#(?:.*\\\r?\n)*.*", "", bare, flags=re.MULTILINE)


def has_main(text: str) -> bool:
    return re.search(r"\bmain\s*\([^()]*\)\s*(->\s*int\s*|try\s*)?\{", code_of(text)) is not None


def reads_input(text: str) -> bool:
    return re.search(r"\b(w?cin|scanf|stdin|getchar\w*|argv|read)\b", code_of(text)) is not None


def declarations(text: str) -> str:
    """Namespaces, types and signatures, with every function body cut out."""
    kept, statement, depth = [], "", 0
    for piece in re.split(r"([{};])", code_of(text)):
        if depth:
            depth += (piece == "{") - (piece == "}")
        elif piece == "{" and not _OPENS_SCOPE.search(statement):
            if not statement.lstrip().startswith(",") and statement.strip():
                kept.append(_INITIALIZERS.sub(")", statement).rstrip() + ";")
            statement, depth = "", 1
        elif piece in ("{", "}", ";"):
            if statement.strip() or piece != ";" or not "".join(kept[-1:]).endswith(";"):
                kept.append(statement + piece)
            statement = ""
        else:
            statement += piece
    return "\n".join(line.rstrip() for line in "".join(kept).splitlines() if line.strip())


def declared_names(text: str) -> set[str]:
    """Of functions, types, variables and macros."""
    pattern = r"\b(?:class|struct|union|enum class|enum|namespace)\s+(\w+)|(\w+)\s*[(=\[;]"
    names = {kind or other for kind, other in re.findall(pattern, declarations(text))}
    return (names | set(re.findall(r"#\s*define\s+(\w+)", text))) - {"main", "std", "const"}
