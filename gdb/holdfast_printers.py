"""gdb pretty-printers for holdfast. Load them with `source holdfast_printers.py`.

They only read memory and call nothing in the program, so they also work on a core file. A thread that was stopped in
the middle of a call may leave a list half changed, so every walk remembers where it has been.
"""
import gdb
import gdb.printing

MASK = 2**64 - 1
WRITER_BIT = 2**31
SHARED = 1  # Of lock_mode.
MOVING = 2  # Of node_status.
HELD_AS_PAIR = 2  # Of ownership.
MONITORED_EMPTY = 2  # The word of an empty bucket in a monitored pool.


def first_pointer(value):
    """Reads an atomic pointer, or the object of a shared_ptr, whichever standard library lays it out."""
    return int(value.address.cast(gdb.lookup_type("void").pointer().pointer()).dereference())


def object_at(address, its_type):
    return gdb.Value(address).cast(its_type.pointer()).dereference()


def plain_type(value):
    return value.type.strip_typedefs().unqualified()


def elements(array):
    low, high = plain_type(array).range()
    return [array[index] for index in range(low, high + 1)]


def tree_nodes(tree):
    """Gives the nodes of a digital_tree."""
    seen, pending = set(), [tree["root_"]]
    while pending:
        node = pending.pop()
        if int(node) != 0 and int(node) not in seen:
            seen.add(int(node))
            yield node.dereference()
            pending += [node["children"][0], node["children"][1]]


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
    """A subclass yields (key, value) from pairs()."""

    def __init__(self, value):
        self.value = value

    def children(self):
        for index, (key, value) in enumerate(self.pairs()):
            yield "key%d" % index, key
            yield "value%d" % index, value

    def display_hint(self):
        return "map"


class StripedMutex(MapPrinter):
    def stripes(self):
        return elements(self.value["table_"]["stripes_"]["stripes_"])

    def to_string(self):
        return "%s, %d stripes" % (title("striped_mutex", self.value["table_"]), len(self.stripes()))

    def pairs(self):
        is_native = plain_type(self.stripes()[0]["mutex"]).name.startswith("holdfast::v0_3::detail::")
        for index, stripe in enumerate(self.stripes()):
            if not is_native:
                yield index, stripe["mutex"]
                continue
            word = int(object_at(int(stripe["mutex"]["core_"]["word_"].address), gdb.lookup_type("unsigned int")))
            if word != 0:
                yield index, "locked" if word >= WRITER_BIT else "%d shared" % word


class KeyedMutex(MapPrinter):
    def to_string(self):
        return title("keyed_mutex", self.value["table_"])

    def pairs(self):
        table = self.value["table_"]
        node_type = gdb.lookup_type("holdfast::v0_3::detail::key_node")
        empty = int(table["buckets_"]["empty_"])

        def pair(verb, node):
            thread = int(node["thread"])
            if empty == MONITORED_EMPTY:
                thread ^= 2 ** (8 * node["thread"].type.sizeof) - 1
            key = "(being moved)" if int(node["status"]) == MOVING else key_of(node, table, node_type)
            return key, in_mode("%s by thread %#x" % (verb, thread), node["mode"])

        for bucket in elements(table["buckets_"]["buckets_"]):
            word = first_pointer(bucket["word_"])
            if word > MONITORED_EMPTY:
                yield pair("held", object_at(word, node_type))
            elif word != empty:
                for node in tree_nodes(bucket["holders"]):
                    yield pair("held", node)
                for first in tree_nodes(bucket["queues"]["firsts_"]):
                    for waiter in ring(first, "next_"):
                        yield pair("awaited", waiter["wanted"].referenced_value())


class AsyncKeyedMutex(MapPrinter):
    def to_string(self):
        return title("async_keyed_mutex", self.value["table_"])

    def pairs(self):
        table = self.value["table_"]
        index = table["queues_"]["index"]
        trees = elements(index["fixed_"])
        if int(index["heap_"]) != 0:
            trees = (index["heap_"][at] for at in range(len(trees) << int(index["extra_bits_"])))
        for tree in trees:
            for first in tree_nodes(tree):
                for node in ring(first, "next"):
                    state = "admitted" if node["is_admitted"] else "awaited"
                    yield key_of(node, table, plain_type(node)), in_mode(state, node["mode"])


def stripe_key_text(hashed, kind):
    """Undoes holdfast's one-to-one hash for the kinds of key that allow it: addresses and numbers."""
    word = hashed * pow(0xD6E8FEB86659FD93, -1, MASK + 1) & MASK
    word = (word ^ word >> 32) * pow(0x9E3779B97F4A7C15, -1, MASK + 1) & MASK
    texts = {1: "%#x" % word, 2: str(word - (word >> 63 << 64)), 3: str(word)}
    return texts.get(kind, "#%016x" % hashed)


def claims_of(buffer):
    return [buffer["claims"][index] for index in range(int(buffer["count"]))]


def mode_name(mode):
    return "shared" if int(mode) == SHARED else "exclusive"


class PoolGuard(MapPrinter):
    def __init__(self, value):
        super().__init__(value)
        self.state = value["state_"]
        self.owns = int(self.state["owns"])
        self.table_type = plain_type(value).template_argument(0).strip_typedefs()

    def to_string(self):
        pool = int(self.state["pair" if self.owns >= HELD_AS_PAIR else "buffer"]["pool"])
        if pool == 0:
            return "empty guard"
        kind = "striped_mutex" if "stripe_table" in self.table_type.name else "keyed_mutex"
        return "guard, %s, of %s" % ("locked" if self.owns else "unlocked", title(kind, object_at(pool, self.table_type)))

    def pairs(self):
        if "stripe_table" not in self.table_type.name:
            yield from ((claim["key"], mode_name(claim["mode"])) for claim in claims_of(self.state["buffer"]))
            return
        if self.owns >= HELD_AS_PAIR:
            hashes, modes = self.state["pair"]["hashes"], self.state["pair_modes"]
            keys = [(int(hashes[at]), self.owns >> 8 + 4 * at & 15, int(modes[at])) for at in (0, 1)]
        else:
            keys = [(int(each["hash"]), int(each["kind"]), int(each["mode"])) for each in claims_of(self.state["buffer"])]
            if self.state["buffer"]["whole_pool"]:
                yield "every key", "exclusive"
        stripes = int(self.table_type.template_argument(0))
        for hashed, kind, mode in dict.fromkeys(keys):
            yield stripe_key_text(hashed, kind), "%s, stripe %d" % (mode_name(mode), (hashed >> 32) * stripes >> 32)


class AsyncGuard(MapPrinter):
    def to_string(self):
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
        owner = object_at(version + gdb.lookup_type("holdfast::v0_3::detail::cell_version").sizeof, gdb.lookup_type("char"))
        yield "value", object_at(first_pointer(owner), plain_type(self.value).template_argument(0))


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
        return id_text(self.value)


def records_under(node):
    """A tree_node is followed by a record for each item, and in a branch by the children."""
    size, pointer = int(node["size_"]), gdb.lookup_type("void").pointer()
    items = (node.address + 1).cast(pointer.pointer())
    for at in range(size):
        if int(node["height_"]) == 0:
            yield object_at(int(items[at]), gdb.lookup_type("holdfast::v0_3::detail::record"))
        else:
            yield from records_under(object_at(int(items[size + at]), node.type))


class Layers(MapPrinter):
    """A subclass gives the addresses of the layers, its own first. An overlay's entries hide those of its parents."""

    def to_string(self):
        parents = len(self.layers()) - 1
        return self.kind + (", over %d parent%s" % (parents, "s" * (parents > 1)) if parents > 0 else "")

    def pairs(self):
        seen = set()
        for address in filter(None, self.layers()):
            root = object_at(address, gdb.lookup_type("holdfast::v0_3::detail::layer"))["records"]["tree_"]["root_"]["node_"]
            for record in records_under(root.dereference()) if int(root) != 0 else ():
                name, value = id_text(record["key"]), first_pointer(record["value"])
                if name not in seen and value != 0:
                    yield name, object_at(value, plain_type(self.value).template_argument(0))
                seen.add(name)


class Registry(Layers):
    kind = "registry"

    def layers(self):
        found, address = [], first_pointer(self.value["state_"]["state_"])
        while address != 0:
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
        holds = elements(ancestry["near_"])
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
