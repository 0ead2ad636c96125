"""gdb pretty-printers for holdfast. Load them with `source holdfast_printers.py`.

They only read memory and call nothing in the program, so they also work on a core file. A thread that was stopped in
the middle of a call may leave a list half changed, so every walk remembers where it has been. An object that is not yet
constructed holds anything at all, so every printer reads only as much as gdb asks for, and never without end.
"""
import itertools

import gdb
import gdb.printing

MASK = 2**64 - 1
WRITER_BIT = 2**31
SHARED = 1  # Of lock_mode.
MOVING = 2  # Of node_status.
WHOLE_POOL = 5  # Of key_kind.
INFLATED = 1  # The word of a bucket whose trees have its state.
MOST_ITEMS = 10000
MOST_LAYERS = 64
MOST_HEIGHT = 32
UNREADABLE = (gdb.error, OverflowError, ValueError)


def first_pointer(value):
    """Reads an atomic pointer, or the object of a shared_ptr, whichever standard library lays it out."""
    return int(value.address.cast(gdb.lookup_type("void").pointer().pointer()).dereference())


def object_at(address, its_type):
    return gdb.Value(address).cast(its_type.pointer()).dereference()


def plain_type(value):
    return value.type.strip_typedefs().unqualified()


def elements(array):
    low, high = plain_type(array).range()
    return (array[index] for index in range(low, high + 1))


def tree_nodes(tree):
    """Gives the nodes of a digital_tree."""
    seen, pending = set(), [tree["root_"]]
    while pending:
        node = pending.pop()
        if int(node) != 0 and int(node) not in seen:
            seen.add(int(node))
            yield node.dereference()
            pending += [node["children"][0], node["children"][1]]


def table_nodes(trees):
    """Gives the nodes of a growing_tree."""
    yield from tree_nodes(trees["only_"])
    for index in range(min(1 << min(int(trees["bits_"]), 32), MOST_ITEMS) if int(trees["table_"]) else 0):
        yield from tree_nodes(trees["table_"][index])


def ring(first, link):
    seen, node = set(), first.address
    while int(node) != 0 and int(node) not in seen:
        seen.add(int(node))
        yield node.dereference()
        node = node[link]


def key_of(node, table, node_type):
    """A node is the first part of a key_claim, which has the key."""
    key_type = plain_type(table).template_argument(0).strip_typedefs()
    offset = max(field.bitpos // 8 + field.type.sizeof for field in node_type.fields() if hasattr(field, "bitpos"))
    offset = -(-offset // key_type.alignof) * key_type.alignof
    return object_at(int(node.address) + offset, key_type)


def in_mode(text, mode):
    return text + (" (shared)" if int(mode) == SHARED else "")


def title(kind, table):
    identity = table["identity_"]
    name = bytes(int(each) & 255 for each in elements(identity["name_"])).split(b"\0")[0]
    text = kind + (' "%s"' % name.decode("utf-8", "backslashreplace") if name else "")
    return text + (", monitored" if first_pointer(identity["monitor_"]) else "")


class MapPrinter:
    """A subclass gives a text from heading(), and yields (key, value) from pairs()."""

    def __init__(self, value):
        self.value = value

    def to_string(self):
        try:
            return self.heading()
        except UNREADABLE:
            return "<not constructed, or damaged>"

    def children(self):
        try:
            for index, pair in enumerate(itertools.islice(self.pairs(), MOST_ITEMS)):
                for part in pair:
                    if isinstance(part, gdb.Value):
                        part.fetch_lazy()
                yield "key%d" % index, pair[0]
                yield "value%d" % index, pair[1]
        except UNREADABLE:
            return

    def display_hint(self):
        return "map"


def stripe_count(table):
    storage = table["stripes_"]["stripes_"]
    items = plain_type(storage["items_"])
    return items.range()[1] + 1 if items.code == gdb.TYPE_CODE_ARRAY else int(storage["size_"])


class StripedMutex(MapPrinter):
    def heading(self):
        return "%s, %d stripes" % (title("striped_mutex", self.value["table_"]), stripe_count(self.value["table_"]))

    def pairs(self):
        items = self.value["table_"]["stripes_"]["stripes_"]["items_"]
        if plain_type(items).code != gdb.TYPE_CODE_ARRAY:
            items = object_at(first_pointer(items), plain_type(items).template_argument(0)).address
        for index in range(min(stripe_count(self.value["table_"]), 16 * MOST_ITEMS)):
            stripe = items[index]
            if not plain_type(stripe["mutex"]).name.startswith("holdfast::v0_3::detail::"):
                yield index, stripe["mutex"]
                continue
            # A stripe that can be shared has its counted readers beside the word, in which a sole reader is 1.
            words = stripe["mutex"]["core_"]["word_"]
            parts = [words["word"], words["readers"]] if plain_type(words).name.endswith("stripe_words") else [words]
            word = sum(int(object_at(int(part.address), gdb.lookup_type("unsigned int"))) for part in parts)
            if word != 0:
                yield index, "locked" if word >= WRITER_BIT else "%d shared" % word


class KeyedMutex(MapPrinter):
    def heading(self):
        return title("keyed_mutex", self.value["table_"])

    def pairs(self):
        table = self.value["table_"]
        node_type = gdb.lookup_type("holdfast::v0_3::detail::key_node")

        def pair(verb, node):
            key = "(being moved)" if int(node["status"]) == MOVING else key_of(node, table, node_type)
            return key, in_mode("%s by thread %#x" % (verb, int(node["thread"])), node["mode"])

        for bucket in elements(table["buckets_"]["buckets_"]):
            word = first_pointer(bucket["word_"])
            if word > INFLATED:
                yield pair("held", object_at(word, node_type))
            elif word == INFLATED:
                for node in itertools.chain(tree_nodes(bucket["writers_"]), tree_nodes(bucket["readers_"])):
                    yield pair("held", node)
                for first in tree_nodes(bucket["queues"]["firsts_"]):
                    for waiter in ring(first, "next_"):
                        yield pair("awaited", waiter["wanted"].referenced_value())


class AsyncKeyedMutex(MapPrinter):
    def heading(self):
        return title("async_keyed_mutex", self.value["table_"])

    def pairs(self):
        table = self.value["table_"]
        queues = (ring(first, "next") for bucket in elements(table["buckets_"]) for first in table_nodes(bucket["firsts"]))
        nodes = list(itertools.islice(itertools.chain.from_iterable(queues), MOST_ITEMS))
        # A request that is admitted to some keys holds none until it is admitted to all.
        waiting = {int(node["waiter"]) for node in nodes if not node["is_admitted"]}
        for node in nodes:
            state = "awaited" if int(node["waiter"]) in waiting else "held"
            yield key_of(node, table, plain_type(node)), in_mode(state, node["mode"])


def stripe_key_text(hashed, kind):
    """Undoes holdfast's one-to-one hash for the kinds of key that allow it: addresses and numbers."""
    word = hashed * pow(0xD6E8FEB86659FD93, -1, MASK + 1) & MASK
    word = (word ^ word >> 32) * pow(0x9E3779B97F4A7C15, -1, MASK + 1) & MASK
    texts = {1: "%#x" % word, 2: str(word - (word >> 63 << 64)), 3: str(word), WHOLE_POOL: "every key"}
    return texts.get(kind, "#%016x" % hashed)


def claims_of(buffer):
    return (buffer["claims"][index] for index in range(min(int(buffer["count"]), MOST_ITEMS)))


def mode_name(mode):
    return "shared" if int(mode) == SHARED else "exclusive"


class PoolGuard(MapPrinter):
    def __init__(self, value):
        super().__init__(value)
        self.keys = value["keys_"]
        self.table_type = plain_type(value).template_argument(0).strip_typedefs()

    def heading(self):
        pool = int(self.keys["pool"])
        if pool == 0:
            return "empty guard"
        kind = "striped_mutex" if "stripe_table" in self.table_type.name else "keyed_mutex"
        state = "locked" if int(self.keys["thread"]) else "unlocked"
        return "guard, %s, of %s" % (state, title(kind, object_at(pool, self.table_type)))

    def pairs(self):
        for claim in claims_of(self.keys):
            if "stripe_table" not in self.table_type.name:
                yield claim["key"], mode_name(claim["mode"])
                continue
            hashed, kind = int(claim["hash"]), int(claim["kind"])
            stripe = ", stripe %d" % ((hashed >> 32) * stripe_count(object_at(int(self.keys["pool"]), self.table_type)) >> 32)
            yield stripe_key_text(hashed, kind), mode_name(claim["mode"]) + (stripe if kind != WHOLE_POOL else "")


class AsyncGuard(MapPrinter):
    def heading(self):
        return "guard, locked" if self.value["claims_"]["is_queued_"] else "empty guard"

    def pairs(self):
        return ((claim["key"], mode_name(claim["mode"])) for claim in claims_of(self.value["claims_"]["buffer_"]))


class Guarded:
    def __init__(self, value):
        self.value = value

    def to_string(self):
        return "guarded"

    def children(self):
        yield "value", self.value["value_"]


def current_version(core):
    """The lowest bit of a cell's word says how readers must fence."""
    return first_pointer(core["current_"]) & ~1


class SnapshotCell:
    def __init__(self, value):
        self.value = value

    def to_string(self):
        return "snapshot_cell"

    def children(self):
        version = current_version(self.value["core_"])
        # The version is a cell_version followed by a shared_ptr. Its own type may have been left out of the program.
        try:
            owner = object_at(version + gdb.lookup_type("holdfast::v0_3::detail::cell_version").sizeof, gdb.lookup_type("char"))
            value = object_at(first_pointer(owner), plain_type(self.value).template_argument(0))
            value.fetch_lazy()
        except UNREADABLE:
            return
        yield "value", value


def text_of(string):
    """Gives a std::string in quotes, as the standard library's own printer shows it."""
    return string.format_string()


def id_text(value):
    name, version, namespace = (text_of(value[part]) for part in ("name", "version", "ns"))
    return name + (" version " + version if version != '""' else "") + (" in " + namespace if namespace != '""' else "")


class EntryId:
    def __init__(self, value):
        self.value = value

    def to_string(self):
        try:
            return id_text(self.value)
        except UNREADABLE:
            return "<not constructed, or damaged>"


def records_under(node, depth=0):
    """A tree_node is followed by a record for each item, and in a branch by the children."""
    size, pointer = int(node["size_"]), gdb.lookup_type("void").pointer()
    if depth > MOST_HEIGHT:
        raise ValueError("the tree has a cycle")
    items = (node.address + 1).cast(pointer.pointer())
    for at in range(size):
        if int(node["height_"]) == 0:
            yield object_at(int(items[at]), gdb.lookup_type("holdfast::v0_3::detail::record"))
        else:
            yield from records_under(object_at(int(items[size + at]), node.type), depth + 1)


class Layers(MapPrinter):
    """A subclass gives the addresses of the layers, its own first. An overlay's entries hide those of its parents."""

    def heading(self):
        parents = len(self.layers()) - 1
        return self.kind + (", over %d parent%s" % (parents, "s" * (parents > 1)) if parents > 0 else "")

    def pairs(self):
        seen = set()
        for address in filter(None, self.layers()):
            root = object_at(address, gdb.lookup_type("holdfast::v0_3::detail::layer"))["records"]["tree_"]["root_"]["node_"]
            for record in itertools.islice(records_under(root.dereference()), MOST_ITEMS) if int(root) != 0 else ():
                name, value = id_text(record["key"]), first_pointer(record["value"])
                if name not in seen and value != 0:
                    yield name, object_at(value, plain_type(self.value).template_argument(0))
                seen.add(name)


class Registry(Layers):
    kind = "registry"

    def layers(self):
        found, address = [], first_pointer(self.value["state_"]["state_"])
        while address != 0 and len(found) < MOST_LAYERS:
            state = object_at(address, gdb.lookup_type("holdfast::v0_3::detail::layer_source"))
            found.append(current_version(state["cell"]))
            address = first_pointer(state["parent"])
        return found


class RegistrySnapshot(Layers):
    kind = "registry_snapshot"

    def layers(self):
        stack = self.value["layers_"]
        found = [int(stack["own_"]["node_"])]
        # A std::optional is its value and then a flag.
        optional = stack["ancestors_"]
        ancestry = object_at(int(optional.address), plain_type(optional).template_argument(0))
        if not object_at(int(optional.address) + ancestry.type.sizeof, gdb.lookup_type("char")):
            return found
        holds = list(elements(ancestry["near_"]))
        if int(ancestry["far_"]["node_"]) != 0:
            holds += elements(ancestry["far_"]["node_"]["held"])
        return found + [int(hold["node_"]) for hold in holds if int(hold["node_"]) != 0]


printers = gdb.printing.RegexpCollectionPrettyPrinter("holdfast")
for type_name, printer in {
    "striped_mutex": StripedMutex,
    "keyed_mutex": KeyedMutex,
    "async_keyed_mutex": AsyncKeyedMutex,
    "pool_guard": PoolGuard,
    "async_guard": AsyncGuard,
    "guarded": Guarded,
    "snapshot_cell": SnapshotCell,
    "registry": Registry,
    "registry_snapshot": RegistrySnapshot,
}.items():
    printers.add_printer(type_name, "^holdfast::v0_3::%s<.*>$" % type_name, printer)
printers.add_printer("entry_id", "^holdfast::v0_3::entry_id$", EntryId)
gdb.printing.register_pretty_printer(None, printers, replace=True)
