"""Rewrites a public header as the reference shows it, so that the headers need almost no markup.

The comment that opens a file becomes its description. What is internal is left out, and constraints become a list
under "Requires". An internal name that wording.py does not know is left as it is, for check.py to refuse.
"""
import html
import re

import wording

COMMENT_OR_LITERAL = r"//.*|\"(?:\\.|[^\"\\\n])*\"|'(?:\\.|[^'\\\n])'"
INTERNAL = r"(?:holdfast::)?detail::"


def end_of_brackets(text, start):
    """The position after the bracket that closes the one at `start`."""
    opening = text[start]
    closing = {"(": ")", "<": ">", "{": "}"}[opening]
    depth = 0
    for token in re.compile(rf"{COMMENT_OR_LITERAL}|[{opening}{closing}]").finditer(text, start):
        depth += (token[0] == opening) - (token[0] == closing)
        if depth == 0:
            return token.end()
    raise ValueError(f"no {closing} closes {text[start:start + 80]}")


def split(text, separator):
    """Splits at the separators that are outside parentheses and template arguments."""
    parts, start, at = [], 0, 0
    while at < len(text):
        if text[at] == "(" or (text[at] == "<" and text[at - 1] != " "):
            at = end_of_brackets(text, at)
        elif text.startswith(separator, at):
            parts.append(text[start:at].strip())
            start = at = at + len(separator)
        else:
            at += 1
    return parts + [text[start:].strip()]


def without_internals(text):
    # Users never write the release's inline namespace.
    text = re.sub(r"::inline v\d+_\d+|^(inline namespace v\d+_\d+ \{|\}  // namespace v\d+_\d+)\n", "", text, flags=re.M)
    while found := re.search(r"^namespace (holdfast::)?detail\b[\w:]* \{", text, re.M):
        text = text[:found.start()] + text[end_of_brackets(text, found.end() - 1):]
    text = re.sub(r"^#define HOLDFAST_DETAIL_(.*\\\n)*.*\n", "", text, flags=re.M)
    text = re.sub(r"^(#define \w+\(.*?\))(.*\\\n)*.*", r"\1", text, flags=re.M)
    # With no conditions left, every declaration is shown and checked.
    text = re.sub(r"^#(include|if|else|elif|endif).*\n|^static_assert.*\n", "", text, flags=re.M)
    text = re.sub(r"^( *template <.*\n)? *friend (class |struct |const )?detail::.*\n", "", text, flags=re.M)
    # An overload that only refuses calls is left out, with the comment and the template head that precede it.
    while found := re.search(r"(?:^.*[^\s;{}:]\n)*^.*HOLDFAST_DETAIL_(REFUSE|DANGLES)\w*", text, re.M):
        end = end_of_brackets(text, found.end()) if text[found.end()] == "(" else found.end()
        text = text[:found.start()] + text[end + 1:]
    while found := re.search(r"HOLDFAST_DETAIL_\w+", text):
        end = end_of_brackets(text, found.end()) if text[found.end()] == "(" else found.end()
        text = text[:found.start()] + text[end:]
    # No public class is meant to be derived from. Attributes confuse Doxygen's parser.
    return re.sub(r"\[\[.*?\]\] ?", "", text.replace(" protected:", " private:"))


def in_words(constraint):
    """The items that one constraint adds to "Requires"."""
    if constraint.startswith("(") and end_of_brackets(constraint, 0) == len(constraint):
        inner = constraint[1:-1]
        parts = [inner] if "||" in inner else split(inner, " && ")
        return [item for part in parts for item in in_words(part)]
    found = re.fullmatch(INTERNAL + r"(\w+)<(.*)>", constraint)
    if found and found[1] in wording.REQUIREMENTS:
        return [wording.REQUIREMENTS[found[1]].format(*split(found[2], ","))]
    return ["<code>" + html.escape(constraint).replace("::", r"\::") + "</code>"]


def end_of_clause(text, at):
    """The end of the requires-clause whose first constraint starts at `at`."""
    while True:
        at = re.compile(r"\s*[\w:]*").match(text, at).end()
        if text[at] in "(<":
            at = end_of_brackets(text, at)
        more = re.compile(r"\s*(&&|\|\|)").match(text, at)
        if not more:
            return at
        at = more.end()


def with_requirements(comment, declaration):
    """Moves the constraints of a declaration into its comment."""
    constraints = []

    def unconstrain(found):
        concept, arguments, dots, name = found.groups("")
        constraints.append(f"detail::{concept}<{name}{arguments and ', ' + arguments}>")
        return f"class{dots} {name}"

    head = re.match(r"[^;{]*", declaration)[0]
    declaration = declaration[len(head):]
    if parameters := re.match(r"\s*template <.*", head):
        plain = re.sub(INTERNAL + r"(\w+)(?:<([^<>]*)>)?(\.\.\.)? (\w+)", unconstrain, parameters[0])
        head = plain + head[parameters.end():]
    if clause := re.search(r"\n +requires\b", head):
        end = end_of_clause(head, clause.end())
        constraints.append(f"({' '.join(head[clause.end():end].split())})")
        head = head[:clause.start()] + head[end:]
    items = dict.fromkeys(item for each in constraints for item in in_words(each))
    if items:
        comment += "///\n/// @par Requires\n" + "".join(f"/// - {item}\n" for item in items)
    return comment + head + declaration


def as_markup(opening):
    """The comment that opens a file, as Doxygen's, with its indented lines as code."""
    text = re.sub(r"^// ?", "", opening, flags=re.M)
    text = re.sub(r"(?:^  .*\n(?:\n(?=  ))?)+",
                  lambda code: "@code{.cpp}\n" + re.sub(r"(?m)^  ", "", code[0]) + "@endcode\n", text, flags=re.M)
    return "".join(f"/// {line}\n" for line in text.splitlines())


def of(header, stem):
    opening = re.match(r"(//.*\n)*", header)[0]
    text = without_internals(header[len(opening):])
    for pattern, replacement in wording.SPELLINGS:
        text = re.sub(pattern, replacement, text)
    opening = as_markup(opening)

    # The class that a file is named for also shows the file's example and advice.
    if usage := opening.partition("/// \n")[2]:
        text = re.sub(rf"^(///.*\n)(?=(template <.*\n( +requires.*\n)?)?(class|struct) +{stem}\b(?!;))",
                      lambda last: f"{last[1]}///\n{usage}", text, count=1, flags=re.M)

    start, *rest = re.split(r"((?:^ *///.*\n)+)", text, flags=re.M)
    text = start + "".join(map(with_requirements, rest[::2], rest[1::2]))
    return re.sub(r"<(holdfast/[\w/]+\.hpp)>", r"\1", f"/// @file\n{opening}\n{text}")
