"""Finds the faults in what Doxygen wrote: public names with no comment, internal names on pages, and its warnings."""
import html
import re
from xml.etree import ElementTree

CURE = "Say what it means in docs/reference/wording.py"


def text_of(element):
    return "" if element is None else "".join(element.itertext()).strip()


def file_of(element):
    return element.find("location").get("file")


def is_public(element):
    return element.get("prot", "public") == "public"


def public_members(compound):
    """A deleted function cannot be used, so it needs no comment. Nor does the name of a friend class."""
    for member in filter(is_public, compound.iter("memberdef")):
        is_friend_class = member.get("kind") == "friend" and not text_of(member.find("argsstring"))
        if not is_friend_class and not text_of(member.find("argsstring")).endswith("=delete"):
            yield member


def undocumented(compound):
    scope = text_of(compound.find("compoundname"))
    named = [(compound, scope, compound)] if compound.get("kind") not in ("dir", "page") else []
    for member in public_members(compound):
        name = text_of(member.find("name"))
        named.append((member, name + text_of(member.find("argsstring")), member))
        named += [(value, text_of(value.find("name")), member) for value in member.iter("enumvalue")]
    for element, name, placed in named:
        if not text_of(element.find("briefdescription")):
            yield f"{file_of(placed)}: {name} has no comment. Give it one that starts with ///"


def private_types_in_signatures(compound):
    private = {text_of(each.find("name")) for each in compound.iterfind(".//memberdef[@kind='typedef']")
               if not is_public(each)}
    for member in public_members(compound):
        types = " ".join(text_of(each) for each in member.iter("type"))
        for name in private.intersection(re.findall(r"\w+", types)):
            yield f"{file_of(member)}: {text_of(member.find('name'))} shows the private {name}. {CURE}"


def bases_without_pages(compound):
    for base in filter(is_public, compound.iter("basecompoundref")):
        if "detail::" in text_of(base):
            yield (f"{file_of(compound)}: the base {text_of(base)} has no page, so its members "
                   "would be on none. Move it out of detail, or inherit privately")


def internal_names(page):
    shown = html.unescape(re.sub(r"<[^>]*>", "", page.read_text("utf-8")))
    for name in re.findall(r"\bdetail(?:::|/)[\w:/]*|HOLDFAST_DETAIL\w*", shown):
        yield f"{page.name} shows {name}. {CURE}"


def faults(output):
    found = set((output / "warnings.txt").read_text("utf-8").splitlines())
    documents = map(ElementTree.parse, (output / "xml").glob("*.xml"))
    compounds = [each for document in documents for each in document.iter("compounddef")]
    for compound in filter(is_public, compounds):
        found.update(undocumented(compound), private_types_in_signatures(compound), bases_without_pages(compound))
    for page in (output / "html").glob("*.html"):
        found.update(internal_names(page))
    return sorted(found)
